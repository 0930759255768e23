"""The ptrace engine: the tracer's life, attaching, and programs that only it can see."""
import mmap
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from processes import has_ended, is_stopped, started, status_of, wait_until
from support import (CASES, DATA, PROCESSOR, PROGRAMS, READSCOPE, ROOT, events, merged, reads,
                     readscope, record, report, rows, run)

PTRACE = ["--engine", "ptrace"]
SOURCES = ROOT / "tests" / "programs" / "record"
SYS_PTRACE, SYS_KCMP, SYS_SECCOMP, SYS_RESTART = {"x86_64": (101, 312, 317, 219),
                                                  "aarch64": (117, 272, 277, 128)}[PROCESSOR]
PAGE = mmap.PAGESIZE
EXIT_SKIP = 77


def loaded(trace, path, phase=None):
    return merged((event["offset"], event["length"]) for event in events(trace, path)
                  if event["kind"] == "load" and phase in (None, event["phase"]))


def ask(puppet, action, offset):
    print(action, offset, file=puppet.stdin)
    return int(puppet.stdout.readline(), 16)


def obeys(puppet, action, offset):
    return ask(puppet, action, offset) == int.from_bytes(DATA[offset:offset + 8], "little")


@contextmanager
def running_puppet(data, *words, wrapper=()):
    with started(*wrapper, PROGRAMS / "puppet", data, *words) as puppet:
        assert puppet.stdout.readline() == "ready\n"
        yield puppet


def check_ending(puppet):
    puppet.stdin.close()
    assert (puppet.stderr.read(), puppet.wait()) == ("", 0)


def mappings_of(pid, data):
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return [line for line in lines if str(data) in line]


@contextmanager
def attached(puppet, data, *flags):
    if os.geteuid() and Path("/proc/sys/kernel/yama/ptrace_scope").exists():
        pytest.skip("Yama may forbid attaching to a sibling")
    with started(READSCOPE, "record", "-o", "t", "-p", puppet.pid, *flags) as recorder:
        wait_until(lambda: any("---s" in line for line in mappings_of(puppet.pid, data)))
        yield recorder


def test_the_tracer_outlives_record_but_holds_no_pipe(data):
    os.mkfifo("go")
    daemon = f"(read x < go; head -c 7 {data} > /dev/null) > /dev/null 2>&1 & echo $!"
    pid = int(readscope("record", "-o", "t", *PTRACE, "sh", "-c", daemon).stdout)
    tracer = int(status_of(pid, "TracerPid"))
    assert tracer and reads("t", data) == []
    Path("go").write_text("\n")
    wait_until(lambda: has_ended(tracer))
    assert reads("t", data) == [(0, 7)] and report("t")["complete"]


@pytest.mark.parametrize("victim", ["tracer", "record"])
def test_killing_the_tracer_ends_the_tree(victim):
    with started(READSCOPE, "record", "-o", "t", *PTRACE, "sh", "-c",
                 "sleep 600 & echo $$ $!; wait") as recorder:
        tree = recorder.stdout.readline().split()
        os.kill(int(status_of(tree[0], "TracerPid")) if victim == "tracer" else recorder.pid,
                signal.SIGKILL)
        assert recorder.wait() == -signal.SIGKILL
        wait_until(lambda: all(map(has_ended, tree)))
    assert not report("t")["complete"]


def test_only_calls_of_interest_stop():
    count = "BEGIN { for (1 .. 3000) { getppid } } print if /^voluntary/"
    done = readscope("record", *PTRACE, "perl", "-ne", count, "/proc/self/status")
    assert int(done.stdout.split()[1]) < 1000


def test_forbidden_ptrace_is_explained_and_changes_nothing():
    done = run(PROGRAMS / "without_call", SYS_PTRACE, READSCOPE, "record", *PTRACE, "touch", "ran",
               status=125)
    assert "SYS_PTRACE" in done.stderr and "ptrace_scope" in done.stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize("missing", [SYS_SECCOMP, SYS_KCMP])
def test_it_does_without_what_a_container_may_forbid(missing, data):
    run(PROGRAMS / "without_call", missing, READSCOPE, "record", "-o", "t", *PTRACE,
        CASES / "processes", "fork_shares_an_offset", data)
    assert sorted(reads("t", data)) == [(0, 10), (10, 100), (110, 10)] and report("t")["complete"]


