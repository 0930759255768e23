"""A trace is complete only if it holds one whole run: nothing still to come, lost or added."""
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from processes import ENGINES, has_ended, started, wait_until
from support import READSCOPE, ROOT, SHIM, reads, readscope, record, report, rows, run

both_engines = pytest.mark.parametrize("engine", ENGINES)
SPAWN = """import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, fd, "/dev/null", os.O_WRONLY, 0) for fd in (1, 2)]
print(os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ, file_actions=quiet),
      flush=True)
os._exit(0)"""
LEAVING = {
    "fork": lambda work: ["sh", "-c", f"({work}) > /dev/null 2>&1 & echo $!"],
    "exec": lambda work: ["sh", "-c", f"env -i setsid sh -c '{work}' > /dev/null 2>&1 & echo $!"],
    "spawn": lambda work: [sys.executable, "-c", SPAWN, work],
}


def says(trace, words):
    summary = report(trace)
    return not summary["complete"] and words in " ".join(summary["warnings"])


def gate(trace, status):
    return readscope("check", trace, "--max", "total.reads=100", status=status)


def preloaded(trace, *command):
    run(*command, env={**os.environ, "READSCOPE_OUTPUT": trace, "LD_PRELOAD": str(SHIM)})
    return Path(trace)


@pytest.fixture
def leave_a_child(data):
    """Record a command whose child reads only once the test writes to the pipe `go`."""
    os.mkfifo("go")
    children = []

    def leave(way="fork", *flags):
        done = readscope("record", "-o", "t", *flags, "--",
                         *LEAVING[way](f"read x < go; head -c 7 {data}"))
        children.append(int(done.stdout))
        return children[-1], done.stderr

    yield leave
    for pid in children:
        if not has_ended(pid):
            os.kill(pid, signal.SIGKILL)


@both_engines
@pytest.mark.parametrize("way", LEAVING)
def test_a_child_that_outlives_the_command(leave_a_child, data, way, engine):
    pid, said = leave_a_child(way, "--engine", engine)
    assert "left a process running" in said and says("t", f"process {pid} is still running")
    assert "still running" in gate("t", 2).stderr
    shutil.copytree("t", "early")
    assert "still being written" in readscope("record", "-o", "t", "true", status=125).stderr

    Path("go").write_text("\n")
    wait_until(lambda: report("t")["complete"])
    assert reads("t", data) == [(0, 7)]
    gate("t", 0)
    assert report(shutil.copytree("t", "late"))["complete"]
    assert says("early", f"process {pid} outlived the command")
    assert reads(record("true", trace="t"), data) == []


def test_a_child_that_is_killed_later_leaves_the_trace_complete(leave_a_child):
    pid, _ = leave_a_child()
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: has_ended(pid))
    assert report("t")["complete"]


@both_engines
def test_a_child_that_runs_on_past_the_duration_is_not_waited_for(leave_a_child, engine):
    leave_a_child("fork", "--engine", engine, "--duration", "0.5")
    wait_until(lambda: report("t")["complete"])
    record("true", trace="t")


def test_a_child_that_is_still_in_the_loader():
    """It has left its parent's file, and has none of its own yet."""
    os.mkfifo("libslow.so")
    work = "LD_PRELOAD=$PWD/libslow.so /bin/true > /dev/null 2>&1 & echo $!"
    pid = int(readscope("record", "-o", "t", "sh", "-c", work).stdout)
    try:
        assert says("t", f"process {pid} is still running")
    finally:
        os.kill(pid, signal.SIGKILL)


def test_a_helper_that_ends_with_the_command_is_waited_for():
    trace = record(sys.executable, "-c", "from multiprocessing import resource_tracker\n"
                   "resource_tracker.ensure_running(); import time; time.sleep(0.5)")
    assert report(trace)["complete"]


def test_a_running_program_under_a_bare_preload():
    variables = {**os.environ, "READSCOPE_OUTPUT": "t", "LD_PRELOAD": str(SHIM)}
    with started("sh", "-c", "echo; read x", env=variables) as program:
        program.stdout.readline()
        assert says("t", f"process {program.pid} is still running")
        readscope("record", "-o", "t", "true", status=125)
        program.communicate("\n")
    assert report("t")["complete"]


@both_engines
@pytest.mark.parametrize("first, second", [([], []), (["--job", "a"], ["--job", "b"])])
def test_a_trace_that_is_being_written_is_not_replaced(data, engine, first, second):
    with started(READSCOPE, "record", "-o", "t", "--engine", engine, *first, "sh", "-c",
                 f"echo; read x; head -c 3 {data} > /dev/null") as recorder:
        recorder.stdout.readline()
        done = readscope("record", "-o", "t", *second, "touch", "ran", status=125)
        assert "still being written" in done.stderr and not Path("ran").exists()
        recorder.communicate("\n")
    assert reads("t", data) == [(0, 3)] and report("t")["complete"]


