"""What Kineto and rocprof v1 get wrong."""
import json
import random
from pathlib import Path

import pytest

from streams_support import chrome_trace, kineto_call, kineto_kernel, rocprof_event, rocprof_launch
from support import readscope, readscope_json

OPERATOR = {"ph": "X", "cat": "cpu_op", "name": "@", "pid": 7, "ts": 1, "dur": 1,
            "args": {"list": [{"name": "a"}, {"name": "b"}], "last": 1}}
DAMAGE = ['"a\x01b"', '"a\nb"', '"say "hi""', '"5" disk"', r'"C:\Users\me"', '"dir\\"', "inf",
          "-inf", "nan", '"{"a": "b", "c": [{"d": 1}, {"e": 2}]}"', '"x"}"', '"\\u12"']


def summary(text, name="all", **options):
    Path("in").write_text(text)
    return readscope_json("kernels", "in", name, **options)


def totals(found):
    return tuple(found["total"][key] for key in ("launches", "executions", "gpu_ns"))


def test_the_shared_cases(shared):
    folder = shared / "data/kernels/cases"
    for name, right in json.loads((folder / "expected.json").read_text()).items():
        done = readscope("kernels", folder / name, right["kernel"], "--format", "json")
        row, = json.loads(done.stdout)["rows"]
        assert (row["executions"], row["gpu_ns"], "warning" in done.stderr) == (
            right["executions"], right["gpu_ns"], right["warning"]), name


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("layout", [{}, {"indent": 2}, {"sort_keys": True}])
def test_damaged_events_are_skipped_and_counted_wherever_they_are(damage, layout):
    events = [OPERATOR, kineto_call(1, 10), OPERATOR, OPERATOR, kineto_kernel(1, 20, "k"), OPERATOR]
    for document in events, {"traceEvents": events, "ts": [{"id": 0}, {"id": 1}]}:
        found = summary(json.dumps(document, **layout).replace('"@"', damage))
        assert totals(found) == (1, 1, 50_000) and found["complete"]
        assert found["warnings"][0].startswith("4 events skipped")


def test_damage_may_straddle_any_read():
    pick, events = random.Random(1), []
    for number in range(4000):
        events += [{**OPERATOR, "padding": "x" * pick.randrange(300)},
                   kineto_kernel(number, 9, "k")]
    found = summary(chrome_trace(events).replace('"@"', '"x"}"'))
    assert totals(found) == (0, 4000, 200_000_000) and "4000 events" in found["warnings"][0]


@pytest.mark.parametrize("event", [kineto_kernel(2, 30, "@"), kineto_call(2, 30, "@"),
                                   {**OPERATOR, "name": "x", "cat": "@"}, {"name": "@"}])
def test_a_lost_launch_or_kernel_leaves_the_totals_incomplete(event):
    events = [kineto_call(1, 10), event, kineto_kernel(1, 20, "k")]
    found = summary(chrome_trace(events).replace('"@"', '"a\\q"'))
    assert totals(found) == (1, 1, 50_000) and not found["complete"]
    assert "totals are incomplete" in found["warnings"][0]
    Path("saved").write_text(json.dumps(found))
    assert "incomplete" in readscope("check", "saved", "--max", "total.launches=9", status=2).stderr


def test_damage_hides_no_cut_and_a_windows_path_is_no_damage():
    text = chrome_trace([OPERATOR, kineto_kernel(1, 20, "k")], traceName="#", baseTimeNanoseconds=0)
    assert totals(summary(text.replace("#", r"C:\Users\me"))) == (0, 1, 50_000)
    for end in text.index("last"), text.index("correlation"), -1:
        Path("in").write_text(text.replace("@", "\x01")[:end])
        readscope("kernels", "in", "all", status=2)


@pytest.mark.parametrize("dur", [-3, 1.7e15, 604_800_000_001, 2**64 - 1, 1e300])
def test_impossible_durations_are_dropped_and_their_launches_stay(dur):
    found = summary(chrome_trace([
        kineto_call(1, 10), kineto_kernel(1, 20, "k", dur),
        {**kineto_call(2, 30), "dur": dur}, kineto_kernel(2, 40, "k")]), "k")
    assert totals(found) == (2, 1, 50_000) and found["total"]["launch_ns"] == 2500
    assert not found["complete"] and found["warnings"][0].startswith("2 impossible durations")


@pytest.mark.parametrize("key", ["ts", "dur", "pid"])
@pytest.mark.parametrize("name, complete", [("cudaGraphLaunch", False), ("cudaLaunchKernel", False),
                                            ("cudaMalloc", True)])
def test_a_call_with_a_null_is_pointed_out(key, name, complete):
    found = summary(chrome_trace([{**kineto_call(1, 10, name), key: None},
                                  kineto_kernel(1, 20, "k")]))
    assert totals(found) == (0, 1, 50_000) and found["complete"] == complete
    assert name in found["warnings"][0]


def rocprof_cut(kernel, start_ns, gpu_ns):
    call, execution = rocprof_launch(kernel, 9, start_ns, gpu_ns)
    return [call, {**execution, "name": kernel.split(") ")[0]}]


def test_cut_names_find_their_launches():
    names = ["f<g(int) const::{lambda(int)#1}>(float*)", "f<g(int) const::{lambda(int)#2}>(float*)",
             "f(int)", "f(int) const", "h(g(int)) const"]
    text = chrome_trace([event for number, name in enumerate(names * 2)
                         for event in rocprof_cut(name, 10**6 * number, 1000 + number % 5)]
                        + rocprof_cut("k(int) [clone .kd]", 10**8, 7))
    assert {row["name"]: (row["launches"], row["gpu_ns"]) for row in summary(text)["rows"]} == {
        "k(int)": (1, 7), **{name: (2, 2000 + 2 * number) for number, name in enumerate(names)}}
    assert totals(summary(text, "#2}")) == (2, 2, 2002)


@pytest.mark.parametrize("spelling", ["f<g(int) const>(float*) [clone .kd]", "f", "_Z1f.kd"])
@pytest.mark.parametrize("late_ns", [0, 40])
def test_hsa_adds_only_the_executions_that_hip_lacks(spelling, late_ns):
    def from_hsa(name, start_ns, gpu_ns):
        return rocprof_event(name, 8, 9, start_ns + late_ns, gpu_ns, KernelName=name)
    hsa = [from_hsa(spelling, 6000, 500), from_hsa(spelling, 7000, 500), from_hsa("omp", 9000, 3)]
    hip = [event for start in (1000, 2000)
           for event in rocprof_cut("f<g(int) const>(float*)", start, 500)]
    assert totals(summary(chrome_trace(hsa + hip))) == (2, 3, 1003)
    assert totals(summary(chrome_trace(hsa))) == (0, 3, 1003)
