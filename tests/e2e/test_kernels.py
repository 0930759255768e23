import csv
import gzip
import json
import sys
from collections import Counter
from pathlib import Path

import pytest

from streams_support import chrome_trace, kineto_call, kineto_kernel, rocprof_event, rocprof_launch
from support import readscope, readscope_json, run

ADD = "add<4, run()::{lambda(int)#1}>(float*, int)"


def table(path, name="all"):
    return {row["name"]: row for row in readscope_json("kernels", path, name)["rows"]}


def launches(path, name="all", *flags):
    readscope("kernels", path, name, "out", *flags)
    return list(csv.reader(Path("out.csv").read_text().splitlines()))[1:]


@pytest.fixture
def rocprof():
    events = (rocprof_launch(ADD, 10, 1_000_000) + rocprof_launch(ADD, 9, 1_000_000)
              + rocprof_launch(ADD, 9, 999_000, call="hipExtLaunchKernel")
              + rocprof_launch("gemm", 9, 2_000_000, 7000, "hipModuleLaunchKernel")
              + rocprof_launch("gemm", 9, 3_000_000, 9000, "hipExtModuleLaunchKernel")
              + [rocprof_event("CopyHostToDevice", 1, 9, 5, 5),
                 rocprof_event("hipMemcpy", 2, 9, 5, 5, args="( kernel(gemm))")])
    events[-3]["name"] += " [clone .kd]"
    Path("in.json").write_text(chrome_trace(events, otherData={"CMD": [{"name": "x"}]}))
    return "in.json"


def test_the_table(rocprof):
    rows = table(rocprof)
    assert {name: (row["launches"], row["launch_ns"], row["gpu_ns"], row["skew_ns"])
            for name, row in rows.items()} == {ADD: (3, 6000, 150_000, 1000),
                                               "gemm": (2, 4000, 16_000, None)}


def test_launches_sort_as_numbers_and_group_on_request(rocprof):
    assert launches(rocprof, "add") == [["9", "999000", "2", "999"], ["9", "1000000", "2", "1000"],
                                        ["10", "1000000", "2", "1000"]]
    assert [len(row) for row in launches(rocprof, "all", "--group", 2)] == [4, 4, 0, 4, 4, 0, 4]


def test_events_are_written_whole_as_python_would():
    call, _ = rocprof_launch('é😀"\\\n\x7f', 1, 1000)
    call["more"] = [1, -2.5, None, True, {}, [], {"deep": [[]]}]
    Path("in.json").write_text(json.dumps([call], ensure_ascii=False))
    launches("in.json")
    assert Path("out.json").read_text() == json.dumps({"traceEvents": [{}, call]}, indent=4)
    assert Path("out.csv").read_bytes() == b"pid,BeginNs,dur,ts\r\n1,1000,2,1\r\n"


@pytest.mark.parametrize("name", ["stream", "hipLaunch", "function_address"])
def test_only_the_kernels_name_matches(rocprof, name):
    assert name in readscope("kernels", rocprof, name, "out", status=1).stderr
    assert not list(Path().glob("out*"))


def test_the_input_is_never_overwritten(rocprof):
    before = Path(rocprof).read_text()
    Path("link.json").symlink_to(rocprof)
    for output in "in", "link":
        readscope("kernels", rocprof, "all", output, status=2)
    assert Path(rocprof).read_text() == before and not list(Path().glob("*.csv"))


def test_pytorch_traces():
    events = [kineto_kernel(1, 4203669603760.0, "relu"), kineto_call(1, 4203669603752.847),
              kineto_call(2, 4203669603800, "cudaMalloc"),
              kineto_call(3, 4203669603900, "cudaGraphLaunch"),
              kineto_kernel(3, 4203669603910, "relu"), kineto_kernel(3, 4203669603970, "gemm", 7),
              kineto_call(4, 4203669604000, "hipLaunchKernel", kernel="gemm")]
    text = chrome_trace(events, baseTimeNanoseconds=1735632360000000000)
    Path("in.gz").write_bytes(gzip.compress(text.encode()))
    assert {name: (row["launches"], row["gpu_ns"]) for name, row in table("in.gz").items()} == {
        "relu": (2, 100_000), "gemm": (2, 7000)}
    assert [row[:2] for row in launches("in.gz")] == [
        ["7", "1739836029603752847"], ["7", "1739836029603900000"], ["7", "1739836029604000000"]]


@pytest.mark.parametrize("content, cause", [
    (chrome_trace(rocprof_launch("k", 1, 1000))[:-9], "cut short"),
    (chrome_trace(rocprof_launch("k", "=1+1", 1000)), "args.pid"),
    ("[{oops}]", "not valid JSON"),
    ("some words", "neither JSON nor a CSV"),
    (chrome_trace([{"name": "hipLaunchKernel", "ts": 1, "dur": 1}]), "rocprofv2"),
    (chrome_trace([{"name": "paint", "ts": 1, "dur": 1}]), "another tool"),
    ("SQLite format 3\0", "SQLite"),
    ('"Index","KernelName"\n', "CSV"),
    ("\n\x12\x08\x01", "Perfetto"),
    ("{}", "no traceEvents"),
    ("", "no JSON"),
])
def test_bad_input_is_named(content, cause):
    Path("in").write_text(content)
    errors = readscope("kernels", "in", "all", "out", status=2).stderr
    assert "in:" in errors and cause in errors and not list(Path().glob("out*"))


@pytest.mark.parametrize("flags", [[], ["--string-ids"]])
def test_generated_traces_match_the_script_and_the_truth(shared, flags):
    Path("in.json").write_text(run(sys.executable, shared / "generators/make_rocprof_json.py",
                                   "600K", 5, "--truth", "truth", *flags).stdout)
    run(sys.executable, shared / "reference/rocprof_log_parser.py", "in.json", "ccl", "theirs")
    launches("in.json", "ccl")
    for suffix in "csv", "json":
        assert Path(f"out.{suffix}").read_bytes() == Path(f"theirs.{suffix}").read_bytes()
    truth = list(csv.DictReader(Path("truth").read_text().splitlines(), delimiter="\t"))
    assert [row[:2] for row in launches("in.json")] == [[t["pid"], t["BeginNs"]] for t in truth]
    gpu_ns = Counter()
    for launch in truth:
        gpu_ns[launch["kernel"]] += int(launch["gpu_ns"])
    assert {name: row["gpu_ns"] for name, row in table("in.json").items()} == gpu_ns


@pytest.mark.parametrize("name, count", [("kineto_rocm_mi250", 14), ("kineto_cuda_alexnet", 79)])
def test_real_pytorch_traces(shared, name, count):
    path = shared / f"data/kernels/{name}.json.gz"
    kernels = [event for event in json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
               if event.get("cat") == "kernel"]
    assert len(launches(path)) == count
    assert {name: row["launches"] for name, row in table(path).items()} == Counter(
        event["name"] for event in kernels)
