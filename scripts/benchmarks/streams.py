"""ib-trace and kernels beside the scripts that they replace, on the shared generators' inputs."""
import filecmp
import json
import random
import re
import subprocess
import sys
from pathlib import Path

from .ctf import write_ctf
from .harness import Bench, Command, Usage, execute

LOG_REQUESTS = 31_500  # a million lines
CTF_EVENTS = 200_000
DISPATCHES, SYMBOLS = 100_000, 10_000
ROUNDS = 3
ROS_LINE = re.compile(r"\[(\d+)\.(\d{9})\] \[([\w.]+)\]: (.*)")


def generate(script: Path, arguments: list[str], output: Path) -> Path:
    with output.open("w") as stream:
        subprocess.run([sys.executable, script, *arguments], stdout=stream, check=True)
    return output


def median(usages: list[Usage]) -> Usage:
    return sorted(usages, key=lambda usage: usage.cpu_seconds)[len(usages) // 2]


def race(ours: Command, theirs: Command) -> tuple[Usage, Usage]:
    """The median of each by CPU time, over rounds in which they take turns."""
    rounds = [(execute(ours), execute(theirs)) for _ in range(ROUNDS)]
    return median([first for first, _ in rounds]), median([second for _, second in rounds])


def race_ib_trace(bench: Bench, shared: Path, flag: str, path: Path) -> tuple[Usage, Usage]:
    options: Command = [flag, path, "--format", "json"]
    ours, theirs = race([bench.readscope, "ib-trace", *options],
                        [sys.executable, shared / "reference/analyze_trace.py", *options])
    found = json.loads(ours.output)
    if any(found[key] != value for key, value in json.loads(theirs.output).items()):
        raise SystemExit(f"ib-trace {flag} and analyze_trace.py disagree")
    return ours, theirs


def ctf_from_log(log: Path, folder: Path) -> Path:
    with log.open() as lines:
        matches = [ROS_LINE.search(line) for _, line in zip(range(CTF_EVENTS), lines)]
    write_ctf(folder, [(int(match[1] + match[2]), match[3], match[4])
                       for match in matches if match])
    return folder


def race_kernels(bench: Bench, shared: Path) -> tuple[Usage, Usage]:
    trace = generate(shared / "generators/make_rocprof_json.py", ["200M", "1"],
                     bench.scratch / "results.json")
    usages = race([bench.readscope, "kernels", trace, "gatherTopK", bench.scratch / "ours"],
                  [sys.executable, shared / "reference/rocprof_log_parser.py", trace, "gatherTopK",
                   bench.scratch / "theirs"])
    for suffix in "csv", "json":
        if not filecmp.cmp(bench.scratch / f"ours.{suffix}", bench.scratch / f"theirs.{suffix}"):
            raise SystemExit(f"kernels and rocprof_log_parser.py wrote different {suffix} files")
    return usages


def write_rocprofv3(path: Path) -> int:
    """A rank with the fields of a real one, and a HIP call for each kernel. Gives its GPU time."""
    pick = random.Random(1)
    ending = "<" + "at::native::Functor<float>, " * 14 + ">()"
    symbols = [{"size": 88, "kernel_id": number, "code_object_id": 37, "sgpr_count": 48,
                "kernel_name": f"_Z{number}{ending}.kd",
                "formatted_kernel_name": f"void kernel_{number}{ending}",
                "demangled_kernel_name": f"void kernel_{number}{ending}"}
               for number in range(1, SYMBOLS + 1)]
    dispatches: list[dict[str, object]] = []
    calls: list[dict[str, object]] = []
    now_ns, gpu_ns = 63_855_948_165_371, 0
    for number in range(1, DISPATCHES + 1):
        length_ns = pick.randrange(2000, 400_000)
        common: dict[str, object] = {
            "size": 184, "thread_id": 908, "stream_id": {"handle": 0},
            "correlation_id": {"internal": number, "external": 0}}
        calls.append({**common, "kind": 0, "operation": 0, "start_timestamp": now_ns,
                      "end_timestamp": now_ns + 5000})
        dispatches.append({
            **common, "kind": 11, "operation": 2, "start_timestamp": now_ns + 9000,
            "end_timestamp": now_ns + 9000 + length_ns,
            "dispatch_info": {"size": 72, "agent_id": {"handle": 37946}, "queue_id": {"handle": 16},
                              "kernel_id": pick.randint(1, 80), "dispatch_id": number,
                              "private_segment_size": 0, "group_segment_size": 512,
                              "workgroup_size": {"x": 256, "y": 1, "z": 1},
                              "grid_size": {"x": 4096, "y": 1, "z": 1}}})
        now_ns += length_ns
        gpu_ns += length_ns
    rank = {"metadata": {"pid": 908},
            "strings": {"buffer_records": [{"operations": ["hipLaunchKernel"]}]},
            "kernel_symbols": symbols,
            "buffer_records": {"kernel_dispatch": dispatches, "hip_api": calls}}
    path.write_text(json.dumps({"rocprofiler-sdk-tool": [rank]}, separators=(",", ":")))
    return gpu_ns


def race_rocprofv3(bench: Bench) -> tuple[Usage, Usage]:
    path = bench.scratch / "908_results.json"
    gpu_ns = write_rocprofv3(path)
    load = "import json, sys; json.load(open(sys.argv[1]))"
    ours, theirs = race([bench.readscope, "kernels", path, "all", "--format", "json"],
                        [sys.executable, "-c", load, path])
    total = json.loads(ours.output)["total"]
    if (total["launches"], total["gpu_ns"]) != (DISPATCHES, gpu_ns):
        raise SystemExit("kernels gives wrong totals for the rocprofv3 file")
    return ours, theirs


def measure(bench: Bench) -> None:
    shared = bench.shared
    if not shared:
        print("\nstreams: skipped, since the reference scripts in ../shared are absent")
        return
    log = generate(shared / "generators/make_ib_log.py", [str(LOG_REQUESTS), "1", "ros"],
                   bench.scratch / "robot.log")
    ctf = ctf_from_log(log, bench.scratch / "ctf")
    # Each has its least speed-up, and whether a tenth of the memory is asked for.
    races = [("ib-trace, 1M lines", race_ib_trace(bench, shared, "--log-file", log), 100, True),
             ("ib-trace, CTF", race_ib_trace(bench, shared, "--trace-dir", ctf), 15, False),
             ("kernels, one from 200 MB", race_kernels(bench, shared), 12, True),
             ("kernels, rocprofv3 beside json.load", race_rocprofv3(bench), 3, True)]

    bench.table("Streams", ["Task", "CPU s", "Script's CPU s", "Peak MiB", "Script's peak MiB"],
                [[name, f"{ours.cpu_seconds:.2f}", f"{theirs.cpu_seconds:.2f}",
                  ours.peak_bytes >> 20, theirs.peak_bytes >> 20]
                 for name, (ours, theirs), _, _ in races])
    for name, (ours, theirs), speed_up, limits_memory in races:
        bench.target(f"{name}: speed over the script's", theirs.cpu_seconds / ours.cpu_seconds,
                     at_least=speed_up)
        if limits_memory:
            bench.target(f"{name}: memory over the script's", ours.peak_bytes / theirs.peak_bytes,
                         at_most=0.1)
