"""Loads the shim into this process, which spares a second start of Python and pytest.

That is safe only in the plainest case. Wherever this declines, launch.py starts pytest again.
"""
from __future__ import annotations

import ctypes
import os
import re
from pathlib import Path
from typing import Iterable

from ..command import program

_MARKS_OF_A_ROOT = ["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml",
                    "tox.ini", "setup.cfg", "setup.py"]


def all_lead_to_one_root(paths: Iterable[str]) -> bool:
    """Whether pytest would choose the same root for any of them as for none."""
    here = Path.cwd()
    for path in (Path(os.path.abspath(word.partition("::")[0])) for word in paths):
        below = [folder for folder in (path, *path.parents) if here in folder.parents]
        if not (below or path == here) or any(
                (folder / name).exists() for folder in below for name in _MARKS_OF_A_ROOT):
            return False
    return True


def load_shim(trace: Path, with_http: bool) -> bool:
    folder = Path(program()).resolve().parent
    shim = next((str(path) for path in (folder / "libreadscope.so",
                                        folder.parent / "lib" / "libreadscope.so")
                 if path.is_file()), None)
    # The shim rewrites libc's code, which no other thread may be in. Children get it through
    # LD_PRELOAD, which cannot hold every path.
    if (not shim or re.search("[ :$]", shim) or trace.exists() or "LD_PRELOAD" in os.environ
            or len(os.listdir("/proc/self/task")) > 1):
        return False
    settings = {"READSCOPE_OUTPUT": str(trace), "READSCOPE_STACKS": "1",
                "READSCOPE_HTTP": str(int(with_http))}
    os.environ.update(settings)
    try:
        ctypes.CDLL(shim)
    except OSError:
        return False
    finally:
        for name in settings:
            del os.environ[name]
    return trace.exists()
