"""`record` and `run`: how they end, what they do to folders, and that the command cannot tell."""
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from processes import ENGINES, is_stopped, started, wait_until
from support import (BUILD, CASES, DATA, PROGRAMS, READSCOPE, ROOT, reads, readscope, record,
                     report, rows, run)

NO_PID = str(2**31 - 1)
both_engines = pytest.mark.parametrize("engine", ENGINES)


def head(data, count):
    return ["dd", f"if={data}", "of=/dev/null", f"bs={count}", "count=1", "status=none"]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def script(name, text, mode=0o755):
    Path(name).write_text(text)
    Path(name).chmod(mode)
    return f"./{name}"


@both_engines
@pytest.mark.parametrize("ending, status", [("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", -15),
                                            ("kill -KILL $$", -9), ("kill -SEGV $$", -11)])
def test_it_ends_as_its_command_did(engine, ending, status):
    done = readscope("record", "--engine", engine, "--", "sh", "-c", ending, status=status)
    assert (done.stdout, done.stderr) == ("", "")
    summary = report("readscope.trace")
    assert summary["complete"]
    assert summary["exit"]["signal" if status < 0 else "status"] == abs(status)


@both_engines
def test_a_command_that_cannot_run_leaves_the_old_trace(engine, data):
    before = contents(record(*head(data, 5)))
    for command, status, cause in [("no-such-command", 127, "not found"),
                                   ("./nowhere/x", 127, "not found"), ("", 127, "not found"),
                                   (script("plain", "true", 0o644), 126, "Permission denied"),
                                   (script("orphan", "#!/no/such/shell\n"), 126, "/no/such/shell"),
                                   ("/tmp", 126, "directory")]:
        done = readscope("record", "-o", "out.trace", "--engine", engine, "--", command,
                         status=status)
        assert command in done.stderr and cause in done.stderr
    assert contents("out.trace") == before


def test_a_script_with_no_first_line_runs_in_a_shell():
    assert readscope("record", script("bare", "echo $1"), "--help").stdout == "--help\n"


@pytest.mark.parametrize("words", [[], ["-p", NO_PID, "true"], ["-p", "0"],
                                   ["--job", "a\nb", "true"],
                                   ["--duration", "0", "true"], ["-o", "", "true"],
                                   ["--engine", "preload", "-p", NO_PID],
                                   ["--loads", "off", "--buffers", "1k", "true"]], ids=" ".join)
def test_bad_usage(words):
    assert "--help" in readscope("record", *words, status=2).stderr
    assert not list(Path().iterdir())


@both_engines
def test_what_is_not_a_trace_is_left_alone(engine, data):
    record("true", trace="real.trace")
    Path("folder").mkdir()
    Path("folder/manifest").write_text("a shopping list")
    Path("link").symlink_to("real.trace")
    Path("dangling").symlink_to("nowhere")
    before = contents("real.trace")
    for output, cause in [("folder", "not a trace"), (data.name, "not a trace"), ("link", "link"),
                          ("link/", "link"), ("dangling", "link"), ("no/parent", "No such file"),
                          ("/proc/trace", "cannot write")]:
        done = readscope("record", "-o", output, "--engine", engine, "--", "touch", "ran",
                         status=125)
        assert output.rstrip("/") in done.stderr and cause in done.stderr
    assert not Path("ran").exists() and not Path("nowhere").exists()
    assert contents("folder") == {"manifest": b"a shopping list"}
    assert (contents("real.trace"), data.read_bytes()) == (before, DATA)


def test_replacing_a_trace_removes_only_its_own_files(data):
    trace = record(*head(data, 5))
    old = set(trace.glob("*.events"))
    mine = {"notes.txt": b"keep", "linker.map": b"Memory map", "web.sites": b"example"}
    for name, text in mine.items():
        (trace / name).write_bytes(text)
    (trace / "other.map").symlink_to(data)

    record(*head(data, 9))
    assert not old & set(trace.iterdir())
    assert mine.items() <= contents(trace).items() and (trace / "other.map").is_symlink()
    assert reads(trace, data) == [(0, 9)]


def test_one_job_joins_and_another_replaces(data):
    for count, job, wanted in [(1, "a", [1]), (2, "a", [1, 2]), (3, "b", [3])]:
        trace = record(*head(data, count), flags=["--job", job])
        assert sorted(length for _, length in reads(trace, data)) == wanted


def test_ranks_that_race_to_replace_a_trace_keep_each_others_files(data):
    record("sh", "-c", f"for i in $(seq 30); do head -c 999 {data}; done")
    for step in range(3):
        job = {**os.environ, "SLURM_JOB_ID": "7", "SLURM_STEP_ID": str(step), "SLURM_NTASKS": "8"}
        ranks = [subprocess.Popen([READSCOPE, "record", "-o", "out.trace", *head(data, rank + 1)],
                                  env={**job, "SLURM_PROCID": str(rank)}) for rank in range(8)]
        assert [rank.wait() for rank in ranks] == [0] * 8
        found = rows("out.trace", "--by", "process").values()
        assert sorted((row["rank"], row["read_bytes"]) for row in found) == [
            (rank, rank + 1) for rank in range(8)]


