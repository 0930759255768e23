"""Under ptrace, loads and reads go without stops, and give the trace that stops would."""
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from processes import started, status_of, wait_until
from support import (DATA, HAS_RUNTIME, PROGRAMS, READSCOPE, ROOT, events, merged, reads, readscope,
                     record, report, rows, run)

if not HAS_RUNTIME:
    pytest.skip("this machine lacks what the case needs", allow_module_level=True)

BUSY = PROGRAMS / "busy_static"
WORKS = ["pread", "seek", "copy", "load", "libc", "both", "print"]
SYS_MEMFD_CREATE = 319

WITHOUT_LIBC = r"""
static long call(long number, long a, long b, long c, long d, long e)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
void _start(void)
{
    volatile char *map = (char *)call(9, 0, 1 << 20, 1, 1, 0);
    long fs = 1;
    for (int i = 0; i < 1 << 20; i++)
        map[i];
    call(158, 0x1003, (long)&fs, 0, 0, 0);
    call(60, fs != 0, 0, 0, 0, 0);
}
"""


def stops(*arguments):
    return int(readscope("record", "-o", "t", *arguments).stderr.split()[0])


def contents(trace, path):
    """What the two exact modes must agree on."""
    loads = Counter()
    spans, order = [], []
    for event in events(trace, path):
        if event["kind"] == "load":
            loads[event["phase"]] += event["count"]
            spans.append((event["offset"], event["length"]))
        else:
            order.append((event["phase"], event["offset"], event["length"], event.get("estimated")))
    sites = {name: (row["reads"], row["loads"], row["load_bytes"])
             for name, row in rows(trace, "--by", "site", "--top", "1000").items()}
    return loads, merged(spans), order, sites


# With --duration there is no filter, and each write is a stop.
@pytest.mark.parametrize("work, flags", [*((work, []) for work in WORKS), *(
    (work, ["--duration", "99"]) for work in WORKS if work not in ("copy", "print"))])
def test_a_static_program_seldom_stops(work, flags, data):
    assert stops(*flags, BUSY, work, data, 50000) < 5000
    total = report("t")["total"]
    assert max(total["reads"], total["loads"]) >= 50000 and report("t")["complete"]


@pytest.mark.parametrize("flags", [[], ["--stacks"]], ids=["plain", "stacks"])
@pytest.mark.parametrize("work", WORKS)
def test_it_records_what_stepping_does(work, flags, data):
    command, results = [BUSY, work, data, 1100], []
    for mode in "fast", "step":
        done = readscope("record", "-o", mode, "--loads", mode, *flags, *command)
        assert done.stdout == run(*command).stdout
        results.append(contents(mode, data))
    assert results[0] == results[1]


@pytest.mark.parametrize("mode, work", [("off", "both"), ("auto", "pread"), ("page", "pread")])
def test_reads_need_no_stop_in_other_modes(mode, work, data):
    assert stops("--loads", mode, BUSY, work, data, 20000) < 4000
    assert report("t")["total"]["reads"] == 20000


def test_it_stops_as_before_where_the_runtime_cannot_come_in(data):
    run(PROGRAMS / "without_call", SYS_MEMFD_CREATE, READSCOPE, "record", "-o", "t", BUSY, "both",
        data, 200)
    total = report("t")["total"]
    assert (total["reads"], total["loads"], report("t")["complete"]) == (200, 200, True)


def test_a_program_with_no_thread_pointer(data):
    run("cc", "-O1", "-static", "-nostdlib", "-fno-stack-protector", "-o", "bare", "-x", "c", "-",
        input=WITHOUT_LIBC)
    with data.open() as source:
        assert report(record("./bare", stdin=source, timeout=30))["total"]["loads"] == 1 << 20


