"""What tracing cost, and --loads auto, which limits it."""
import mmap
import os
import pty
import shutil
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import PROGRAMS, READSCOPE, ROOT, events, readscope, record, report

ENGINES = pytest.mark.parametrize("engine", ["preload", "ptrace"])
PAGE = mmap.PAGESIZE

LOADING = [sys.executable, "-Sc", """import mmap, os
mmap.mmap(os.open('data.bin', 0), 0, prot=mmap.PROT_READ).find(b'\\0', 0, 1 << 18)"""]


def set_overhead(path, seconds):
    """As if tracing had cost the writer of this file so much, in its first 0.6 s."""
    with open(path, "r+b") as file:
        started_ns, = struct.unpack_from("<Q", file.read(512), 32)
        file.seek(496)
        file.write(struct.pack("<QQ", int(seconds * 1e9), started_ns + 600_000_000))


def files_of(trace, program):
    return [path for path in Path(trace).glob("*.events")
            if path.read_bytes()[76] == 1 and f"bin/{program}".encode() in path.read_bytes()]


def loads(trace, path, phase):
    return [(e["offset"], e["length"]) for e in events(trace, path)
            if e["kind"] == "load" and e["phase"] == phase]


def slowed(document):
    return [warning for warning in document["warnings"] if warning.startswith("slowed")]


@ENGINES
def test_auto_takes_only_the_costly_mapping_by_page(data, engine):
    cold = shutil.copy(data, data.with_name("cold.bin"))
    trace = record(PROGRAMS / "costly_loads", data, cold,
                   flags=["--loads", "auto", "--engine", engine])
    document = report(trace)
    named = [warning for warning in document["warnings"] if warning.startswith("approximate")]
    assert document["approximate"] and document["complete"]
    assert len(named) == 1 and str(data) in named[0]

    phases = {row["name"]: (row["loads"], row["load_bytes"])
              for row in report(trace, "--include", data)["rows"]}
    assert phases["after"] == phases["child"] == (2, 2 * PAGE)
    assert phases["calls"] == (2, 10 + PAGE) and phases["across"] == (3, 3 * PAGE)
    phases = {row["name"]: row["load_bytes"] for row in report(trace, "--include", cold)["rows"]}
    assert (phases["after"], phases["calls"], phases["across"]) == (3, 10, 2 * PAGE)


@ENGINES
def test_auto_is_exact_while_that_is_cheap(data, engine):
    program = [sys.executable, "-Sc", "import mmap, os\n"
               "data = mmap.mmap(os.open('data.bin', 0), 0, prot=1)\ndata[5], data[9000], data[5]"]
    trace = record(*program, flags=["--loads", "auto", "--engine", engine])
    assert loads(trace, data, "main") == [(5, 1), (9000, 1), (5, 1)]
    assert not report(trace)["approximate"]


@ENGINES
def test_steps_count_as_overhead(data, engine):
    document = report(record(*LOADING, flags=["--loads", "step", "--engine", engine]))
    assert document["total"]["loads"] * 1000 < document["overhead_ns"] <= document["duration_ns"]


@pytest.mark.parametrize("flags, remedy", [
    ([], "--loads auto"), (["--loads", "auto"], "--loads off"),
    (["--loads", "off", "--stacks"], "without --stacks")])
def test_a_slowed_run_says_so_with_the_flag(data, flags, remedy):
    trace = record(sys.executable, "-Sc", LOADING[2] + "\nimport time; time.sleep(0.6)",
                   flags=flags)
    path, = files_of(trace, "python")
    duration_ns = report(trace)["duration_ns"]
    with open(path, "r+b") as file:
        file.seek(79)
        file.write(bytes([4 * ("off" not in flags)]))
        file.seek(496)
        file.write(struct.pack("<QQ", duration_ns * 2 // 3, 1 << 62))
    document = report(trace)
    warning, = slowed(document)
    assert remedy in warning and "stage latencies" in warning and document["complete"]
    assert "slowed" in readscope("check", trace, "--max", "total.reads=1000").stderr


def test_processes_that_are_slowed_side_by_side_count_once():
    trace = record("sh", "-c", "sleep 0.6; sleep 0.6 & sleep 0.6; wait")
    for path in files_of(trace, "sleep"):
        set_overhead(path, 0.5)
    assert 0.9e9 < report(trace)["overhead_ns"] < 1.4e9


def test_waiting_is_not_overhead():
    document = report(record("sleep", "0.6"))
    assert 0 < document["overhead_ns"] < document["duration_ns"] / 2 and not slowed(document)


def test_format_1_does_not_know():
    assert report(ROOT / "tests/data/trace-format-1")["overhead_ns"] is None


def test_a_terminal_is_told_once_while_the_program_runs():
    ours, theirs = pty.openpty()
    recorder = subprocess.Popen([READSCOPE, "record", "-o", "out", "--stacks", "--", "cat"],
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=theirs)
    os.close(theirs)
    recorder.stdin.write(b"started\n")
    recorder.stdin.flush()
    recorder.stdout.readline()
    set_overhead(*files_of("out", "cat"), 1000)
    with open(ours, "rb", buffering=0) as terminal:
        assert b"over half the time" in terminal.readline() and recorder.poll() is None
        time.sleep(1.2)
        recorder.communicate()
        with pytest.raises(OSError):
            while b"over half" not in terminal.readline():
                pass
