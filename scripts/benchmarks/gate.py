"""How simulate and check scale with events, files and processes."""
import shutil
from dataclasses import dataclass

from .harness import Bench, Command, execute

MILLION = 1_000_000
MIB = 1 << 20
ROUNDS = 3


@dataclass(frozen=True)
class Shape:
    events: int
    files: int = 1
    processes: int = 1

    def __str__(self) -> str:
        return f"{self.events:,} reads, {self.files:,} files, {self.processes:,} processes"


SMALL, LARGE, HUGE = Shape(MILLION), Shape(10 * MILLION), Shape(100 * MILLION)
MANY_FILES = Shape(10 * MILLION, files=100_000)
MANY_PROCESSES = Shape(10 * MILLION, processes=1000)

GATED = ["simulate", "check"]
SWEEP = "simulate --sweep"


def measure_shape(bench: Bench, shape: Shape) -> dict[str, tuple[float, float]]:
    """Return each command's least CPU seconds and its peak in MiB."""
    trace, baseline = bench.scratch / "trace", bench.scratch / "baseline.json"
    execute([bench.program("make_trace"), trace, "scattered", shape.events, shape.files,
             shape.processes])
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
        results[name] = min(run.cpu_seconds for run in runs), runs[0].peak_bytes / MIB
    shutil.rmtree(trace)
    return results


def measure(bench: Bench) -> None:
    shapes = [SMALL, LARGE, MANY_FILES, MANY_PROCESSES, *([HUGE] if bench.huge else [])]
    results = {shape: measure_shape(bench, shape) for shape in shapes}
    bench.table("simulate and check on scattered reads",
                ["Trace", "Command", "CPU s", "Million events a second", "Peak MiB"],
                [[shape, name, f"{seconds:.2f}", f"{shape.events / MILLION / seconds:.1f}",
                  f"{peak:.0f}"]
                 for shape in shapes for name, (seconds, peak) in results[shape].items()])
    for name in GATED:
        bench.target(f"{name}'s CPU for ten times the events",
                     results[LARGE][name][0] / results[SMALL][name][0], at_most=14)
        for shape in (LARGE, MANY_FILES, MANY_PROCESSES):
            seconds, peak = results[shape][name]
            bench.target(f"{name}'s million events a second on {shape}",
                         shape.events / MILLION / seconds, at_least=10)
            bench.target(f"{name}'s peak MiB on {shape}", peak, at_most=512)
