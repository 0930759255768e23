"""Programs under valgrind, gdb, strace and qemu run as they do untraced, and the report is true."""
import os
import subprocess
import time
from pathlib import Path

import pytest

from support import PROGRAMS, READSCOPE, SHIM, readscope, report, run

SUPERVISED = PROGRAMS / "supervised"
GDB = ["gdb", "-nx", "-q", "-batch"]
SUPERVISORS = {
    "valgrind": ["valgrind", "-q", "--error-exitcode=9"],
    "gdb": [*GDB, "-ex", "run", "--args"],
    "strace": ["strace", "-f", "-o", "/dev/null"],
    "qemu": ["qemu-x86_64"],
}
READS = 2001


def assert_unharmed(done, data, cause, own_reads=0):
    """`cause` is None where loads can be counted."""
    assert "finished" in done.stdout and "SIG" not in done.stdout, done.stdout
    summary = report("t", "--include", data)
    assert summary["total"]["reads"] == READS + own_reads
    assert not any("disk" in text for text in summary["warnings"])
    if cause:
        assert not summary["complete"] and summary["total"]["loads"] == 0
        assert any(cause in text and "unguarded" in text for text in summary["warnings"])
    else:
        assert summary["complete"] and summary["total"]["loads"] == 100


@pytest.mark.parametrize("name, flags, cause", [
    ("valgrind", [], "valgrind"), ("valgrind", ["--buffers", "16k", "--stacks"], "valgrind"),
    ("valgrind", ["--engine", "ptrace"], "valgrind"), ("gdb", [], "gdb"),
    ("gdb", ["--buffers", "16k", "--loads", "step"], "gdb"), ("strace", [], None),
    ("qemu", [], None)])
def test_record_around_a_supervisor(data, name, flags, cause):
    done = readscope("record", "-o", "t", *flags, "--", *SUPERVISORS[name], SUPERVISED, data)
    assert done.stderr == "" or name == "gdb"
    # valgrind looks at the start of each file that is mapped, which only ptrace sees.
    assert_unharmed(done, data, cause, own_reads="ptrace" in flags)


@pytest.mark.parametrize("name, cause", [("valgrind", "valgrind"), ("gdb", "gdb"),
                                         ("qemu", "emulator")])
def test_a_bare_preload_inside_a_supervisor(data, name, cause):
    settings = [f"LD_PRELOAD={SHIM}", "READSCOPE_OUTPUT=t"]
    command = {
        "valgrind": ["env", *settings, *SUPERVISORS[name]],
        "gdb": [*GDB, "-ex", f"set exec-wrapper env {' '.join(settings)}", "-ex", "run", "--args"],
        "qemu": [*SUPERVISORS[name], "-E", settings[0], "-E", settings[1]],
    }[name]
    assert_unharmed(run(*command, SUPERVISED, data), data, cause)


def test_a_breakpoint_on_a_hooked_function_is_hit(data):
    done = readscope("record", "-o", "t", "--", *GDB, "-ex", "set breakpoint pending on", "-ex",
                     "break mmap64", "-ex", "break pread64", "-ex", "run", "-ex", "ignore 1 9999",
                     "-ex", "ignore 2 20", "-ex", "continue", "-ex", "delete", "-ex", "continue",
                     "--args", SUPERVISED, data)
    assert "Breakpoint 2" in done.stdout
    assert_unharmed(done, data, "gdb")


def test_a_debugger_that_attaches_before_the_mapping(data):
    with subprocess.Popen([READSCOPE, "record", "-o", "t", "--", "sh", "-c",
                           f"echo $$; exec {SUPERVISED} {data} wait"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recording:
        pid = int(recording.stdout.readline())
        assert recording.stdout.readline() == "ready\n"
        with subprocess.Popen([*GDB, "-p", str(pid), "-ex", "continue"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as debugger:
            while debugger.poll() is None and "TracerPid:\t0" in Path(
                    f"/proc/{pid}/status").read_text():
                time.sleep(0.01)
            refused = debugger.poll() is not None
            output = recording.communicate("x")[0] + debugger.communicate()[0]
    if refused and os.getuid():
        pytest.skip("Yama may forbid attaching to a sibling")
    assert_unharmed(subprocess.CompletedProcess([], 0, output), data, "gdb")


def test_the_ptrace_engine_says_that_it_kept_a_debugger_out(data):
    readscope("record", "-o", "t", "--engine", "ptrace", "--", *SUPERVISORS["gdb"], SUPERVISED,
              data, status=None)
    summary = report("t")
    assert not summary["complete"] and "--engine preload" in summary["warnings"][0]
