"""Each limit on an HDF5 or Spyre file holds for every command that reads one, and is named."""
import os
import struct
from pathlib import Path

import h5py
import pytest

from hdf5_witness import blocks
from streams_support import DEVICE, PWR, spyre_file
from support import readscope, record, report
from test_hdf5_damage import first, patch


def deep_type():
    kind = h5py.h5t.STD_I8LE
    for _ in range(128):
        kind = h5py.h5t.array_create(kind, (1,))
    with h5py.File("a.h5", "w") as file:
        h5py.h5d.create(file.id, b"x", kind, h5py.h5s.create_simple((1,)))


def lookup3(data):
    def turned(word, bits):
        return (word << bits | word >> 32 - bits) & 0xffffffff

    state = [0xdeadbeef + len(data)] * 3
    for start in range(0, len(data), 12):
        words = struct.unpack("<3I", data[start:start + 12].ljust(12, b"\0"))
        state = [(a + b) & 0xffffffff for a, b in zip(state, words)]
        for i, bits in enumerate([4, 6, 8, 16, 19, 4] if start + 12 < len(data) else []):
            state[i % 3] = (state[i % 3] - state[i % 3 - 1]) & 0xffffffff
            state[i % 3] ^= turned(state[i % 3 - 1], bits)
            state[i % 3 - 1] = (state[i % 3 - 1] + state[i % 3 - 2]) & 0xffffffff
    for i, bits in enumerate([14, 11, 25, 16, 4, 14, 24]):
        source = state[i % 3 - 2]
        state[i % 3 - 1] = ((state[i % 3 - 1] ^ source) - turned(source, bits)) & 0xffffffff
    return struct.pack("<I", state[2])


def deep_tree():
    with h5py.File("a.h5", "w", libver="v110") as file:
        file.create_dataset("x", data=[[1, 2]], chunks=(1, 1), maxshape=(None, None))
    contents = Path("a.h5").read_bytes()
    start = contents.index(b"BTHD")
    header = contents[start:start + 12] + struct.pack("<H", 65) + contents[start + 14:start + 34]
    patch("a.h5", start, header + lookup3(header))


def large_structure():
    with h5py.File("a.h5", "w") as file:
        file["x"] = [1]
    patch("a.h5", first(blocks("a.h5"), "local heap")["offset"] + 8, struct.pack("<Q", 257 << 20))
    os.truncate("a.h5", 258 << 20)


@pytest.mark.parametrize("write, limit", [(deep_type, "limit of 128"), (deep_tree, "limit of 64"),
                                          (large_structure, "limit is 256 MiB")])
def test_a_limit_on_an_hdf5_file(write, limit):
    write()
    trace = record("head", "-c", "3000", "a.h5")
    for command, status in [(["hdf5", "map", "a.h5"], 2), (["hdf5", "extents", "a.h5", "x"], 2),
                            (["hdf5", "audit", "a.h5"], 2), (["simulate", trace], 0),
                            (["check", trace, "--baseline", "b.json", "--update"], 2),
                            (["hdf5", "save-maps", trace], 0)]:
        said = readscope(*command, status=status).stderr
        assert limit in said and "a.h5" in said, command
    os.remove("a.h5")
    result = report(trace, "--by", "object")
    assert not result["complete"] and limit in result["warnings"][0]


@pytest.mark.parametrize("command", ["extents", "audit"])
def test_limits_on_a_datasets_path(command):
    long_path = "/".join(["g" * 1000] * 5) + "/x"
    with h5py.File("a.h5", "w") as file:
        file["0"] = file[long_path] = [1]
        for number in range(257):
            file[str(number + 1)] = h5py.SoftLink(f"/{number}")
    assert readscope("hdf5", "extents", "a.h5", "256").stdout
    assert "limit of 256" in readscope("hdf5", command, "a.h5", "257", status=2).stderr
    assert "limit of 4,096" in readscope("hdf5", command, "a.h5", long_path, status=2).stderr


def test_the_limit_on_a_metric_file():
    Path("metrics").write_bytes(spyre_file((DEVICE, {PWR: [423]})))
    os.truncate("metrics", (16 << 20) + 8)
    sampled = readscope("record", "-o", "sampled", "--spyre", "metrics", "--", "true")
    trace = record("head", "-c", "64", "metrics")
    for done in [sampled, readscope("spyre", "metrics", status=2), readscope("simulate", trace),
                 readscope("report", trace, "--by", "structure"),
                 readscope("check", trace, "--baseline", "b.json", "--update", status=2)]:
        assert "metrics: " in done.stderr and "limit of 16 MiB" in done.stderr


def test_the_limit_on_ranks_is_named_once():
    Path("metrics.a").write_bytes(spyre_file((DEVICE, {PWR: [423]})))
    world = {**os.environ, "AIU_WORLD_SIZE": "4097", "AIU_WORLD_RANK_0": "a"}
    assert readscope("spyre", "metrics.%BUSID", env=world).stderr.count("limit of 4,096") == 1


def test_values_that_cannot_be_searched_for_heaps_do_not_stop_a_gate():
    with h5py.File("a.h5", "w") as file:
        dataset = file.create_dataset("x", (2,), h5py.string_dtype(), chunks=(2,),
                                      compression=32123, allow_unknown_filter=True)
        dataset.id.write_direct_chunk((0,), b"opaque")
    trace = record("cksum", "a.h5", flags=["--maps"])
    said = readscope("check", trace, "--baseline", "b.json", "--update").stderr
    assert "heaps may lack referrers. The limits are 256 MiB" in said
