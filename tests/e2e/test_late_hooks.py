"""Calls that are hooked only once a process needs that."""
import os
from pathlib import Path

from support import PROGRAMS, events, record, report


def test_they_are_hooked_before_the_first_guard():
    path = Path("name.bin").resolve()
    path.write_bytes(b"link\0")
    trace = record(PROGRAMS / "late_hooks", path)
    assert os.readlink("link") == "target" and report(trace)["complete"]
    assert [(load["offset"], load["length"]) for load in events(trace, path)] == [(0, 5)]
