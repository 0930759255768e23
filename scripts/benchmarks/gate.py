"""How simulate and check scale with events, files and processes."""
import shutil
from dataclasses import dataclass

from .harness import Bench, Command, execute
from .reports import make_chunked_file

MILLION = 1_000_000
MIB = 1 << 20
ROUNDS = 3


@dataclass(frozen=True)
class Shape:
    events: int
    files: int = 1
    processes: int = 1
    of_chunks: bool = False

    def __str__(self) -> str:
        if self.of_chunks:
            return f"{self.events:,} reads of 100,000 HDF5 chunks"
        return f"{self.events:,} reads, {self.files:,} files, {self.processes:,} processes"


SMALL, LARGE, HUGE = Shape(MILLION), Shape(10 * MILLION), Shape(100 * MILLION)
MANY_FILES = Shape(10 * MILLION, files=100_000)
MANY_PROCESSES = Shape(10 * MILLION, processes=1000)
CHUNKS = Shape(10 * MILLION, of_chunks=True)

GATED = ["simulate", "check"]
SWEEP = "simulate --sweep"


def measure_shape(bench: Bench, shape: Shape) -> dict[str, tuple[float, float]]:
    """Return each command's least wall seconds and its peak in MiB."""
    trace, baseline = bench.scratch / "trace", bench.scratch / "baseline.json"
    plan: Command = ["chunks", shape.events, make_chunked_file(bench)] if shape.of_chunks else \
        ["scattered", shape.events, shape.files, shape.processes]
    execute([bench.program("make_trace"), trace, *plan])
    execute([bench.readscope, "check", trace, "--baseline", baseline, "--update"])
    commands: dict[str, Command] = {
        "simulate": ["simulate", trace],
        "check": ["check", trace, "--baseline", baseline],
    }
    extras: dict[str, Command] = {
        "simulate --client xarray": ["simulate", trace, "--client", "xarray"],
        "simulate --cache mmap": ["simulate", trace, "--cache", "mmap", "--block", "1M"],
        "simulate --cache ideal": ["simulate", trace, "--cache", "ideal"],
        SWEEP: ["simulate", trace, "--sweep"],
    }
    results = {}
    for name, words in {**commands, **(extras if shape == LARGE else {})}.items():
        rounds = ROUNDS if name in commands and shape != HUGE else 1
        runs = [execute([bench.readscope, *words], keep_output=False) for _ in range(rounds)]
        results[name] = min(run.wall_seconds for run in runs), runs[0].peak_bytes / MIB
    shutil.rmtree(trace)
    return results


def measure(bench: Bench) -> None:
    shapes = [SMALL, LARGE, MANY_FILES, MANY_PROCESSES, CHUNKS, *([HUGE] if bench.huge else [])]
    results = {shape: measure_shape(bench, shape) for shape in shapes}
    bench.table("simulate and check on scattered reads",
                ["Trace", "Command", "Seconds", "Million events a second", "Peak MiB"],
                [[shape, name, f"{seconds:.2f}", f"{shape.events / MILLION / seconds:.1f}",
                  f"{peak:.0f}"]
                 for shape in shapes for name, (seconds, peak) in results[shape].items()])
    for name in GATED:
        bench.target(f"{name}'s time for ten times the events",
                     results[LARGE][name][0] / results[SMALL][name][0], at_most=14)
        for shape in (LARGE, MANY_FILES, MANY_PROCESSES):
            seconds, peak = results[shape][name]
            bench.target(f"{name}'s million events a second on {shape}",
                         shape.events / MILLION / seconds, at_least=10)
            bench.target(f"{name}'s peak MiB on {shape}", peak, at_most=512)
    bench.target("check's million events a second", 10 / results[LARGE]["check"][0], at_least=40)
    bench.target("the same on HDF5 chunks", 10 / results[CHUNKS]["check"][0], at_least=15)
    if bench.huge:
        seconds, peak = results[HUGE]["check"]
        bench.target("check's time from 10 to 100 million events",
                     seconds / results[LARGE]["check"][0], at_most=11)
        bench.target("its peak MiB", peak, at_most=512)
