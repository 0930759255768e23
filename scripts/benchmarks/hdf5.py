"""Mapping HDF5 files, beside listing their chunks through libhdf5 as users' scripts do."""
import sys
from functools import partial
from pathlib import Path

from .harness import Bench, Command, execute, medians

MANY, FEW = 1_000_000, 15_000
ROUNDS = 3

# Allocating early and never filling makes every chunk exist, in a sparse file.
MAKE = """
import sys, h5py
path, version, rows, row_bytes, *unlimited = sys.argv[1:]
shape = (int(rows), int(row_bytes))
limit = tuple(h5py.h5s.UNLIMITED if str(axis) in unlimited else shape[axis] for axis in (0, 1))
properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
properties.set_chunk((1, shape[1]))
properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
properties.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
with h5py.File(path, "w", libver=version) as file:
    h5py.h5d.create(file.id, b"x", h5py.h5t.STD_U8LE, h5py.h5s.create_simple(shape, limit),
                    properties)
"""

LIST = """
import sys, h5py
dataset = h5py.File(sys.argv[1])["x"].id
for chunk in map(dataset.get_chunk_info, range(dataset.get_num_chunks())):
    print(chunk.byte_offset, chunk.size)
"""

# The format's version, and the unlimited axes, that make libhdf5 choose each.
INDEXES: dict[str, tuple[str, list[int]]] = {
    "B-tree v1": ("earliest", []),
    "extensible array": ("latest", [0]),
    "B-tree v2": ("latest", [0, 1]),
}


def make(bench: Bench, index: str, chunks: int, chunk_bytes: int = 8) -> Path:
    version, unlimited = INDEXES[index]
    path = bench.scratch / f"{index} {chunks} {chunk_bytes}.h5"
    execute([sys.executable, "-c", MAKE, path, version, chunks, chunk_bytes, *unlimited])
    return path


def cpu_seconds(command: Command) -> float:
    return execute(command, keep_output=False).cpu_seconds


def script(bench: Bench, path: Path) -> Command:
    if bench.shared:
        return [sys.executable, bench.shared / "reference" / "libhdf5_reads.py", path, "x",
                "--extents"]
    return [sys.executable, "-c", LIST, path]


def measure(bench: Bench) -> None:
    few = make(bench, "B-tree v1", FEW)
    peer = cpu_seconds(script(bench, few))
    rows: list[list[object]] = [[f"h5py, {FEW:,} chunks", "B-tree v1", f"{peer:.2f}", "1", ""]]
    slowest = largest = 0.0
    for index in INDEXES:
        path = make(bench, index, MANY)
        forms: dict[str, Command] = {"map": ["map", path], "extents": ["extents", path, "x"],
                                     "map as JSON": ["map", path, "--format", "json"]}
        for name, form in forms.items():
            runs = [execute([bench.readscope, "hdf5", *form], keep_output=False)
                    for _ in range(ROUNDS)]
            seconds = sorted(run.cpu_seconds for run in runs)[ROUNDS // 2]
            mebibytes = max(run.peak_bytes for run in runs) / 2 ** 20
            rows.append([f"{name}, {MANY:,} chunks", index, f"{seconds:.2f}",
                         f"{seconds / peer:.3f}", f"{mebibytes:.0f}"])
            slowest, largest = max(slowest, seconds), max(largest, mebibytes)
    bench.table("Listing an HDF5 file's chunks", ["", "Index", "CPU seconds", "Ratio", "Peak MiB"],
                rows)
    bench.target("the slowest map of 1,000,000 chunks against h5py's list of 15,000",
                 slowest / peer, at_most=0.5)
    bench.target("the largest peak in MiB", largest, at_most=200)

    files = {"small": few, "huge": make(bench, "B-tree v1", FEW, 10 ** 11 // FEW)}
    times = medians({name: partial(cpu_seconds, [bench.readscope, "hdf5", "map", path])
                     for name, path in files.items()}, rounds=11)
    bench.target("mapping 100 GB against 120 kB in as many chunks", times["huge"] / times["small"],
                 at_most=1.5)