@pytest.mark.parametrize("command, cause", [(["--buffers", "1k", "true"], "--buffers"),
                                            ([CASES / "watch", "FIRST"], "readscope_watch")],
                         ids=["buffers", "watch"])
def test_what_is_not_served_is_said(command, cause, data):
    first_case = run(CASES / "watch").stdout.split()[0]
    readscope("record", "-o", "t", *PTRACE, *(first_case if w == "FIRST" else w for w in command),
              data)
    summary = report("t")
    assert not summary["complete"] and any(cause in text for text in summary["warnings"])


@pytest.mark.parametrize("ending", ["interrupt", "kill"])
def test_attaching_and_leaving_the_process_as_it_was(ending, data):
    with running_puppet(data) as puppet:
        before = Path(f"/proc/{puppet.pid}/maps").read_text()
        assert obeys(puppet, "read", 8)
        with attached(puppet, data) as recorder:
            assert obeys(puppet, "read", 16) and obeys(puppet, "load", 9000)
            assert obeys(puppet, "fork", 20000) and ask(puppet, "load", 800) == 0x1234
            assert status_of(puppet.pid, "Seccomp_filters") == status_of("self", "Seccomp_filters")
            os.killpg(recorder.pid, signal.SIGINT if ending == "interrupt" else signal.SIGKILL)
            assert recorder.wait() == (0 if ending == "interrupt" else -signal.SIGKILL)
        wait_until(lambda: status_of(puppet.pid, "TracerPid") == "0")
        assert Path(f"/proc/{puppet.pid}/maps").read_text() == before
        assert obeys(puppet, "read", 24) and ask(puppet, "load", 800) == 0x1234
        check_ending(puppet)
    assert reads("t", data) == [(16, 8)]
    assert loaded("t", data) == [(800, 808), (9000, 9008), (20000, 20008)]
    assert report("t")["complete"] == (ending == "interrupt")


@pytest.mark.parametrize("loads", ["fast", "step", "page"])
def test_attaching_again_and_again_to_a_busy_process(loads, data):
    with running_puppet(data, "busy") as puppet:
        with attached(puppet, data) as recorder:
            done = readscope("record", "-o", "second", "-p", puppet.pid, status=125)
            assert "already traces it" in done.stderr
            recorder.terminate()
            assert recorder.wait() == 0
        for _ in range(8):
            readscope("record", "-o", "t", "-p", puppet.pid, "--loads", loads, "--duration", "30ms")
            assert status_of(puppet.pid, "TracerPid") == "0"
        check_ending(puppet)
    assert report("t")["complete"]


def test_a_stopped_process_stays_stopped(data):
    with running_puppet(data) as puppet:
        puppet.send_signal(signal.SIGSTOP)
        os.waitpid(puppet.pid, os.WUNTRACED)
        print("load 64", file=puppet.stdin)
        with attached(puppet, data) as recorder:
            recorder.terminate()
            assert recorder.wait() == 0
        wait_until(lambda: is_stopped(puppet.pid))
        assert loaded("t", data) == []
        puppet.send_signal(signal.SIGCONT)
        assert int(puppet.stdout.readline(), 16) == int.from_bytes(DATA[64:72], "little")


def test_a_sleep_goes_on_from_where_it_was(data):
    code = ("import ctypes, mmap, sys; file = open(sys.argv[1]);"
            "kept = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ); print(flush=True);"
            "ctypes.CDLL(None).usleep(10**9)")
    with started(sys.executable, "-c", code, data) as sleeper:
        def call():
            return Path(f"/proc/{sleeper.pid}/syscall").read_text().split()[0]

        sleeper.stdout.readline()
        wait_until(lambda: status_of(sleeper.pid, "State") == "S")
        with attached(sleeper, data) as recorder:
            wait_until(lambda: call() == str(SYS_RESTART))
            recorder.terminate()
            assert recorder.wait() == 0
        wait_until(lambda: call() == str(SYS_RESTART))


def test_recording_ends_with_the_attached_process(data):
    with running_puppet(data) as puppet, attached(puppet, data) as recorder:
        assert obeys(puppet, "read", 40)
        puppet.kill()
        assert recorder.wait() == 0
        assert "no such process" in readscope("record", "-p", 2**31 - 1, status=125).stderr
    assert reads("t", data) == [(40, 8)] and report("t")["exit"]["signal"] == signal.SIGKILL


