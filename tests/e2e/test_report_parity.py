"""Reports on real readers, against what those readers are known to do."""
import re
import sys

import h5py
import numpy
import pytest

from support import record, report, rows, run

H5PY_READER = """
import os, sys, h5py
def phase(name):
    os.access("/dev/null/readscope/" + name, os.F_OK)
def visit(_, item):
    if isinstance(item, h5py.Dataset):
        item.shape, item.dtype
for number, (path, dataset) in enumerate(zip(sys.argv[1::2], sys.argv[2::2])):
    settings = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    settings.set_sieve_buf_size(0)
    phase(f"open {number}")
    file = h5py.File(h5py.h5f.open(os.fsencode(path), h5py.h5f.ACC_RDONLY, settings))
    phase(f"list {number}")
    file.visititems(visit)
    phase(f"read {number}")
    file[dataset][()]
    phase("close")
    file.close()
"""
REFERENCE_ON_EACH = """
import runpy, sys
count = runpy.run_path(sys.argv[1])["count"]
for path, dataset in zip(sys.argv[2::2], sys.argv[3::2]):
    count(path, dataset)
"""


def largest_plain_dataset(path):
    """None for a file that this libhdf5 cannot read, or the reference script cannot follow."""
    sizes = {}

    def visit(name, item):
        if isinstance(item, h5py.Dataset) and not item.is_virtual and not item.external:
            item.dtype
            sizes[name] = item.id.get_storage_size()

    try:
        with h5py.File(path, "r") as file:
            file.visititems(visit)
            name = max(sizes, key=sizes.get)
            file[name][()]
            return name
    except (OSError, ValueError, TypeError, KeyError, RuntimeError):
        return None


def test_h5py_equals_the_reference_script(shared):
    found = [(path, largest_plain_dataset(path))
             for path in sorted((shared / "data" / "hdf5").glob("*")) if h5py.is_hdf5(path)]
    pairs = [pair for pair in found if pair[1]]
    words = [word for pair in pairs for word in pair]
    assert len(pairs) > 25

    table = run(sys.executable, "-B", "-c", REFERENCE_ON_EACH,
                shared / "reference" / "libhdf5_reads.py", *words).stdout
    lines = re.findall(r"^\| (open|list|read) \| (\d+) \| (\d+) \| (\d+) \|$", table, re.M)
    wanted = {f"{phase} {index // 3}": list(map(int, numbers))
              for index, (phase, *numbers) in enumerate(lines)}

    seen = rows(record(sys.executable, "-c", H5PY_READER, *words))
    assert {name: [seen[name][key] for key in ["reads", "distinct_reads", "read_bytes"]]
            for name in wanted} == wanted
    assert len(wanted) == 3 * len(pairs)


def test_h5py_reads_each_chunk_once():
    with h5py.File("chunks.h5", "w") as file:
        file.create_dataset("values", data=numpy.arange(1000, dtype="i8"), chunks=(100,))
    read = rows(record(sys.executable, "-c", H5PY_READER, "chunks.h5", "values"))["read 0"]
    assert (read["raw_bytes"], read["unattributed_bytes"]) == (8000, 0)
    assert read["reads"] == read["distinct_reads"] == 10


@pytest.mark.parametrize("loads", ["fast", "step"])
def test_a_column_of_a_numpy_memmap(loads):
    numpy.arange(1000 * 500, dtype="i8").tofile("matrix.bin")
    program = 'import numpy; numpy.memmap("matrix.bin", "i8", "r", shape=(1000, 500))[:, 7].copy()'
    result = report(record(sys.executable, "-c", program, flags=["--loads", loads]))
    assert result["complete"], result["warnings"]
    assert (result["total"]["unique_bytes"], result["total"]["ranges"]) == (8000, 1000)
