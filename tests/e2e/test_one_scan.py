"""Pages, inventories and simulations read a trace once, in bounded memory, and mix nothing."""
import json
import os
import re
import sys
import time
from pathlib import Path

import pytest

from streams_support import ros_line
from support import BUILD, READSCOPE, readscope, readscope_json, record, report, run

MAKE_TRACE = BUILD / "scripts" / "benchmarks" / "programs" / "make_trace"
MARK_FIELDS = 11


def files_on_page(*arguments, **options):
    html = readscope("report", *arguments, "--format", "html", **options).stdout
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', html, re.S)[1])
    return data["runs"][0]["files"]


def marks_of(file):
    """Each one's offset, extent and count."""
    numbers = file["marks"]
    return [tuple(numbers[at + 2:at + 5]) for at in range(0, len(numbers), MARK_FIELDS)]


def trace_bytes_read(*arguments):
    trace = record(READSCOPE, *arguments, flags=["--loads", "off"], trace="outer.trace")
    return report(trace, "--include", "*/big.trace/*.events")["total"]["read_bytes"]


@pytest.mark.parametrize("command, traces", [
    (["report", "--format", "html"], 1),
    (["inventory"], 1),
    (["simulate", "--sweep"], 1),
    (["diff", "--format", "html", "big.trace"], 2),
])
def test_a_command_reads_each_trace_as_often_as_a_plain_report(command, traces):
    run(MAKE_TRACE, "big.trace", "scattered", 200_000, 3, 2)
    plain = trace_bytes_read("report", "big.trace")
    assert 0.9 < trace_bytes_read(*command, "big.trace") / plain / traces < 1.1


def test_stages_cost_no_further_scan():
    started_ns = time.time_ns()
    run(MAKE_TRACE, "big.trace", "scattered", 200_000)
    Path("log").write_text("".join(
        ros_line(started_ns + number + edge * 10**12, f"[{stage}_{event}] request_id=r")
        for number, stage in enumerate(["preprocess", "inference", "postprocess"])
        for edge, event in enumerate(["begin", "end"])))
    found = report("big.trace", "--ib-trace", "log")
    assert [row["reads"] for row in found["stages"] + found["slowest_requests"]] == [200_000] * 6
    plain = trace_bytes_read("report", "big.trace")
    assert trace_bytes_read("report", "big.trace", "--ib-trace", "log") == plain


def test_a_filter_that_upsets_the_plan_still_charts_every_chosen_access():
    run(MAKE_TRACE, "big.trace", "scattered", 400_000, 40, 2)
    for choice in [["--phase", "list"], ["--phase", "read", "--pid", "1001"]]:
        rows = report("big.trace", "--by", "file", *choice)["rows"]
        charted = [file for file in files_on_page("big.trace", *choice) if "marks" in file]
        assert [(file["path"], sum(count for *_, count in marks_of(file))) for file in charted] \
            == [(row["name"], row["reads"]) for row in rows]


def test_a_page_of_many_threads_is_the_same_on_any_number_of_cores(data):
    trace = record(sys.executable, "-c", """
import os, threading
descriptor = os.open("data.bin", os.O_RDONLY)
def work(step):
    for i in range(30000):
        os.pread(descriptor, 8, i * step % 1000000)
threads = [threading.Thread(target=work, args=[step]) for step in (7, 101, 9973)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]""")
    pages = [files_on_page(trace, "--include", "data.bin",
                           env={**os.environ, "READSCOPE_THREADS": count}) for count in "15"]
    assert pages[0] == pages[1] and pages[0][0]["merged"]
    assert sum(count for *_, count in marks_of(pages[0][0])) == 90000


def test_the_very_same_read_counts_as_read_again(data):
    trace = record(sys.executable, "-c", "import os; fd = os.open('data.bin', 0)\n"
                   "for size in 100, 100, 100, 130: os.pread(fd, size, 0)")
    strip = files_on_page(trace, "--include", data)[0]["strip"]
    assert strip["exact"] and strip["cells"][:3] == [130, 100, 300]
    trace = record("sh", "-c", "head -c 100 data.bin; head -c 100 data.bin", trace="twice")
    assert files_on_page(trace, "--include", data)[0]["strip"]["cells"][:3] == [100, 100, 100]


def test_the_page_shows_the_loads_from_a_buffer_and_not_its_filling(data):
    trace = record(sys.executable, "-c", """import os
buffer = bytearray(1 << 20)
descriptor = os.open("data.bin", os.O_RDONLY)
os.pread(descriptor, 10, 500)
os.preadv(descriptor, [buffer], 0)
buffer[70000], buffer[900000]
os._exit(0)""", flags=["--buffers", "512k"])
    [file] = files_on_page(trace, "--include", "data.bin")
    assert marks_of(file) == [(500, 10, 1), (70000, 1, 1), (900000, 1, 1)]
    assert file["unique_bytes"] == file["bytes"] == sum(file["strip"]["cells"]) == 12


@pytest.mark.parametrize("files, processes", [(50_000, 1), (1, 1000)])
def test_a_sweep_forgets_the_caches_of_what_has_ended(files, processes):
    run(MAKE_TRACE, "big.trace", "scattered", 250_000, files, processes)
    run("time", "-f", "%M", "-o", "peak", READSCOPE, "simulate", "big.trace", "--sweep")
    assert int(Path("peak").read_text()) < 64 << 10


def test_the_ideal_client_counts_the_same_when_it_spills():
    run(MAKE_TRACE, "big.trace", "scattered", 300_000)
    total = report("big.trace")["total"]
    spilling = {**os.environ, "READSCOPE_MEMORY": "0"}
    fetched = readscope_json("simulate", "big.trace", "--cache", "ideal", env=spilling)["total"]
    assert (fetched["requests"], fetched["fetched_bytes"]) \
        == (total["ranges"], total["unique_bytes"])
    refusal = readscope("simulate", "big.trace", "--cache", "ideal", status=2,
                        env={**spilling, "TMPDIR": "absent"})
    assert "TMPDIR" in refusal.stderr and not refusal.stdout


def test_nothing_waits_on_a_file_that_has_become_a_fifo():
    Path("a.h5").write_bytes(b"x" * 100)
    trace = record("head", "-c", "10", "a.h5")
    os.remove("a.h5")
    os.mkfifo("a.h5")
    assert readscope_json("simulate", trace, "--cache", "none")["total"]["requests"] == 1
    assert marks_of(files_on_page(trace)[0]) == [(0, 10, 1)]
    assert readscope_json("inventory", trace)["rows"][0]["reads"] == 1
    assert "a.h5" in readscope("inventory", "a.h5", status=2).stderr