def test_after_the_duration_the_command_runs_alone(data):
    wrapper = [READSCOPE, "record", "-o", "t", *PTRACE, "--duration", "0.5"]
    with running_puppet(data, "busy", wrapper=wrapper) as recorder:
        pid, = (entry for entry in os.listdir("/proc") if entry.isdigit()
                and status_of(entry, "PPid") == str(recorder.pid) and mappings_of(entry, data))
        wait_until(lambda: status_of(pid, "TracerPid") == "0")
        assert [line.split()[1] for line in mappings_of(pid, data)] in (["rw-p", "r--s"],
                                                                        ["r--s", "rw-p"])
        assert obeys(recorder, "read", 8)
        check_ending(recorder)
    assert reads("t", data) == [] and report("t")["complete"]


def test_a_duration_that_ends_before_the_command_starts():
    assert report(record("sleep", "0.1", flags=[*PTRACE, "--duration", "1us"]))["complete"]


def test_page_mode(data):
    trace = record(PROGRAMS / "page_touches", "in_phases", data, flags=[*PTRACE, "--loads", "page"])
    assert loaded(trace, data, "main") == [(3 * PAGE, 4 * PAGE), (5 * PAGE, 7 * PAGE)]
    assert loaded(trace, data, "second") == [(3 * PAGE, 4 * PAGE), (256 * PAGE, len(DATA))]
    assert loaded(trace, data, "written") == [(10 * PAGE, 12 * PAGE)]
    assert report(trace)["approximate"] and report(trace)["total"]["loads"] == 7


@pytest.mark.parametrize("case", ["private_stores_stay_private", "shared_stores_reach_the_file",
                                  "own_segv_handler", "grown_and_reprotected",
                                  "threads_on_one_page", "inherited_by_a_child"])
def test_page_mode_changes_nothing(case, data):
    plain = run(CASES / "mappings", case, data).stdout
    data.write_bytes(DATA)
    assert readscope("record", "-o", "t", *PTRACE, "--loads", "page", CASES / "mappings", case,
                     data).stdout == plain
    assert loaded("t", data)[0][0] == 0


@pytest.mark.parametrize("case", ["copied_by_another_process", "a_robust_mutexs_owner_is_killed",
                                  "little_address_space", "no_room_for_a_second_mapping",
                                  "a_pointer_inside_an_ioctl", "gathered_by_io_uring"])
def test_where_a_guard_cannot_stay_the_program_goes_on_and_the_report_says_so(case, data):
    plain = run(PROGRAMS / "unguardable", case, data, status=None)
    if plain.returncode == EXIT_SKIP:
        pytest.skip("this machine lacks what the case needs")
    data.write_bytes(DATA)
    assert readscope("record", "-o", "t", *PTRACE, PROGRAMS / "unguardable", case, data,
                     status=plain.returncode).stdout == plain.stdout
    assert not report("t")["complete"]


def test_loads_off(data):
    trace = record(CASES / "static", "mapped", data, flags=["--loads", "off"])
    assert events(trace, data) == [] and report(trace)["complete"]


@pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")
def test_a_go_program(data):
    run("go", "build", "-o", "reader", SOURCES / "reader.go")
    assert readscope("record", "-o", "t", "./reader", data).stdout == run("./reader", data).stdout
    starts = range(0, 80000, 10000)
    assert sorted(reads("t", data)) == [(start, 100) for start in starts]
    assert loaded("t", data, "work") == [(start, start + 800) for start in starts]
    assert loaded("t", data, "write") == [(500000, 500300)]
    assert rows("t")["work"]["loads"] == 800 and report("t")["complete"]


def test_a_32_bit_program(data):
    if PROCESSOR == "aarch64":
        run("gcc", "-c", SOURCES / "arm_reader.S")
        run("objcopy", "-O", "binary", "arm_reader.o", "reader")
        os.chmod("reader", 0o755)
    else:
        run("gcc", "-m32", "-nostdlib", "-static", "-o", "reader", SOURCES / "i386_reader.S")
    try:
        subprocess.run("./reader", stdin=subprocess.DEVNULL)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    with data.open() as source:
        trace = record("./reader", stdin=source)
    assert reads(trace, data) == [(0, 10), (5000, 20)] and report(trace)["complete"]
