"""The program runs as it does untraced: in a corner for guards, and once its tracer is killed."""
import ctypes
import os
import random
import signal
import time
from pathlib import Path

import pytest

from processes import has_ended, started, status_of, wait_until
from support import CASES, PROGRAMS, READSCOPE, make_data, record, report, run

EXIT_SKIP = 77
CORNERED = PROGRAMS / "cornered"
PTRACE = ["--engine", "ptrace"]
WAYS = {"fast": [], "page": ["--loads", "page"], "ptrace": PTRACE,
        "ptrace-page": [*PTRACE, "--loads", "page"],
        "ptrace-duration": [*PTRACE, "--duration", "99"]}
EXACT = ["fast", "ptrace", "ptrace-duration"]


def report_unchanged(program, case, flags, folder):
    plain = run(program, case, make_data(folder), status=None)
    if plain.returncode == EXIT_SKIP:
        pytest.skip("this machine lacks what the case needs")
    traced = run(READSCOPE, "record", "-o", "t", *flags, "--", program, case, make_data(folder),
                 status=plain.returncode)
    assert (traced.stdout, traced.stderr) == (plain.stdout, "")
    return report("t")


def check_gap(summary, cause):
    assert not summary["complete"]
    assert any(cause in line for line in summary["warnings"]), summary["warnings"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("case", ["advised_through_a_pidfd", "asked_where_its_pages_are",
                                  "fenced_by_advice", "a_path_past_the_end", "confined_harmlessly",
                                  "ignoring_faults_across_exec"])
def test_the_guard_stays(case, way, tmp_path):
    summary = report_unchanged(CORNERED, case, WAYS[way], tmp_path)
    assert summary["complete"] and summary["total"]["loads"], summary["warnings"]


@pytest.mark.parametrize("case, cause, way", [(case, cause, way) for case, cause, ways in [
    ("sealed", "mseal", WAYS),
    ("given_to_an_unknown_call", "does not know", WAYS),
    ("deep_stack_after_a_limit", "address-space limit", EXACT),
    ("moved_break_under_a_limit", "address-space limit", EXACT),
    ("threads_under_a_limit", "address-space limit", ["fast"]),
    ("threads_under_a_data_limit", "on data", ["fast"]),
    ("confined_before_mapping", "seccomp", EXACT),
    ("confined_after_mapping", "seccomp", ["ptrace", "ptrace-page", "ptrace-duration"]),
    ("confined_across_exec", "seccomp", EXACT),
] for way in ways])
def test_the_guard_gives_way(case, cause, way, tmp_path):
    check_gap(report_unchanged(CORNERED, case, WAYS[way], tmp_path), cause)


def test_a_buffer_that_is_given_to_userfaultfd(tmp_path):
    check_gap(report_unchanged(CORNERED, "child_gives_a_buffer_to_userfaultfd",
                               ["--buffers", "16k"], tmp_path), "needs it unguarded")


def test_a_limit_that_was_set_before_the_start(data):
    run("prlimit", f"--as={200 << 20}", READSCOPE, "record", "-o", "t", CORNERED,
        "moved_break_under_a_limit", data)
    check_gap(report("t"), "address-space limit")


def test_memory_that_only_the_shim_kept_from_the_program(data):
    check_gap(report(record(CORNERED, "child_exhausts_its_limit", data)), "the shim's own")


def attach(pid, *flags):
    if os.geteuid() and Path("/proc/sys/kernel/yama/ptrace_scope").exists():
        pytest.skip("Yama may forbid attaching to a sibling")
    return started(READSCOPE, "record", "-o", "t", *flags, "-p", pid)


def test_attaching_to_a_confined_process(data):
    with started(CORNERED, "child_waits_confined", data) as program:
        assert program.stdout.readline() == "value 1\n"
        with attach(program.pid, "--duration", "0.2") as recorder:
            assert recorder.wait() == 0
        program.stdin.close()
        assert program.wait() == 0
    check_gap(report("t"), "seccomp")


WORKS = ["load", "add", "copy", "send", "remap", "ticks", "blocked", "spawn", "wait", "threads",
         "faults", "read"]


@pytest.fixture
def limits_of_a_kill(request, monkeypatch):
    """What docs/engines.md says of an x86-64 kernel with no system-call dispatch."""
    set_dispatch = 59
    has_dispatch = ctypes.CDLL(None).prctl(set_dispatch, *[ctypes.c_long()] * 4) == 0
    if os.uname().machine == "x86_64" and not has_dispatch:
        monkeypatch.setenv("NO_DISPATCH", "1")
        if request.node.name.endswith("[send]"):
            pytest.skip("this machine lacks what the case needs")


def has_rescue_code(pid):
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return any(fields[1] == "r-xp" and len(fields) == 5 for fields in map(str.split, lines))


def kill_tracer(pid, moment):
    wait_until(lambda: has_rescue_code(pid))
    time.sleep(moment)
    tracer = int(status_of(pid, "TracerPid"))
    os.kill(tracer, signal.SIGKILL)
    wait_until(lambda: has_ended(tracer))


def check_survivor(program):
    program.stdin.close()
    assert (program.stdout.read(), program.wait()) == ("sound\n", 0), program.stderr.read()


@pytest.mark.parametrize("work", WORKS)
def test_the_program_outlives_an_attached_tracer(work, data, limits_of_a_kill):
    moments = random.Random(work)
    for loads in ["fast", "fast", "step", "page"]:
        with started(PROGRAMS / "survivor", work, data) as program:
            pid = int(program.stdout.readline())
            with attach(pid, "--loads", loads) as recorder:
                kill_tracer(pid, moments.random() / 20)
                assert recorder.wait() == 125
            check_survivor(program)
    check_gap(report("t"), "tracer was killed")


@pytest.mark.parametrize("work", WORKS)
def test_the_command_outlives_a_tracer_with_a_duration(work, data, limits_of_a_kill):
    with started(READSCOPE, "record", "-o", "t", *WAYS["ptrace-duration"], PROGRAMS / "survivor",
                 work, data) as recorder:
        kill_tracer(int(recorder.stdout.readline()), random.Random(work).random() / 20)
        check_survivor(recorder)
    check_gap(report("t"), "tracer was killed")


# About one kill in 500 falls in a munmap whose range another thread then wants.
@pytest.mark.parametrize("kills", [15, pytest.param(2000, marks=pytest.mark.slow)])
def test_a_mapping_on_the_move_outlives_the_tracer_in_page_mode(kills, data, limits_of_a_kill):
    moments = random.Random(1)
    for _ in range(kills):
        with started(READSCOPE, "record", "-o", "t", *WAYS["ptrace-duration"], "--loads", "page",
                     PROGRAMS / "survivor", "remap", data) as recorder:
            kill_tracer(int(recorder.stdout.readline()), moments.random() / 100)
            check_survivor(recorder)


@pytest.mark.parametrize("work", ["faults", "threads", "ticks", "blocked", "read"])
def test_the_program_outlives_many_visits(work, data):
    with started(PROGRAMS / "survivor", work, data) as program:
        pid = int(program.stdout.readline())
        for _ in range(10):
            with attach(pid, "--duration", "0.05") as recorder:
                assert recorder.wait() == 0, recorder.stderr.read()
        check_survivor(program)


@pytest.mark.parametrize("program, case", [
    ("mappings", "own_segv_handler"), ("mappings", "inherited_by_a_child"),
    ("lifetimes", "clone_clears_handlers"), ("address_space", "a_hole_stays_free"),
    *(("handlers", case) for case in run(CASES / "handlers").stdout.split())])
def test_being_ready_for_that_changes_nothing(program, case, tmp_path):
    assert report_unchanged(CASES / program, case, WAYS["ptrace-duration"], tmp_path)["complete"]
