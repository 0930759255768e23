"""Repacking and verifying HDF5 files, beside h5repack and then h5diff."""
import sys
from pathlib import Path

from .harness import Bench, Command, Usage, execute

MIB = 1 << 20

# Chunks of noisy measurements, compressed once each and stored over and over, backwards.
MAKE = """
import sys, zlib, h5py, numpy
path, stored_bytes, chunk_values, datasets = sys.argv[1], *map(int, sys.argv[2:])
noise = numpy.random.default_rng(1).normal(280, 9, (16, chunk_values)).round(1).astype("f4")
chunks = [zlib.compress(values.tobytes(), 4) for values in noise]
rows = -(-stored_bytes // len(chunks[0]) // datasets)
with h5py.File(path, "w") as file:
    for number in range(datasets):
        dataset = file.create_dataset(f"g{number % 8}/x{number}", (rows, chunk_values), "f4",
                                      chunks=(1, chunk_values), compression=4)
        dataset.attrs.update(units="kelvin", title=f"variable {number}")
        for row in reversed(range(rows)):
            dataset.id.write_direct_chunk((row, 0), chunks[(row + number) % 16])
"""

# As h5py does over fsspec's default cache, with blocks of 1 MiB.
LIST = """
import os, sys, fsspec, h5py
from fsspec.spec import AbstractBufferedFile

class Counted(AbstractBufferedFile):
    requests = 0
    def _fetch_range(self, start, end):
        self.requests += 1
        return os.pread(raw.fileno(), end - start, start)

raw = open(sys.argv[1], "rb")
stream = Counted(fsspec.filesystem("file"), sys.argv[1], block_size=1 << 20)
h5py.File(stream).visititems(lambda name, member: dict(member.attrs).clear())
print(stream.requests)
"""


def make(bench: Bench, stored_bytes: int, chunk_values: int, datasets: int) -> Path:
    path = bench.scratch / "in.h5"
    execute([sys.executable, "-c", MAKE, path, stored_bytes, chunk_values, datasets])
    execute(["sync", path])
    return path


def in_turn(commands: list[Command], output: Path) -> Usage:
    runs = [execute(command) for command in commands]
    output.unlink()
    return Usage(sum(run.wall_seconds for run in runs), sum(run.cpu_seconds for run in runs),
                 max(run.peak_bytes for run in runs), "")


def measure(bench: Bench) -> None:
    output = bench.scratch / "out.h5"
    rows: list[list[object]] = []
    slowest = largest = 0.0
    for title, stored_bytes, chunk_values in [("1 GiB in chunks of 1 MiB", 1024 * MIB, MIB // 4),
                                              ("128 MiB in chunks of 4 KiB", 128 * MIB, 1024)]:
        path = make(bench, stored_bytes, chunk_values, 16)
        ours = in_turn([[bench.readscope, "hdf5", "repack", path, output]], output)
        peer = in_turn([["h5repack", path, output], ["h5diff", path, output]], output)
        for name, usage in ("hdf5 repack", ours), ("h5repack, h5diff", peer):
            rows.append([title, name, f"{usage.wall_seconds:.2f}", f"{usage.cpu_seconds:.2f}",
                         f"{usage.peak_bytes / MIB:.0f}"])
        slowest = max(slowest, ours.wall_seconds / peer.wall_seconds)
        largest = max(largest, ours.peak_bytes / MIB)
    bench.table("Rewriting and comparing", ["File", "", "Seconds", "CPU seconds", "Peak MiB"], rows)
    bench.target("the time against h5repack and h5diff", slowest, at_most=1)
    bench.target("the largest peak in MiB", largest, at_most=256)

    path = make(bench, 128 * MIB, 16384, 500)
    execute([bench.readscope, "hdf5", "repack", path, output])
    before, after = (int(execute([sys.executable, "-c", LIST, name]).output)
                     for name in (path, output))
    bench.table("Listing 500 datasets with their attributes, through blocks of 1 MiB",
                ["", "Requests"], [["before", before], ["after", after]])
    bench.target("the share of requests that is left", after / before, at_most=0.1)
