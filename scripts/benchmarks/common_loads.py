"""Common ways to go over a mapping, against untraced; and generated code against a file's."""
import os
import random
import struct
from functools import partial
from pathlib import Path

from .harness import Bench, Command, execute, medians

ROUNDS = 9
TEXT_SIZE, MATRIX_SIZE = 16 << 20, 64 << 20


def make_inputs(folder: Path) -> tuple[Path, Path, Path]:
    chance = random.Random(1)
    noise, text, matrix = folder / "noise", folder / "text", folder / "matrix"
    noise.write_bytes(chance.randbytes(TEXT_SIZE))
    lines = (b"x" * chance.randint(20, 140) + b"\n" for _ in range(TEXT_SIZE // 75))
    text.write_bytes(b"".join(lines)[:TEXT_SIZE])
    floats = struct.pack("<262144f", *(chance.random() for _ in range(262144)))
    matrix.write_bytes(floats * (MATRIX_SIZE // len(floats)))
    for path in noise, text, matrix:  # or the first runs would share the disk with their writing
        with path.open("rb") as file:
            os.fsync(file.fileno())
    return noise, text, matrix


def measure(bench: Bench) -> None:
    noise, text, matrix = make_inputs(bench.scratch)
    trace = bench.scratch / "trace"
    record: Command = [bench.readscope, "record", "-o", trace, "--"]

    def milliseconds(wrapper: Command, name: str, file: Path) -> float:
        command = [*wrapper, bench.program("common_loads"), name, file, 1]
        return float(execute(command).output.split()[0]) / 1e6

    rows, sizes, targets = [], [], []
    for title, name, file, most in [
            ("`memchr` for line ends in 16 MiB of random bytes", "lines", noise, 5),
            ("The same in lines of 80 bytes", "lines", text, 5),
            ("`memcpy` of 64 MiB", "copy", matrix, 2.5),
            ("A matrix-vector product, a plain loop", "product", matrix, 2),
            ("The same with vectors, four rows at a time", "vector-product", matrix, 2)]:
        times = medians({"untraced": partial(milliseconds, [], name, file),
                         "traced": partial(milliseconds, record, name, file)}, ROUNDS)
        ratio = times["traced"] / times["untraced"]
        sizes.append(sum(part.stat().st_size for part in trace.iterdir()) / 1024)
        rows.append([title, f"{times['untraced']:.1f}", f"{ratio:.2f}x", f"{sizes[-1]:.0f}"])
        targets.append((f"{title}: traced over untraced", ratio, most))
    bench.table("Common loads, in processor time",
                ["Workload", "Untraced, ms", "Traced", "Trace, KiB"], rows)
    targets.append(("the trace of the first `memchr` pass, in KiB", sizes[0], 256))

    for title, name in ("a sum", "sum"), ("loads that keep no stride", "skip"):
        times = medians({way: partial(milliseconds, record, way, matrix)
                         for way in (name, f"generated-{name}")}, ROUNDS)
        targets.append((f"{title}: generated code over the same from a file",
                        times[f"generated-{name}"] / times[name], 1.5))
    for what, value, most in targets:
        bench.target(what, value, at_most=most)
