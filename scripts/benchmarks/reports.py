"""How `report` and `dump` grow with events, files and processes."""
import shutil
import sys
from pathlib import Path
from typing import Mapping, Sequence, Union

from .harness import Bench, Command, Usage, execute
from .hdf5 import MAKE

MILLION = 1_000_000
MIB = 1 << 20
REPORT: dict[str, Command] = {"report": ["report"]}
DUMPS: dict[str, Command] = {"dump jsonl": ["dump"], "dump csv": ["dump", "--format", "csv"]}
BY_OBJECT: dict[str, Command] = {"report --by object": ["report", "--by", "object"]}
HEADER = ["trace", "command", "seconds", "million events a second", "CPU s", "peak MiB",
          "time over a tenth of the trace"]

# The name, make_trace's pattern, and the files and processes at ten million events.
SHAPES = [
    ("scattered reads", "scattered", 1, 1),
    ("sequential reads", "sequential", 1, 1),
    ("scattered loads", "loads", 1, 1),
    ("100,000 files", "scattered", 100_000, 1),
    ("1,000 processes", "scattered", 1, 1_000),
]


def make_chunked_file(bench: Bench) -> Path:
    """An HDF5 file that ends in 100,000 chunks of 4 KiB, as make_trace's `chunks` expects."""
    path = bench.scratch / "chunked.h5"
    execute([sys.executable, "-c", MAKE, path, "latest", 100_000, 4096])
    return path


def quickest(bench: Bench, shape: Sequence[Union[str, int, Path]], commands: Mapping[str, Command],
             rounds: int) -> dict[str, Usage]:
    """Each command's quickest round, on a trace made from these arguments."""
    trace: Path = bench.scratch / "synthetic.trace"
    execute([bench.program("make_trace"), trace, *shape])
    results = {
        name: min((execute([bench.readscope, *words, trace], keep_output=False)
                   for _ in range(rounds)), key=lambda usage: usage.wall_seconds)
        for name, words in commands.items()}
    shutil.rmtree(trace)
    return results


def row(shape: str, command: str, events: int, usage: Usage, smaller: Usage) -> list[str]:
    return [shape, command, f"{usage.wall_seconds:.2f}",
            f"{events / usage.wall_seconds / MILLION:.1f}", f"{usage.cpu_seconds:.2f}",
            f"{usage.peak_bytes / MIB:.0f}", f"{usage.wall_seconds / smaller.wall_seconds:.1f}"]


def measure(bench: Bench) -> None:
    small, large = {}, {}
    for name, pattern, files, processes in SHAPES:
        tenth: Command = [pattern, MILLION, max(files // 10, 1), max(processes // 10, 1)]
        small[name] = quickest(bench, tenth, REPORT | DUMPS, 3)
        large[name] = quickest(bench, [pattern, 10 * MILLION, files, processes], REPORT | DUMPS, 2)
    chunked = make_chunked_file(bench)
    for name, pattern in [("100,000 chunks, whole", "chunks"),
                          ("100,000 chunks, in small reads", "scattered")]:
        small[name] = quickest(bench, [pattern, MILLION, chunked], REPORT | BY_OBJECT, 3)
        large[name] = quickest(bench, [pattern, 10 * MILLION, chunked], REPORT | BY_OBJECT, 3)
    bench.table("Ten million events", HEADER,
                [row(name, command, 10 * MILLION, usage, small[name][command])
                 for name, usages in large.items() for command, usage in usages.items()])

    def rate(name: str, command: str) -> float:
        return 10 / large[name][command].wall_seconds

    scattered = SHAPES[0][0]
    bench.target("report's rate, in million events a second", rate(scattered, "report"),
                 at_least=40)
    bench.target("its rate by object", rate("100,000 chunks, whole", *BY_OBJECT), at_least=15)
    bench.target("the slowest dump's rate",
                 min(rate(name, command) for name, *_ in SHAPES for command in DUMPS), at_least=10)
    bench.target("the highest peak, in MiB", max(usage.peak_bytes for usages in large.values()
                                                 for usage in usages.values()) / MIB, at_most=512)

    if bench.huge:
        huge = quickest(bench, ["scattered", 100 * MILLION], REPORT | DUMPS, 2)
        bench.table("A hundred million events", HEADER,
                    [row(scattered, command, 100 * MILLION, usage, large[scattered][command])
                     for command, usage in huge.items()])
        bench.target("report's time for ten times the events",
                     huge["report"].wall_seconds / large[scattered]["report"].wall_seconds,
                     at_most=11)
        bench.target("its peak, in MiB", huge["report"].peak_bytes / MIB, at_most=512)
