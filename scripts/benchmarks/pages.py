"""How fast the HTML page and `simulate` go on all cores, and how much memory they take."""
import shutil

from .harness import Bench, Usage, execute

MILLION = 1_000_000
EVENTS = 10 * MILLION
COMMANDS = {
    "HTML": ["report", "--format", "html"],
    "simulate --sweep": ["simulate", "--sweep"],
    "simulate --cache ideal": ["simulate", "--cache", "ideal"],
}

# The name, and make_trace's pattern, events and files.
SHAPES = [
    ("scattered reads", "scattered", EVENTS, 1),
    ("sequential reads", "sequential", EVENTS, 1),
    ("scattered loads", "loads", EVENTS, 1),
    ("200,000 files", "scattered", MILLION, 200_000),
]


def measure(bench: Bench) -> None:
    trace = bench.scratch / "synthetic.trace"
    results: list[tuple[str, str, int, Usage]] = []
    for name, pattern, events, files in SHAPES:
        execute([bench.program("make_trace"), trace, pattern, events, files])
        for command, words in COMMANDS.items():
            rounds = [execute([bench.readscope, *words, trace], keep_output=False)
                      for _ in range(2)]
            results.append((name, command, events, min(rounds, key=lambda use: use.wall_seconds)))
        shutil.rmtree(trace)

    bench.table("Pages and simulation",
                ["trace", "command", "million events", "s", "CPU s", "million events / s",
                 "peak MiB"],
                [[name, command, events // MILLION, f"{usage.wall_seconds:.2f}",
                  f"{usage.cpu_seconds:.2f}", f"{events / usage.wall_seconds / MILLION:.1f}",
                  f"{usage.peak_bytes / 2**20:.0f}"] for name, command, events, usage in results])
    for wanted in COMMANDS:
        bench.target(f"the slowest {wanted} of one file, in million events a second",
                     min(events / usage.wall_seconds / MILLION
                         for _, command, events, usage in results
                         if command == wanted and events == EVENTS), at_least=5)
    bench.target("the highest peak, in MiB",
                 max(usage.peak_bytes for *_, usage in results) / 2**20, at_most=256)
