"""What durations, lookups and Python's frames cost a Python program."""
import os
import sys
from functools import partial

from .harness import Bench, Command, execute, medians

WRITE = """import h5py, numpy, sys
h5py.File(sys.argv[1], 'w').create_dataset('rows', data=numpy.ones((20000, 16)), chunks=(1, 16))"""

ROW_LOOP = """import h5py, sys, time
rows = h5py.File(sys.argv[1], rdcc_nbytes=0)['rows']
start = time.perf_counter()
for row in range(len(rows)):
    rows[row]
print(time.perf_counter() - start)"""

IMPORT = """import time
start = time.perf_counter()
import numpy
print(time.perf_counter() - start)"""


def seconds(command: Command) -> float:
    return float(execute(command, {"OPENBLAS_NUM_THREADS": "1"}).output)


def compare(bench: Bench, title: str, program: Command, rounds: int) -> dict[str, float]:
    record: Command = [bench.readscope, "record", "-o", bench.scratch / "out.trace"]
    times = medians({"untraced": partial(seconds, program),
                     "recorded": partial(seconds, [*record, "--", *program]),
                     "with --stacks": partial(seconds, [*record, "--stacks", "--", *program])},
                    rounds)
    ratios = {name: time / times["untraced"] for name, time in times.items()}
    bench.table(title, ["", "ms", "Ratio"],
                [[name, f"{times[name] * 1e3:.1f}", f"{ratios[name]:.3f}"] for name in times])
    return ratios


def measure(bench: Bench) -> None:
    table = os.fspath(bench.scratch / "table.h5")
    execute([sys.executable, "-c", WRITE, table])
    ratios = compare(bench, "An h5py loop of 20,000 small reads",
                     [sys.executable, "-c", ROW_LOOP, table], 11)
    bench.target("that loop with --stacks, against untraced", ratios["with --stacks"], at_most=1.3)
    ratios = compare(bench, "import numpy", [sys.executable, "-c", IMPORT], 31)
    bench.target("import numpy with its lookups, against untraced", ratios["recorded"],
                 at_most=1.05)
