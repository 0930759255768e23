"""Phase markers for readscope. Untraced, each costs one failed system call.

    from readscope import phase

    with phase("list"):
        names = list(file)

This file needs no other, so a project may keep a copy of it.
"""
import os
from contextlib import contextmanager
from typing import Iterator

__all__ = ["phase", "start_phase"]

_current = "main"


def start_phase(name: str, *, tree: bool = False) -> None:
    """Start a phase. It covers every thread of this process, and lasts until the next starts.

    With `tree` it starts in all descendants too, such as a data loader's workers.
    """
    global _current
    if name in ("", "total"):
        raise ValueError(f"{name!r} cannot name a phase")
    os.access(("/dev/null/readscope-tree/" if tree else "/dev/null/readscope/") + name, os.F_OK)
    _current = name


@contextmanager
def phase(name: str, *, tree: bool = False) -> Iterator[None]:
    """Run a block, or a decorated function, as a phase; then go back to the one before."""
    enclosing = _current
    start_phase(name, tree=tree)
    try:
        yield
    finally:
        start_phase(enclosing, tree=tree)