def test_runs_that_start_together_never_mix(data):
    work = f"echo started; read x; head -c 3 {data} > /dev/null"
    with started(READSCOPE, "record", "-o", "t", "sh", "-c", work) as one, \
            started(READSCOPE, "record", "-o", "t", "sh", "-c", work) as other:
        assert sorted(each.stdout.readline() for each in (one, other)) == ["", "started\n"]
        for each in (one, other):
            each.communicate("\n")
        assert sorted([one.returncode, other.returncode]) == [0, 125]
    assert reads("t", data) == [(0, 3)] and report("t")["complete"]


@pytest.mark.parametrize("ranks, job", [(["PALS_RANKID", "PMIX_RANK"], "PALS_APID"),
                                        (["PALS_RANKID"], "PALS_APID"),
                                        (["PMIX_RANK"], "PMIX_NAMESPACE"),
                                        (["ALPS_APP_PE"], "ALPS_APP_ID")])
def test_ranks_that_are_told_no_size_share_a_trace(data, ranks, job):
    for name in "ab":
        for rank in range(4):
            record("head", "-c", rank + 1, data,
                   env={**os.environ, job: name, **dict.fromkeys(ranks, str(rank))})
        found = rows("out.trace", "--by", "process").values()
        assert sorted((row["rank"], row["read_bytes"]) for row in found) == [
            (rank, rank + 1) for rank in range(4)]


def test_a_rank_with_no_job_id_does_not_replace_another(data):
    record("head", "-c", 1, data, env={**os.environ, "PMI_RANK": "0"})
    done = readscope("record", "-o", "out.trace", "true", env={**os.environ, "PMI_RANK": "1"},
                     status=125)
    assert "--job" in done.stderr and reads("out.trace", data) == [(0, 1)]


MAKERS = {
    "record": lambda trace, *command: record(*command, trace=trace),
    "ptrace": lambda trace, *command: record(*command, trace=trace, flags=["--engine", "ptrace"]),
    "job": lambda trace, *command: record(*command, trace=trace, flags=["--job", "same"]),
    "preload": preloaded,
}


@pytest.fixture(params=MAKERS)
def make(request, data):
    return lambda trace: MAKERS[request.param](
        trace, "sh", "-c", f"head -c 5 {data}; head -c 7 {data}; true")


def test_a_file_from_another_trace_is_left_out(make, data):
    trace = make("mine")
    for stray in make("other").glob("*.events"):
        copy = Path(shutil.copy(stray, trace))
        assert says(trace, f"{stray.name} is from another trace")
        assert reads(trace, data) == [(0, 5), (0, 7)]
        gate(trace, 2)
        copy.unlink()
    assert report(trace)["complete"]
    shutil.copytree("other", trace, dirs_exist_ok=True)
    assert says(trace, "is from another trace") and reads(trace, data) == [(0, 5), (0, 7)]


@pytest.mark.parametrize("name", ["{} (1).events", "0-{}.events"])
def test_a_file_that_is_there_twice_counts_once(make, data, name):
    trace = make("t")
    for original in list(trace.glob("*.events")):
        copy = shutil.copy(original, trace / name.format(original.stem))
        assert says(trace, f"is a copy of {original.name}")
        assert reads(trace, data) == [(0, 5), (0, 7)]
        copy.unlink()


def test_no_deleted_file_goes_unnoticed(make):
    trace = make("t")
    for lost in list(trace.glob("*.events")):
        lost.rename("aside")
        assert says(trace, "is missing 1 of")
        shutil.copy(next(trace.glob("*.events")), trace / "filler.events")
        assert says(trace, "is missing 1 of")
        (trace / "filler.events").unlink()
        Path("aside").rename(lost)
    assert report(trace)["complete"]


def test_the_loss_of_a_whole_rank_is_noticed(data):
    first = set(record("cat", data, flags=["--job", "j"]).glob("*.events"))
    for last in set(record("cat", data, flags=["--job", "j"]).glob("*.events")) - first:
        last.unlink()
    assert says("out.trace", "is missing 2 of")


def test_a_trace_from_before_stamps_is_checked_too(data):
    trace = shutil.copytree(ROOT / "tests/data/trace-format-1", Path("old"))
    total = report(trace)["total"]
    shutil.copy(trace / "1.events", trace / "3.events")
    assert says(trace, "3.events is a copy of 1.events") and report(trace)["total"] == total
    shutil.copy(max(record("cat", data).glob("*.events")), trace / "3.events")
    assert says(trace, "3.events is from another trace") and report(trace)["total"] == total
