"""Phase markers for readscope. Untraced, each costs one failed system call.

    from readscope import phase

    with phase("list"):
        names = list(file)
"""
import os
from contextlib import contextmanager
from typing import Iterator

__all__ = ["phase", "start_phase"]

_MARKER = "/dev/null/readscope/"
_current = "main"


def start_phase(name: str) -> None:
    """Start a phase. It covers every thread of this process, and lasts until the next starts."""
    global _current
    if name in ("", "total"):
        raise ValueError(f"{name!r} cannot name a phase")
    os.access(_MARKER + name, os.F_OK)
    _current = name


@contextmanager
def phase(name: str) -> Iterator[None]:
    """Run a block, or a decorated function, as a phase; then go back to the one before."""
    enclosing = _current
    start_phase(name)
    try:
        yield
    finally:
        start_phase(enclosing)
