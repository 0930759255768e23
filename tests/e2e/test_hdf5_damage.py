"""Files that are cut, cyclic, corrupt, or not HDF5 at all."""
import gzip
import json
import os
import random
import re
import struct

import h5py
import pytest

import hdf5_samples
from hdf5_samples import grid
from hdf5_witness import blocks
from support import readscope


def map_damaged(path, *flags):
    """Return the blocks that could be mapped, and what was said."""
    done = readscope("hdf5", "map", path, "--format", "json", *flags, status=2, timeout=20)
    result = json.loads(done.stdout)
    assert not result["complete"] and str(path) in done.stderr
    assert all(row["offset"] + row["length"] <= result["size"] for row in result["rows"])
    return result["rows"], done.stderr


def patch(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def first(rows, structure, name=None):
    return next(row for row in rows
                if row["structure"].startswith(structure) and name in (None, row["object"]))


@pytest.mark.parametrize("name", ["assorted", "latest"])
def test_a_cut_file_gives_only_blocks_that_the_whole_one_has(name, tmp_path):
    path = hdf5_samples.write(name, tmp_path)
    whole = {(row["offset"], row["structure"]) for row in blocks(path)}
    size = path.stat().st_size
    for length in size - 1, size // 2, 3000, 100, 20:
        os.truncate(path, length)
        rows, message = map_damaged(path)
        assert f"offset {length}" in message
        assert {(row["offset"], row["structure"]) for row in rows} <= whole
        assert len(rows) > 10 or length < size // 2


def test_a_tree_that_contains_itself(tmp_path):
    path = hdf5_samples.write("assorted", tmp_path)
    contents = path.read_bytes()
    root = next(row["offset"] for row in blocks(path) if row["object"] == "/growing"
                and contents[row["offset"]:].startswith(b"TREE\1\1"))
    patch(path, root + 48, struct.pack("<Q", root))
    rows, message = map_damaged(path)
    assert re.search(f"chunk index .* of /growing at offset {root} .* cycle", message)
    assert first(rows, "chunk", "/growing") and first(rows, "contiguous", "/words")


def test_a_header_that_continues_itself(tmp_path):
    path = hdf5_samples.write("assorted", tmp_path)
    rows = blocks(path)
    block = first(rows, "object header continuation", "/")
    patch(path, block["offset"], struct.pack("<HHIQQ", 0x10, 16, 0, block["offset"], 24))
    patch(path, block["offset"] + 24, struct.pack("<HHI", 0, block["length"] - 32, 0))
    assert re.search(f"offset {block['offset']} .* cycle", map_damaged(path)[1])


def test_a_wrong_checksum_is_not_followed_unless_asked(tmp_path):
    path = hdf5_samples.write("latest", tmp_path)
    whole = blocks(path)
    header = first(whole, "object header", "/both")
    patch(path, header["offset"] + header["length"] - 4, b"XXXX")
    rows, message = map_damaged(path)
    assert f"object header of /both at offset {header['offset']} is corrupt" in message
    assert rows == [row for row in whole if row["object"] != "/both"]
    assert blocks(path, "--ignore-checksums") == whole
    assert "could be mapped" in readscope("hdf5", "extents", path, "both", status=2).stderr
    assert "damaged" in readscope("hdf5", "audit", path, status=2).stderr


def test_of_two_blocks_in_one_place_one_is_left_out(tmp_path):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        file["a"], file["b"] = grid(100), grid(100)
        a, b = file["a"].id.get_offset(), file["b"].id.get_offset()
    path.write_bytes(path.read_bytes().replace(struct.pack("<QQ", b, 400),
                                               struct.pack("<QQ", a + 8, 400)))
    rows, message = map_damaged(path)
    assert f"/b at offset {a + 8} is left out: it overlaps the contiguous data of /a" in message
    assert [row["object"] for row in rows if row["raw"]] == ["/a"]


def test_endless_implicit_chunks_stop_at_the_end_of_the_file(tmp_path):
    path = hdf5_samples.write("chunk_indexes", tmp_path)
    header = first(blocks(path), "object header", "/implicit")
    shape = path.read_bytes().index(struct.pack("<QQ", 10, 10), header["offset"])
    patch(path, shape, struct.pack("<QQQQ", *[1 << 31] * 4))
    assert "/implicit" in map_damaged(path, "--ignore-checksums")[1]


@pytest.mark.parametrize("name", ["heap_users", "shared_in_trees", "chunk_indexes"])
def test_random_damage_never_crashes_or_overlaps(name, tmp_path):
    path = hdf5_samples.write(name, tmp_path)
    contents, chance = path.read_bytes(), random.Random(name)
    metadata = [row for row in blocks(path) if not row["raw"]]
    for _ in range(15):
        path.write_bytes(contents)
        for row in chance.sample(metadata, 4):
            offset = row["offset"] + chance.randrange(8, 64) % row["length"]
            patch(path, offset, chance.randbytes(2))
        done = readscope("hdf5", "map", path, "--ignore-checksums", "--format", "json", status=None)
        assert done.returncode == 0 or (done.returncode == 2 and "offset" in done.stderr)
        rows = json.loads(done.stdout)["rows"]
        assert all(a["offset"] + a["length"] <= b["offset"] for a, b in zip(rows, rows[1:]))


@pytest.mark.parametrize("command", [["map"], ["extents"], ["audit"]])
def test_what_is_not_hdf5_is_told_so(command, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("hello\n" * 1000)
    (tmp_path / "classic").write_bytes(b"CDF\1" + bytes(100))
    (tmp_path / "zipped").write_bytes(gzip.compress(b"\x89HDF\r\n\x1a\n"))
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe")
    dataset = ["x"] if command == ["extents"] else []
    for name, reason in [("empty", "empty"), ("text", "signature"), ("classic", "classic netCDF"),
                         ("zipped", "gzip"), ("folder", "directory"), ("pipe", "pipe")]:
        if [name, *command] == ["folder", "audit"]:
            continue  # it is an archive
        done = readscope("hdf5", *command, name, *dataset, status=2)
        assert re.search(f"{name}: not an HDF5 file: .*{reason}", done.stderr) and not done.stdout
    done = readscope("hdf5", *command, "absent", *dataset, status=2)
    assert "absent: No such file" in done.stderr
