"""Custom stages, annotated ranges, several machines and slow requests, beside a trace's reads."""
import json
import socket
import sys
from pathlib import Path

import pytest

from rocprofv3_support import Rank, write_database
from streams_support import MS, chrome_trace, kineto_call, kineto_kernel, ros_line, span_lines
from support import ROOT, make_data, readscope, report

# Each request reads twice in its stage "fetch". Request 7 reads five times, and from the disk.
SERVER = """
import json, os, time
file = os.open("data.bin", os.O_RDONLY)
os.fsync(file)
os.posix_fadvise(file, 0, 0, os.POSIX_FADV_RANDOM)
marks = []
for request in range(12):
    if request == 7:
        os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED)
    start, boot = time.time_ns(), time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    time.sleep(0.4 if request == 7 else 0.002)
    for _ in range(5 if request == 7 else 2):
        os.pread(file, 100, 0)
    time.sleep(0.002)
    marks.append({"start": start, "boot": boot, "end": time.time_ns(), "pid": os.getpid()})
    time.sleep(0.002)
    os.pread(file, 1, 0)
    time.sleep(0.002)
print(json.dumps(marks))
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    make_data(folder)
    done = readscope("record", "--", sys.executable, "-S", "-c", SERVER, cwd=folder)
    return folder / "readscope.trace", json.loads(done.stdout)


def fetches(marks):
    return "".join(ros_line(mark[edge], f"[fetch_{event}] request_id=r{number}")
                   for number, mark in enumerate(marks)
                   for edge, event in [("start", "begin"), ("end", "end")])


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def test_a_slow_request_beside_a_typical_one(recording):
    trace, marks = recording
    Path("log").write_text(fetches(marks))
    launches = [(mark, step) for number, mark in enumerate(marks)
                for step in range(3 if number == 7 else 1)]
    write_database("gpu", Rank(
        marks[0]["pid"],
        [(n, "k", mark["boot"] + 5 * MS, mark["boot"] + 6 * MS)
         for n, (mark, _) in enumerate(launches, 1)],
        [(n, "hipLaunchKernel", mark["boot"] + MS + step, mark["boot"] + 2 * MS)
         for n, (mark, step) in enumerate(launches, 1)]))
    found = report(trace, "--ib-trace", "log", "--kernels", ".")
    slow, = found["slow_requests"]
    assert pick(slow, "request_id", "stage") == ("r7", "fetch") and slow["ms"] > slow["typical_ms"]
    assert pick(slow, "reads", "read_bytes", "launches", "gpu_ns") == (5, 500, 3, 3 * MS)
    assert pick(slow, "typical_reads", "typical_launches", "typical_gpu_ns") == (2, 1, MS)
    assert slow["read_ns"] > 0
    # Some file systems have no disk, and others do not say.
    assert slow["disk_bytes"] == found["total"]["disk_bytes"]
    if slow["disk_bytes"]:
        assert 0 < slow["disk_wait_ns"] <= slow["read_ns"] and slow["typical_disk_wait_ns"] == 0
    stage, = found["custom_stages"]
    assert pick(stage, "name", "count", "reads", "launches") == ("fetch", 12, 27, 14)
    assert report(trace, "--ib-trace", "log", "--phase", "fetch")["total"]["reads"] == 27
    assert "too few requests" in found["warnings"][-1] and found["complete"]
    assert "typical" in readscope("report", trace, "--ib-trace", "log").stdout


def test_what_an_old_trace_does_not_hold_is_null():
    trace = ROOT / "tests/data/trace-format-1"
    Path("log").write_text(fetches([{"start": 10**18, "end": 10**18 + ns}
                                    for ns in (MS, MS, 2 * MS)]))
    advice = readscope("report", trace, "--ib-trace", "log", status=2).stderr
    offset = advice.split("--clock-offset; ")[1].split()[0].lstrip("+")
    slow, = report(trace, "--ib-trace", "log", "--clock-offset", offset)["slow_requests"]
    for key in "read_ns", "disk_bytes", "disk_wait_ns", "launches":
        assert slow[key] is None and slow["typical_" + key] is None


def test_another_machines_stages_get_no_reads(recording):
    trace, marks = recording
    Path("log").write_text("".join(
        span_lines(name, mark["start"], mark["end"], f"r{number}", provenance={"host": host})
        for number, mark in enumerate(marks)
        for name, host in [("preprocess", socket.gethostname()), ("model_call", "elsewhere")]))
    found = report(trace, "--ib-trace", "log")
    assert [pick(row, "name", "reads") for row in found["stages"]] == [("preprocess_ms", 27)]
    assert "stages on elsewhere" in found["warnings"][0]


def test_calibrated_stamps_go_back_to_the_traced_hosts_clock(recording):
    trace, marks = recording

    def event(host, ahead_ns, name, ns):
        return {"kind": "event", "event": {
            "name": name, "timestamp_ns": ns + 37_000 * MS, "fields": {"request_id": "a"},
            "origin": {"host": host},
            "time_mapping": {"status": "calibrated", "calibration_sha256": host,
                             "original_timestamp_ns": ns + ahead_ns}}}
    events = [event("elsewhere", 10**12, "fetch_begin", marks[7]["start"]),
              event(socket.gethostname(), 0, "fetch_end", marks[7]["end"])]
    Path("run.ibtrace").write_text("\n".join(map(json.dumps, [
        {"kind": "ibrobot-merged-trace", "schema_version": 1}, *events,
        {"kind": "end", "event_count": 2, "uncalibrated_event_count": 0}])))
    assert report(trace, "--ib-trace", "run.ibtrace")["custom_stages"][0]["reads"] == 5


def test_ranks_on_another_host_are_left_out(recording):
    trace, marks = recording
    for pid, host in enumerate(["elsewhere", socket.gethostname()]):
        start_ns = marks[0]["boot"]
        write_database(pid, Rank(pid, [(1, "k", start_ns, start_ns + 5 + pid)], [], host))
    found = report(trace, "--kernels", ".")
    assert found["total"]["gpu_ns"] == 6 and "kernels on elsewhere" in found["warnings"][0]


def test_a_cpu_only_traces_ranges_are_on_the_timeline(recording):
    trace, marks = recording
    base_ns = marks[0]["start"] - 1000 * MS

    def work(category, name, mark):
        return {"ph": "X", "cat": category, "name": name, "pid": mark["pid"],
                "ts": (mark["start"] - base_ns) / 1000, "dur": (mark["end"] - mark["start"]) / 1000}
    events = [work("cpu_op", "aten::mm", marks[0]), work("user_annotation", "forward", marks[7]),
              *(work("user_annotation", f"ProfilerStep#{n}", mark) for n, mark in enumerate(marks))]
    Path("cpu").write_text(chrome_trace(events, baseTimeNanoseconds=base_ns))
    found = report(trace, "--kernels", "cpu")
    assert [pick(row, "name", "count", "reads") for row in found["annotated_ranges"]] == [
        ("forward", 1, 5), ("ProfilerStep", 12, 27)]
    assert report(trace, "--kernels", "cpu", "--phase", "forward")["total"]["reads"] == 5
    for form in ["dump", "--format", "perfetto"], ["report", "--format", "html"]:
        assert "ProfilerStep#3" in readscope(*form, trace, "--kernels", "cpu").stdout

    Path("bare").write_text(chrome_trace(events[:1], baseTimeNanoseconds=base_ns))
    assert "record_function" in report(trace, "--kernels", "bare")["warnings"][0]


def test_a_lost_kernel_leaves_the_report_incomplete(recording):
    trace, marks = recording
    start_us = marks[0]["start"] // 1000
    Path("gpu").write_text(chrome_trace([kineto_call(1, start_us),
                                         kineto_kernel(1, start_us, "k", -1)]))
    found = report(trace, "--kernels", "gpu")
    assert not found["complete"] and "impossible duration" in found["warnings"][0]
