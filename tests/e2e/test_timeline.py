import json
import os
import re
import sys
from pathlib import Path

import pytest

from streams_support import (DEVICE, MS, PWR, RUNTIME, AVGMEM, TEMPR, chrome_trace, kineto_call,
                             kineto_kernel, rocprof_launch, ros_line, spyre_file)
from support import READSCOPE, ROOT, make_data, readscope, readscope_json, record, report, rows, run

METRICS = spyre_file((DEVICE, {PWR: [500], TEMPR: [400, 410]}), (RUNTIME, {AVGMEM: [3]}))

# Each phase reads, and then goes on with one sequence of loads. It prints the clocks around both.
PROGRAM = """
import json, mmap, os, time
file = os.open("data.bin", os.O_RDONLY)
view = mmap.mmap(file, 0, prot=mmap.PROT_READ)
marks, offset = {"pid": os.getpid()}, 0
for name, count in ("a", 2), ("b", 3), ("b", 5):
    if name not in marks:
        os.access("/dev/null/readscope/" + name, os.F_OK)
    time.sleep(0.01)
    mark = {"start": time.time_ns(), "boot": time.clock_gettime_ns(time.CLOCK_BOOTTIME)}
    for _ in range(count if name == "a" else 0):
        os.pread(file, 100, 0)
    for _ in range(count * 100):
        view[offset]
        offset += 1
    time.sleep(0.01)
    marks.setdefault(name, []).append({**mark, "end": time.time_ns()})
print(json.dumps(marks))
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timeline")
    make_data(folder)
    for bus in "xy":
        (folder / f"metrics.{bus}").write_bytes(METRICS)
    done = readscope("record", "--spyre", "metrics.%BUSID", "--spyre-interval", "2ms", "--",
                     sys.executable, "-S", "-c", PROGRAM, cwd=folder)
    return folder / "readscope.trace", json.loads(done.stdout)


def write_log(marks, shift_ns=0):
    stages = zip(["preprocess", "inference", "postprocess"], marks["a"] + marks["b"])
    Path("log").write_text("".join(
        ros_line(mark[edge] + shift_ns, f"[{stage}_{event}] request_id=r")
        for stage, mark in stages for edge, event in [("start", "begin"), ("end", "end")]))
    return "log"


def by(key, table):
    return {row[key]: row for row in table}


def test_power_for_each_phase_and_device(recording):
    found = report(recording[0])
    assert found["complete"] and found["total"]["reads"] == 2  # none are the sampler's
    phases = by("name", [*found["rows"], found["total"]])
    for row in found["power"]:
        time_ns = phases[row["phase"]]["time_ns"] if row["phase"] in phases else row["measured_ns"]
        assert (row["mean_watts"], row["peak_watts"], row["peak_celsius"],
                row["peak_memory_bytes"]) == (50, 50, 41, 3 << 20)
        assert row["energy_joules"] == pytest.approx(50 * time_ns / 1e9, abs=1e-5)
    assert [(row["phase"], row["device"]) for row in found["power"]] == [
        (phase, device) for phase in ("main", "a", "b", "total") for device in "xy"]
    assert found["total"]["energy_joules"] == pytest.approx(
        sum(row["energy_joules"] for row in found["power"][:-2]), abs=1e-4)


def test_a_file_that_never_appears_leaves_the_trace_incomplete():
    found = report(record("true", flags=["--spyre", "absent"]))
    assert not found["complete"] and "absent: No such file" in found["warnings"][0]


def test_stages_get_the_reads_and_loads_inside_them(recording):
    trace, marks = recording
    found = report(trace, "--ib-trace", write_log(marks))
    expected = {"preprocess_ms": (2, 200), "inference_ms": (0, 300), "postprocess_ms": (0, 500)}
    for table, key in [(found["stages"], "name"), (found["slowest_requests"], "stage"),
                       ([row for row in found["rows"] if row.get("stage")], "name")]:
        assert {row[key]: (row["reads"], row["loads"]) for row in table} == expected
    for row in found["stages"]:
        assert row["energy_joules"] == pytest.approx(100 * row["time_ns"] / 1e9, abs=1e-5)
    assert report(trace, "--ib-trace", "log", "--phase", "inference")["total"]["loads"] == 300


def test_another_clock_is_refused_with_both_ranges_until_it_is_corrected(recording):
    trace, marks = recording
    write_log(marks, 3_600_000 * MS)
    errors = readscope("report", trace, "--ib-trace", "log", status=2).stderr
    assert len(re.findall(r"from [\d :.-]+ to [\d :.-]+ UTC", errors)) == 2
    assert rows(trace, "--ib-trace", "log", "--clock-offset", "-1h")["preprocess_ms"]["reads"] == 2


@pytest.mark.parametrize("profiler", ["rocprof", "pytorch"])
@pytest.mark.parametrize("traced", [True, False])
def test_kernels_count_in_the_phase_that_launched_them(recording, profiler, traced):
    trace, marks = recording
    pid, events = marks["pid"] if traced else 1, []
    for number, mark in enumerate([*marks["a"], *marks["b"], {"boot": 0, "start": 0}]):
        start_us = mark["start"] // 1000
        events += (rocprof_launch("k", pid, mark["boot"]) if profiler == "rocprof" else
                   [kineto_call(number, start_us, pid=pid),
                    kineto_kernel(number, start_us + 10**6, "k")])
    Path("kernels").write_text(chrome_trace(events))
    found = report(trace, "--kernels", "kernels")
    assert {row["phase"]: (row["launches"], row["gpu_ns"]) for row in found["kernels"]} == {
        "a": (1, 50_000), "b": (2, 100_000)}
    assert (found["rows"][-1]["launches"], found["kernels_outside_run"]) == (2, 1)


def test_perfetto_has_stages_kernels_and_counters(recording):
    trace, marks = recording
    Path("kernels").write_text(chrome_trace(rocprof_launch("gemm", 1, marks["a"][0]["boot"])))
    events = json.loads(readscope("dump", trace, "--format", "perfetto", "--include", "data.bin",
                                  "--ib-trace", write_log(marks), "--kernels",
                                  "kernels").stdout)["traceEvents"]
    named = by("name", events)
    stage = named["preprocess_ms r"]
    assert stage["ts"] <= named["read"]["ts"] <= stage["ts"] + stage["dur"]
    assert (named["gemm"]["cat"], named["gemm"]["dur"]) == ("GPU 0", 50)
    assert named["pwr (W)"]["args"] == {"value": 50}


def test_energy_and_stages_can_be_gated(recording):
    trace, marks = recording
    readscope("check", trace, "--max", "a.energy_joules=100000")
    readscope("check", trace, "--max", "a.energy_joules=0.1", status=1)
    Path("report.json").write_text(json.dumps(report(trace, "--ib-trace", write_log(marks))))
    Path("stages.json").write_text(json.dumps(readscope_json("ib-trace", "log")))
    readscope("check", "report.json", "--max", "preprocess_ms.reads=2", "--max", "total.reads=2")
    readscope("check", "stages.json", "--max", "inference_ms.p95_ms=1", status=1)


def test_loads_from_a_metric_file_are_named():
    Path("metrics").write_bytes(METRICS)
    offsets = [0, 8, 32, 48, 80, 96, 104, 112, len(METRICS) - 8]
    trace = record(sys.executable, "-S", "-c",
                   "import mmap, os; view = mmap.mmap(os.open('metrics', 0), 0, prot=1);"
                   f"[view[offset] for offset in {offsets}]")
    Path("metrics").write_bytes(METRICS)  # its writer goes on after the run
    found = report(trace, "--by", "structure")
    assert {row["name"]: row["loads"] for row in found["rows"]} == {
        "file header": 2, "section table": 1, "section header": 1, "metric table": 1, "pwr": 1,
        "tempr": 2, "avgmem": 1}
    assert found["warnings"] == []


def test_the_manuals_inference_loop():
    manual = (ROOT / "docs/timeline.md").read_text()
    commands = re.search(r"## An example.*?```sh\n(.*?)```", manual, re.S)[1]
    for folder in "examples", "python":
        Path(folder).symlink_to(ROOT / folder)
    tools = Path("tools").resolve()
    tools.mkdir()
    (tools / "python3").symlink_to(sys.executable)
    (tools / "readscope").symlink_to(READSCOPE)
    text = run("sh", "-ec", commands, env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1",
                                           "PATH": f"{tools}:{os.environ['PATH']}"}).stdout
    assert all(title in text for title in ("Spyre power", "Inference stages", "Slowest requests"))

    found = report("loop.trace", "--ib-trace", "loop.log")
    stages, serve = by("name", found["stages"]), by("phase", found["power"])["serve"]
    for name, reads, size, watts in [("preprocess_ms", 10, 4096, 40),
                                     ("inference_ms", 48, 16384, 100)]:
        stage = stages[name]
        assert (stage["count"], stage["reads"], stage["read_bytes"]) == (10, reads, reads * size)
        assert stage["energy_joules"] / stage["time_ns"] * 1e9 == pytest.approx(watts, rel=0.2)
    assert (serve["peak_watts"], serve["peak_celsius"], serve["peak_memory_bytes"]) == (
        100, 55, 900 << 20)
    slow = [row for row in found["slowest_requests"] if row["request_id"] == "r7"]
    assert [(row["stage"], row["reads"]) for row in slow] == [
        ("total_ms", 13), ("preprocess_ms", 1), ("inference_ms", 12)]
