"""How `report` and `dump` grow with events, files and processes."""
import shutil
from pathlib import Path
from typing import Sequence

from .harness import Bench, Usage, execute

MILLION = 1_000_000
COMMANDS = {"report": ["report"], "dump jsonl": ["dump"], "dump csv": ["dump", "--format", "csv"]}

# The name, make_trace's pattern, and the files and processes at ten million events.
SHAPES = [
    ("scattered reads", "scattered", 1, 1),
    ("sequential reads", "sequential", 1, 1),
    ("scattered loads", "loads", 1, 1),
    ("100,000 files", "scattered", 100_000, 1),
    ("1,000 processes", "scattered", 1, 1_000),
]


def measure_commands(bench: Bench, shape: Sequence[object], rounds: int) -> dict[str, Usage]:
    """Each command's quickest round, on a trace made from these arguments."""
    trace: Path = bench.scratch / "synthetic.trace"
    execute([bench.program("make_trace"), trace, *map(str, shape)])
    results = {
        name: min((execute([bench.readscope, *words, trace], keep_output=False)
                   for _ in range(rounds)), key=lambda usage: usage.cpu_seconds)
        for name, words in COMMANDS.items()}
    shutil.rmtree(trace)
    return results


def row(shape: str, command: str, events: int, usage: Usage, smaller: Usage) -> list[str]:
    return [shape, command, f"{usage.cpu_seconds:.2f}",
            f"{events / usage.cpu_seconds / MILLION:.1f}", f"{usage.peak_bytes / 2**20:.0f}",
            f"{usage.cpu_seconds / smaller.cpu_seconds:.1f}"]


def measure(bench: Bench) -> None:
    header = ["trace", "command", "CPU s", "million events / CPU s", "peak MiB",
              "CPU over a tenth of the trace"]
    pairs = {}
    for name, pattern, files, processes in SHAPES:
        tenth = [pattern, MILLION, max(files // 10, 1), max(processes // 10, 1)]
        pairs[name] = (measure_commands(bench, tenth, 3),
                       measure_commands(bench, [pattern, 10 * MILLION, files, processes], 2))
    cases = [(name, command, large[command], small[command])
             for name, (small, large) in pairs.items() for command in COMMANDS]
    bench.table("Ten million events", header,
                [row(name, command, 10 * MILLION, *usages) for name, command, *usages in cases])

    bench.target("the slowest rate, in million events a CPU second",
                 min(10 / large.cpu_seconds for _, _, large, _ in cases), at_least=10)
    bench.target("the highest peak, in MiB",
                 max(large.peak_bytes for _, _, large, _ in cases) / 2**20, at_most=512)
    bench.target("the most CPU for ten times the trace",
                 max(large.cpu_seconds / small.cpu_seconds for _, _, large, small in cases),
                 at_most=14)

    if bench.huge:
        name, pattern = SHAPES[0][:2]
        huge = measure_commands(bench, [pattern, 100 * MILLION], 1)
        bench.table("A hundred million events", header,
                    [row(name, command, 100 * MILLION, usage, pairs[name][1][command])
                     for command, usage in huge.items()])
