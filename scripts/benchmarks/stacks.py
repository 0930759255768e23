"""What --stacks adds to a cached pread, at several depths of stack."""
import os
from functools import partial

from .harness import Bench, Command, execute, medians

DEPTHS = [5, 25, 60]


def nanoseconds(command: Command) -> float:
    return float(execute(command).output)


def measure(bench: Bench) -> None:
    data = bench.scratch / "data.bin"
    data.write_bytes(os.urandom(16 << 20))
    record: Command = [bench.readscope, "record", "-o", bench.scratch / "out.trace"]
    rows, added = [], {}
    for depth in DEPTHS:
        program: Command = [bench.program("deep_pread"), data, depth]
        cost = medians({"untraced": partial(nanoseconds, program),
                        "callers": partial(nanoseconds, [*record, "--", *program]),
                        "stacks": partial(nanoseconds, [*record, "--stacks", "--", *program])}, 7)
        added[depth] = (cost["stacks"] - cost["callers"]) / cost["untraced"]
        rows.append([depth, *(f"{value:.0f}" for value in cost.values()), f"{added[depth]:.2f}"])
    bench.table("Whole stacks: ns per cached pread",
                ["Frames", "Untraced", "Recorded", "With --stacks", "Added, in preads"], rows)
    for depth, ratio in added.items():
        bench.target(f"what --stacks adds at {depth} frames, in cached preads", ratio, at_most=0.5)
