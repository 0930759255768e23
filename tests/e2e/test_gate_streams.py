"""diff and check on what ib-trace, kernels and spyre write."""
import json
from pathlib import Path

import pytest

from streams_support import (DEVICE, MS, PWR, chrome_trace, kineto_call, kineto_kernel, span_lines,
                             spyre_file)
from support import readscope, readscope_json

START_NS = 1_780_000_000 * 10**9


def saved(name, *command):
    Path(name).write_text(readscope(*command, "--format", "json").stdout)
    return name


def stages(name, scale):
    Path("ib.log").write_text("".join(
        span_lines("preprocess", START_NS, START_NS + 4 * MS, f"r{n}")
        + span_lines("model_call", START_NS + 5 * MS, START_NS + (5 + 30 * scale) * MS, f"r{n}")
        for n in range(5)))
    return saved(name, "ib-trace", "ib.log")


def kernels(name, scale):
    events = [event for n, kernel in enumerate(["add"] + ["ns.gemm"] * 30 * scale)
              for event in (kineto_call(n + 1, 100 * n), kineto_kernel(n + 1, 100 * n + 5, kernel))]
    Path("kineto.json").write_text(chrome_trace(events))
    return saved(name, "kernels", "kineto.json", "all")


def power(name, scale):
    folder = Path(f"device{scale}")
    folder.mkdir()
    (folder / "metrics").write_bytes(spyre_file((DEVICE, {PWR: [300 * scale]})))
    return saved(name, "spyre", folder.resolve() / "metrics")


@pytest.mark.parametrize("make, key, row, metric", [
    (stages, "stage", "inference_ms", "p95_ms"),
    (kernels, "kernel", "ns.gemm", "launches"),
    (power, "file", "metrics", "pwr")])
def test_a_figure_that_doubles(make, key, row, metric):
    before, after = make("before.json", 1), make("after.json", 2)
    change = {"keys": {key: row}, "metric": metric, "before": 30, "after": 60}
    assert change in readscope_json("diff", before, after)["changes"]

    readscope("check", before, "--baseline", "base.json", "--update")
    readscope("check", before, "--baseline", "base.json", "--max", f"{row}.{metric}=30")
    readscope("check", after, "--baseline", "base.json", "--tolerance", "100%")
    found = readscope_json("check", after, "--baseline", "base.json", status=1)["breaches"]
    assert {**change, "cause": "growth"} in found
    assert all(breach["keys"] == {key: row} for breach in found)
    assert readscope_json("check", after, "--max", f"{row}.{metric}=30", status=1)["breaches"] == [
        {**change, "cause": "budget"}]
    assert key in readscope("check", after, "--max", f"absent.{metric}=1", status=2).stderr


def test_json_with_only_the_requests_gives_the_same_stages():
    whole = json.loads(Path(stages("whole.json", 1)).read_text())
    old = {key: whole[key] for key in ("requests", "observations")}
    Path("old.json").write_text(json.dumps(old))
    assert readscope_json("diff", "old.json", "whole.json")["changes"] == []
    readscope("check", "old.json", "--max", "inference_ms.p95_ms=29ms", status=1)


def test_unlike_results_are_not_compared():
    readscope("check", stages("stages.json", 1), "--baseline", "base.json", "--update")
    kernels("kernels.json", 1)
    Path("other.json").write_text('{"files": ["a"], "name": "a package"}')
    for command, cause in [("diff stages.json kernels.json", "figures of ib-trace"),
                           ("check kernels.json --baseline base.json", "figures of ib-trace"),
                           ("check base.json --max total.reads=1", "is a baseline"),
                           ("check stages.json --baseline stages.json", "not a baseline"),
                           ("diff other.json other.json", "other.json")]:
        assert cause in readscope(*command.split(), status=2).stderr
