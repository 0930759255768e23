"""Under --engine auto, the shim hands a program that it cannot enter to a tracer."""
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from processes import has_ended, started, status_of, wait_until
from support import CASES, READSCOPE, ROOT, events, reads, readscope, record, report, rows, run

STATIC = CASES / "static"
READS = [(900, 64), (5, 6)]
SHOWS_ITSELF = r"""
#include <stdio.h>
#include <unistd.h>
extern char **environ;
int main(int count, char **words)
{
    if (count > 1)
        return execvp(words[1], words + 1);
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
    printf("%d %d\n", dup(0), isatty(0));
    printf("pid %d\n", getpid());
    fflush(stdout);
    return getchar() == EOF ? 7 : 0;
}
"""


@pytest.fixture(scope="module")
def shower(tmp_path_factory):
    program = tmp_path_factory.mktemp("handover") / "shower"
    run("cc", "-static", "-o", program, "-x", "c", "-", input=SHOWS_ITSELF)
    return program


@pytest.mark.parametrize("parent", [
    ["sh", "-c", '"$@"; true', "sh"],
    ["sh", "-c", 'exec "$@"', "sh"],
    [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"],
    [sys.executable, "-c", "import os, sys, threading, time; threading.Thread("
     "target=os.execv, args=(sys.argv[1], sys.argv[1:])).start(); time.sleep(60)"],
], ids=["fork", "exec", "vfork", "thread"])
def test_a_static_child_is_traced(parent, data):
    trace = record(*parent, STATIC, "calls", data)
    assert reads(trace, data) == READS
    assert (report(trace)["complete"], report(trace)["warnings"]) == (True, [])


def test_parallel_children_of_make(data):
    jobs = [f"job{number}" for number in range(6)]
    Path("Makefile").write_text(f"all: {' '.join(jobs)}\njob%:\n\t{STATIC} calls {data}\n"
                                f"\t{STATIC} mapped {data}\n")
    summary = report(record("make", "-j4"), "--include", "data.bin")
    assert (summary["total"]["reads"], summary["total"]["loads"]) == (12, 12)
    assert summary["complete"]


@pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")
def test_a_go_child_that_is_linked_dynamically(data):
    run("go", "build", "-buildmode=pie", "-o", "reader", ROOT / "tests/programs/record/reader.go")
    trace = record("sh", "-c", f"./reader {data}; true")
    assert len(reads(trace, data)) == 8 and report(trace)["complete"]


def test_it_keeps_the_phase_and_its_dynamic_children_count_once(shower, data):
    trace = record("sh", "-c", f"[ -e /dev/null/readscope/build ]; {shower} head -c 7 {data}; true")
    assert [(event["phase"], event["length"]) for event in events(trace, data)] == [("build", 7)]
    assert rows(trace)["build"]["reads"] == 1 and report(trace)["complete"]


def test_the_child_finds_what_it_would_untraced(shower):
    command = ["sh", "-c", f"{shower} | grep -v ^pid; {shower} > /dev/null; echo $?"]
    assert readscope("record", "-o", "t", "--", *command).stdout == run(*command).stdout


def test_a_failed_exec_leaves_the_process_to_the_shim(data):
    shutil.copyfile(STATIC, "not_executable")
    script = f"""import os
try:
    os.execv("not_executable", ["not_executable"])
except PermissionError:
    print([line.split()[1] for line in open("/proc/self/status") if "TracerPid" in line][0])
    os.pread(os.open("{data}", os.O_RDONLY), 3, 1)
    os.execv("{STATIC}", ["static", "calls", "{data}"])"""
    assert readscope("record", "-o", "t", sys.executable, "-uc", script).stdout[:2] == "0\n"
    assert reads("t", data) == [(1, 3), *READS] and report("t")["complete"]


@pytest.mark.parametrize("flags, parent, cause", [
    (["--engine", "preload"], [], "--engine ptrace"),
    ([], ["strace", "-f", "-o", "/dev/null"], "--engine ptrace"),
    (["--buffers", "1k"], [], "--buffers"),
])
def test_what_is_still_missing_is_said(flags, parent, cause, data):
    summary = report(record(*parent, "sh", "-c", f"{STATIC} calls {data}; true", flags=flags))
    assert not summary["complete"] and any(cause in text for text in summary["warnings"])


@pytest.mark.parametrize("victim", ["record", "tracer"])
def test_the_child_outlives_record_but_not_its_tracer(victim, shower):
    with started(READSCOPE, "record", "-o", "t", "sh", "-c", f"{shower}; echo $?") as recorder:
        pid = next(line for line in recorder.stdout if line.startswith("pid ")).split()[1]
        tracer = int(status_of(pid, "TracerPid"))
        os.kill(tracer if victim == "tracer" else recorder.pid, signal.SIGKILL)
        recorder.wait()
        recorder.stdin.close()
        assert recorder.stdout.read() == ("137\n" if victim == "tracer" else "7\n")
        wait_until(lambda: has_ended(tracer))
    assert any("killed" in text for text in report("t")["warnings"])
