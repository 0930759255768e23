"""ib-trace and kernels beside the scripts that they replace, on the shared generators' inputs."""
import filecmp
import json
import re
import subprocess
import sys
from pathlib import Path

from .ctf import write_ctf
from .harness import Bench, Command, Usage, execute

LOG_REQUESTS = 31_500  # a million lines
CTF_EVENTS = 200_000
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


def measure(bench: Bench) -> None:
    shared = bench.shared
    if not shared:
        print("\nstreams: skipped, since the reference scripts in ../shared are absent")
        return
    log = generate(shared / "generators/make_ib_log.py", [str(LOG_REQUESTS), "1", "ros"],
                   bench.scratch / "robot.log")
    ctf = ctf_from_log(log, bench.scratch / "ctf")
    # Each has its least speed-up, and whether a tenth of the memory is asked for.
    races = [("ib-trace, 1M lines", race_ib_trace(bench, shared, "--log-file", log), 30, True),
             ("ib-trace, CTF", race_ib_trace(bench, shared, "--trace-dir", ctf), 15, False),
             ("kernels, one from 200 MB", race_kernels(bench, shared), 3, True)]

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
