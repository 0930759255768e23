"""`python -m readscope`, for where the command is not on PATH."""
import sys

from .command import become

become(sys.argv[1:])