def disturb():
    os.close(0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])


@both_engines
@pytest.mark.parametrize("command", [["ls", "/proc/self/fd"], ["env"],
                                     ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]],
                         ids=["descriptors", "environment", "signals"])
def test_the_command_inherits_what_record_did(engine, command):
    options = {"preexec_fn": disturb,
               "env": {"PATH": os.environ["PATH"], "LD_PRELOAD": "libm.so.6"}}
    assert (readscope("record", "--engine", engine, *command, **options).stdout ==
            run(*command, **options).stdout)


@both_engines
def test_each_signal_reaches_the_command_once(engine):
    marker = signal.SIGRTMAX
    with started(READSCOPE, "record", "--engine", engine, PROGRAMS / "count_signals") as recorder:
        recorder.stdout.readline()
        for send in os.kill, os.killpg:
            for number in signal.SIGINT, signal.SIGHUP, signal.SIGRTMIN:
                send(recorder.pid, number)
                recorder.send_signal(marker)
                assert [int(recorder.stdout.readline()) for _ in range(2)] == [number, marker]
        recorder.terminate()
        assert (recorder.wait(), recorder.stdout.read()) == (7, "")


@both_engines
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_job_control(engine, send):
    with started(READSCOPE, "record", "--engine", engine, PROGRAMS / "count_signals") as recorder:
        command = int(recorder.stdout.readline())
        send(recorder.pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(recorder.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        wait_until(lambda: is_stopped(command))
        send(recorder.pid, signal.SIGCONT)
        recorder.terminate()
        assert recorder.wait() == 7


@both_engines
@pytest.mark.parametrize("name", ["record", "run"])
def test_ctrl_c_leaves_a_trace_that_opens(engine, name, data):
    with started(READSCOPE, name, "-o", "t", "--engine", engine, PROGRAMS / "puppet",
                 data) as recorder:
        print("read 16", file=recorder.stdin)
        assert recorder.stdout.readline() == "ready\n" and recorder.stdout.readline()
        os.killpg(recorder.pid, signal.SIGINT)
        assert recorder.wait() == -signal.SIGINT
        assert (data.name in recorder.stderr.read()) == (name == "run")
    assert reads("t", data) == [(16, 8)] and report("t")["complete"]


@both_engines
def test_the_program_runs_on_after_the_duration(engine, data):
    late = f"head -c 7 {data}; while [ ! -e go ]; do sleep 0.1; done; head -c 9 {data}; exit 5"
    with started(READSCOPE, "record", "-o", "t", "--engine", engine, "--duration", "1.5", "sh",
                 "-c", late, stdout=subprocess.DEVNULL) as recorder:
        with pytest.raises(subprocess.TimeoutExpired):
            recorder.wait(2.5)
        Path("go").touch()
        assert recorder.wait() == 5
    assert reads("t", data) == [(0, 7)] and report("t")["complete"]
    assert "stopped after --duration" in report("t")["warnings"][0]


@pytest.mark.parametrize("first_line", [f"#!{CASES}/static calls",
                                        "#!/usr/bin/env -S static calls"])
def test_auto_looks_through_a_script(first_line):
    program = script("via", first_line + "\n" + "#" * 2000)
    trace = record(program, env={"PATH": f"{CASES}:{os.environ['PATH']}"})
    assert reads(trace, Path(program).resolve()) == [(900, 64), (5, 6)]


def test_the_wrong_engine_is_named(data):
    done = readscope("record", "-o", "t", "--engine", "preload", CASES / "static", "calls", data)
    summary = report("t")
    assert "--engine ptrace" in done.stderr and not summary["complete"]
    assert any("static" in text and "--engine ptrace" in text for text in summary["warnings"])


def test_run_reports_on_standard_error_and_leaves_nothing(data, tmp_path):
    done = readscope("run", "--by", "file", "--format", "json", "--", "sh", "-c",
                     f"{' '.join(head(data, 30))}; echo out; exit 3", status=3,
                     env={**os.environ, "TMPDIR": str(tmp_path)})
    assert done.stdout == "out\n"
    assert [(row["name"], row["read_bytes"]) for row in json.loads(done.stderr)["rows"]] == [
        (str(data), 30)]
    assert list(tmp_path.iterdir()) == [data]


def test_run_keeps_a_trace_that_it_cannot_report(data, tmp_path):
    done = readscope("run", "--extents", "absent", "--", *head(data, 30), status=125,
                     env={**os.environ, "TMPDIR": str(tmp_path)})
    [kept] = tmp_path.glob("readscope-*/trace")
    assert str(kept) in done.stderr and reads(kept, data) == [(0, 30)]


def test_the_walk_through():
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/recording.md").read_text(), re.DOTALL)
    done = run("sh", "-ec", "".join(blocks), env={"PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert "sample.bin" in done.stderr
    assert {name: row["unique_bytes"] for name, row in rows("sample.trace").items()
            if row["reads"]} == {"header": 100, "whole": 100000}
