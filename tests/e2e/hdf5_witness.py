"""Holds readscope's map and audit of an HDF5 file against what libhdf5 itself says and does."""
import bisect
import contextlib
import io

import h5py

from support import readscope, readscope_json

# Before this, libhdf5 leaves the user block out of a chunk's offset.
OFFSETS_ARE_ABSOLUTE = h5py.version.hdf5_version_tuple >= (1, 14, 3)
MOST_CHUNKS_LISTED = 50
MOST_ELEMENTS_READ = 100_000
H5PY_ERRORS = (OSError, KeyError, RuntimeError, TypeError, ValueError)


class WatchedFile(io.FileIO):
    """A file for h5py that lists its reads as (offset, length)."""

    def __init__(self, path):
        super().__init__(path)
        self.reads = []

    def readinto(self, buffer):
        offset = self.tell()
        self.reads.append((offset, super().readinto(buffer)))
        return self.reads[-1][1]

    def take_counts(self):
        reads, self.reads = self.reads, []
        return len(reads), len(set(reads)), sum(length for _, length in reads)


def blocks(path, *flags):
    return readscope_json("hdf5", "map", path, *flags)["rows"]


def extents(path, dataset):
    lines = readscope("hdf5", "extents", path, dataset).stdout.splitlines()
    return [tuple(map(int, line.split())) for line in lines]


def objects(file):
    found = {"/": file}
    file.visititems(lambda name, item: found.update({item.name: item}))
    return found


def datasets(file):
    return {name: item for name, item in objects(file).items() if isinstance(item, h5py.Dataset)}


def library_extents(dataset, most=None):
    """Each chunk costs libhdf5 a pass over them all, so `most` picks some, evenly spread."""
    layout = dataset.id.get_create_plist().get_layout()
    if layout == h5py.h5d.CHUNKED:
        shift = 0 if OFFSETS_ARE_ABSOLUTE else dataset.file.userblock_size
        count = dataset.id.get_num_chunks()
        chunks = map(dataset.id.get_chunk_info, range(0, count, 1 + count // most if most else 1))
        return [(chunk.byte_offset + shift, chunk.size) for chunk in chunks]
    size = dataset.id.get_storage_size()
    if layout == h5py.h5d.CONTIGUOUS and size and not dataset.external:
        return [(dataset.id.get_offset(), size)]
    return []


def check_chunks(dataset, rows, contents):
    """libhdf5's list has wrong coordinates for some arrays, so it fetches each chunk by ours."""
    assert len(rows) == dataset.id.get_num_chunks()
    for row in rows:
        # A preview of HDF5 1.10 left chunks where every release finds them out of bounds.
        if all(start < size for start, size in zip(row["coordinates"], dataset.shape)):
            _, chunk = dataset.id.read_direct_chunk(tuple(row["coordinates"]))
            assert chunk == contents[row["offset"]:row["offset"] + row["length"]], row


def check_raw_extents(path, rows):
    contents = path.read_bytes()
    raw = {}
    for row in rows:
        if row["raw"]:
            raw.setdefault(row["object"], []).append(row)
    with h5py.File(path, "r") as file:
        for name, dataset in datasets(file).items():
            ours = raw.pop(name, [])
            spans = {(row["offset"], row["length"]) for row in ours}
            if dataset.chunks:
                assert spans >= set(library_extents(dataset, MOST_CHUNKS_LISTED)), name
                check_chunks(dataset, ours, contents)
            else:
                assert spans == set(library_extents(dataset)), name
    assert not raw


def read_everything(file):
    for item in objects(file).values():
        for key in item.attrs:
            with contextlib.suppress(*H5PY_ERRORS):  # h5py lacks some types and filters
                item.attrs[key]
        if isinstance(item, h5py.Dataset) and not item.is_virtual and not item.external:
            with contextlib.suppress(*H5PY_ERRORS):
                if item.size and item.size <= MOST_ELEMENTS_READ:
                    item[()]


def check_reads_are_named(path, rows):
    with WatchedFile(path) as watched, h5py.File(watched, "r") as file:
        read_everything(file)
    starts = [row["offset"] for row in rows]
    for offset, _ in watched.reads:
        row = rows[bisect.bisect_right(starts, offset) - 1]
        assert offset < row["offset"] + row["length"] and row["structure"] != "free space", offset


def check_map(path):
    result = readscope_json("hdf5", "map", path)
    rows = result["rows"]
    assert result["complete"]
    ends = [0] + [row["offset"] + row["length"] for row in rows]
    assert all(end <= row["offset"] for end, row in zip(ends, rows)) and ends[-1] <= result["size"]
    check_raw_extents(path, rows)
    check_reads_are_named(path, rows)
    return result


def file_object_counts(path, dataset):
    """(reads, distinct reads, bytes) for each phase, as h5py makes them of a file object."""
    with WatchedFile(path) as watched, h5py.File(watched, "r") as file:
        counts = {"open": watched.take_counts()}
        file.visititems(lambda name, item: None)
        counts["list"] = watched.take_counts()
        if dataset:
            file[dataset][()]
        counts["read"] = watched.take_counts()
    return counts


def audit_counts(audit):
    return {row["name"]: (row["reads"], row["distinct_reads"], row["read_bytes"])
            for row in audit["rows"]}