def loop_output(way, data):
    done = readscope("record", "-o", "t", "--engine", "ptrace", PROGRAMS / "loop_loads", way, data)
    return [tuple(map(int, line.split())) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("way", ["killed-walking", "killed-jumping"])
def test_a_kill_during_a_stay_loses_no_load(way, data):
    finished = dict(loop_output(way, data))
    counts = Counter()
    for event in events("t", data):
        counts[event["pid"]] += event["count"]
    assert finished and all(0 <= counts[pid] - 2 * rounds <= 2 for pid, rounds in finished.items())


def test_a_marker_reaches_a_thread_in_a_stay(data):
    [(loads, known)] = loop_output("phases", data)
    counts = {name: row["loads"] for name, row in rows("t").items()}
    assert sum(counts.values()) == loads
    assert sum(int(name) * count for name, count in counts.items() if name != "main") >= known


@pytest.mark.parametrize("way", ["writable", "reprotected", "two-views", "own-loop", "revoked"])
def test_generated_code_loads_what_it_does_under_the_shim(way, data):
    command, results = [PROGRAMS / "generated_loads", way, data], []
    for engine in "ptrace", "preload":
        output = readscope("record", "-o", engine, "--engine", engine, *command).stdout
        results.append((output, contents(engine, data)[:2]))
    assert results[0] == results[1] and results[0][1][0]


@pytest.fixture(scope="module")
def summer(tmp_path_factory):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    program = tmp_path_factory.mktemp("go") / "summer"
    run("go", "build", "-o", program, ROOT / "tests" / "programs" / "record" / "summer.go")
    return program


@pytest.mark.parametrize("way", ["map", "pread", "read"])
def test_a_go_program_sums_a_file(way, summer, data):
    size = 1 << 20
    assert int(readscope("record", "-o", "t", summer, way, data, size).stdout) == sum(DATA[:size])
    summary = report("t")
    assert summary["complete"] and summary["total"]["unique_bytes"] == size
    assert summary["total"]["loads" if way == "map" else "read_bytes"] == size


def test_git_and_lmdb_give_what_they_give_under_the_shim():
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init", "-q")
    for version in range(5):
        Path("notes").write_text("".join(f"line {i * version}\n" for i in range(2000)))
        run(*git, "add", "notes")
        run(*git, "commit", "-qm", f"Version {version}")
    run(*git, "repack", "-adq")
    run("mdb_load", "-n", "-T", "words", input="".join(f"key{i}\nvalue{i}\n" for i in range(5000)))
    for command, name in ([*git, "log", "-p"], "*.pack"), (["mdb_dump", "-n", "words"], "words"):
        totals = []
        for engine in "ptrace", "preload":
            done = readscope("record", "-o", engine, "--engine", engine, "--", *command)
            assert done.stdout == run(*command).stdout
            total = report(engine, "--include", name)["total"]
            totals.append([total[key] for key in ("loads", "load_bytes", "unique_bytes")])
        assert totals[0] == totals[1] and totals[0][0] > 1000


SERVICE = """import os, resource, sys
fd = os.open(sys.argv[1], os.O_RDONLY)
for line in sys.stdin:
    before = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
    total = sum(os.pread(fd, 1, offset)[0] for offset in range(int(line)))
    print(total, resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw - before, flush=True)"""


def test_an_attached_service_reads_without_stops_and_is_left_as_it_was(data):
    if os.geteuid() and Path("/proc/sys/kernel/yama/ptrace_scope").exists():
        pytest.skip("Yama may forbid attaching to a sibling")

    def ask():
        print(20000, file=service.stdin)
        total, stopped = map(int, service.stdout.readline().split())
        assert total == sum(DATA[:20000])
        return stopped

    def state():
        folder = Path(f"/proc/{service.pid}")
        return [(folder / "maps").read_text(), os.listdir(folder / "fd"),
                *(status_of(service.pid, key) for key in ("SigBlk", "SigIgn", "SigCgt"))]

    with started(sys.executable, "-c", SERVICE, data) as service:
        ask()
        before = state()
        with started(READSCOPE, "record", "-o", "t", "-p", service.pid) as recorder:
            wait_until(lambda: len(list(Path().glob("t/*.events"))) == 2)
            assert ask() < 4000
            recorder.terminate()
            assert recorder.wait() == 0
        assert state() == before
        ask()
    assert reads("t", data) == [(offset, 1) for offset in range(20000)] and report("t")["complete"]
