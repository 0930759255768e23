"""`hdf5 verify` finds any one change, minds no layout, and admits what it could not compare."""
import os
import shutil
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

from hdf5_samples import TEXT, grid
from repack_samples import ABSENT_FILTER, addresses_in_sequences, coded, ragged, write
from support import readscope, readscope_json, run

ROW = np.dtype([("n", "i4"), ("inner", [("to", h5py.ref_dtype)]), ("text", TEXT)])


def make(path, change="", padding=0):
    """One file, but for the change. Padding moves every address."""
    def pick(name, usual, changed):
        return changed if change == name else usual

    def altered(name, values):
        values.flat[-2] += change == name
        return values

    with h5py.File(path, "w", userblock_size=pick("user block size", 512, 1024)) as file:
        file["padding"] = grid(padding + 1)
        twins = [file.create_dataset(name, data=grid(9)) for name in ("twin", "other twin")]
        del file["padding"]
        file["plain"] = altered("contiguous value", grid(30, 40))
        file.create_dataset("zipped", data=altered("chunk value", grid(30, 40)), chunks=(7, 9),
                            compression="gzip", maxshape=pick("limit", (None, 40), (99, 40)))
        file.create_dataset("lzf", data=altered("lzf value", grid(500)), compression="lzf")
        coded(file, "coded", [b"1" * 40, b"2" * 100, pick("stored chunk", b"345", b"346"),
                              *pick("extra stored chunk", [], [b"4"])])
        sparse = file.create_dataset("sparse", (10 ** 9,), "f4", chunks=(10,),
                                     fillvalue=pick("fill value", -1, -2))
        sparse[pick("sparse value", 5, 10 ** 8)] = 1
        file["real"] = [np.nan, pick("sign of zero", 0.0, -0.0)]
        file["shaped"] = grid(*pick("shape", (2, 3), (3, 2)))
        file["typed"] = grid(4).astype(pick("type", pick("byte order", "<i4", ">i4"), "u4"))
        file["kind"] = h5py.enum_dtype({"sea": 0, pick("enum name", "land", "sand"): 1}, "u1")
        file.create_dataset("mask", data=[0, 1],
                            dtype=pick("commitment", file["kind"], file["kind"].dtype))
        file["words"] = np.array(["a", pick("string", "b" * 99, "b" * 98 + "c")], TEXT)
        file.create_dataset("ascii", data=["a"],
                            dtype=h5py.string_dtype(pick("encoding", "ascii", "utf-8")))
        file.create_dataset("ragged", (2,), h5py.vlen_dtype("i2"))[:] = ragged(
            pick("sequence", [[1], [2, 3]], [[1, 2], [3]]), "i2")

        file["table"] = np.array([(1, (twins[change == "nested reference"].ref,), "x")], ROW)
        file.attrs["to"] = pick("null reference", twins[change == "reference"].ref,
                                h5py.Reference())
        file.attrs["part"] = twins[change == "region's dataset"].regionref[pick("region", 2, 3):5]
        addresses_in_sequences(file, "lists", [["twin", twins[change == "listed reference"].name]])
        for twin in twins:
            twin.make_scale("scale")
        file["words"].dims[0].attach_scale(twins[change == "scale"])

        group = file.create_group("group", track_order=True)
        for name in pick("link order", "ab", "ba"):
            group.create_group(name)
        for name in pick("attribute order", "ab", "ba"):
            group.attrs[name] = 1
        file["plain"].attrs["units"] = pick("attribute", "metres", "metres ")
        file["plain"].attrs["range"] = altered("attribute value", grid(3))
        file["plain"].attrs[pick("attribute name", "name", "Name")] = 1
        file["plain"].attrs["nothing"] = pick("null attribute", h5py.Empty("i8"), 0)
        file["soft"] = h5py.SoftLink(pick("soft link", "/twin", "/other twin"))
        file["away"] = h5py.ExternalLink(pick("external link", "a.h5", "b.h5"), "/x")
        file["zhard"] = pick("link kind", twins[change == "hard link"], h5py.SoftLink("/twin"))
        file["zsplit"] = pick("copy for a link", file["real"], file["real"][:])
        file["thing"] = pick("object kind", 1, np.dtype("i8"))
        if change == "extra link":
            file["group/a/more"] = 1
        layout = h5py.VirtualLayout((4,), "i4")
        layout[:] = h5py.VirtualSource(".", twins[change == "virtual source"].name, (9,))[
            pick("virtual selection", slice(4), slice(1, 5))]
        file.create_virtual_dataset("virtual", layout)
        file.id.set_comment(b"plain", pick("comment", b"a", b"b"))
    with open(path, "r+b") as raw:
        raw.write(pick("user block", b"header", b"heaDer"))
    return path


def verify(first="a.h5", second="b.h5", *flags, status):
    return readscope_json("hdf5", "verify", first, second, *flags, status=status)


def said(remarks):
    return "\n".join(f"{remark['object']}: {remark['detail']}" for remark in remarks)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make(tmp_path_factory.mktemp("verify") / "a.h5")


CHANGES = {
    "contiguous value": "/plain: the value differs at [29, 38]: 1198 in the first file and 1199 in",
    "chunk value": "/zipped: the value differs at [29, 38]",
    "lzf value": "/lzf: the value differs at [498]",
    "stored chunk": "/coded: the stored chunk differs at [200]; filter 40123",
    "extra stored chunk": "/coded: the stored chunk differs at [300]",
    "sparse value": "/sparse: 2 values differ, one of them at [5]",
    "fill value": "/sparse: the fill value differs: -1 in the first file and -2 in the second",
    "sign of zero": "/real: the value differs at [1]: 0 in the first file and -0 in the second",
    "shape": "/shaped: its shape is 2x3 in the first file and 3x2 in the second",
    "limit": "/zipped: it can grow to unlimitedx40 in the first file and 99x40",
    "type": "/typed: its type is 4-byte integer in the first file and 4-byte unsigned integer",
    "byte order": "4-byte big-endian integer",
    "enum name": "/kind: its type, 1-byte enum, differs",
    "commitment": "/mask: its type is committed as /kind in the first file and not committed",
    "string": "/words: the value differs at [1]",
    "encoding": "/ascii: its type is variable-length ASCII string",
    "sequence": "/ragged: 2 values differ",
    "reference": "/, attribute to: the value differs: a reference points to /twin in the first "
                 "file and /other twin in the second",
    "null reference": "and nothing in the second",
    "nested reference": "/table: the value differs at [0]: a reference points to /twin",
    "listed reference": "/lists: the value differs at [0]: a reference points to /twin",
    "region": "a region of /twin in the first file and another in the second",
    "region's dataset": "and a region of /other twin",
    "scale": "/words, attribute DIMENSION_LIST: the value differs",
    "link order": "/group: its links were created in another order",
    "attribute order": "/group: its attributes were created in another order",
    "attribute": '/plain, attribute units: the value differs: "metres" in the first file and '
                 '"metres " in the second',
    "attribute value": "/plain, attribute range: the value differs at [1]",
    "attribute name": "/plain: only the second file has the attribute Name",
    "null attribute": "its shape is null in the first file and scalar in the second",
    "soft link": "/soft: it is a soft link to /twin in the first file and a soft link to /other",
    "external link": "/away: it is an external link to /x in a.h5",
    "hard link": "/zhard: it is a hard link to /twin in the first file and a hard link to /other",
    "link kind": "/zhard: it is a hard link to /twin in the first file and a soft link",
    "copy for a link": "/zsplit: it is a hard link to /real in the first file and a hard link",
    "object kind": "/thing: it is a dataset in the first file and a type in the second",
    "extra link": "/group/a: only the second file has the link more",
    "virtual source": "/virtual: mapping 0 is from /twin in .",
    "virtual selection": "/virtual: mapping 0, from /twin in ., selects other values",
    "comment": "/plain: its comment differs",
    "user block": "user block: it differs from byte 3",
    "user block size": "user block: it has 512 B in the first file and 1.00 KiB in the second",
}


@pytest.mark.parametrize("change", CHANGES)
def test_one_change_is_found_and_named(change, original):
    result = verify(original, make("b.h5", change, padding=999), status=1)
    assert CHANGES[change] in said(result["differences"]) and result["result"] == "different"
    assert len(result["differences"]) <= 3 and not result["not_compared"]
    verify("b.h5", original, status=1)


def test_addresses_do_not_count(original):
    assert verify(original, make("b.h5", padding=999), status=0)["result"] == "same"
    assert "are the same, in 23 objects" in readscope("hdf5", "verify", original, original).stdout


STORAGES = [{}, {"chunks": (7, 9)}, {"chunks": (7, 9), "compression": 1},
            {"chunks": (7, 9), "compression": 9}, {"chunks": (30, 2), "compression": "lzf"}]


@pytest.mark.parametrize("storage", STORAGES, ids=str)
def test_storage_does_not_count_but_any_value_in_it_does(storage):
    values = grid(30, 40)
    values[:14] = 5
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", (30, 40), "i4", fillvalue=5, **STORAGES[2])[14:] = values[14:]
    for place in None, (0, 0), (29, 39):
        with h5py.File("b.h5", "w", libver="latest") as file:
            dataset = file.create_dataset("x", data=values, fillvalue=5, **storage)
            if place:
                dataset[place] = -1
        result = verify(status=int(bool(place)))
        assert verify("b.h5", "a.h5", status=int(bool(place)))["result"] == result["result"]
        assert ("filter 1 (deflate) in the first" in str(result["warnings"])) == (
            storage.get("compression") not in (1, 9))


def test_equal_bytes_under_another_filter_mask_are_not_the_same():
    payload = zlib.compress(bytes(range(64)), 0)[:75].ljust(75, b"\0")
    for name, mask in ("a.h5", 0), ("b.h5", 1):
        with h5py.File(name, "w") as file:
            dataset = file.create_dataset("x", (64,), "u1", chunks=(64,), compression=1)
            dataset.id.write_direct_chunk((0,), payload, filter_mask=mask)
    verify(status=1)


def test_what_cannot_be_compared_is_never_the_same():
    for name, chunk in ("a.h5", 2), ("b.h5", 4):
        with h5py.File(name, "w") as file:
            absent = {"compression": ABSENT_FILTER, "allow_unknown_filter": True}
            file.create_dataset("x", (4,), "u1", chunks=(chunk,), **absent).id.write_direct_chunk(
                (0,), b"ab")
            file.create_dataset("words", (2,), TEXT, chunks=(2,), **absent).id.write_direct_chunk(
                (0,), b"ab")
            file.create_dataset("outside", (4,), "u1", external=[("absent.bin", 0, 4)])
            file["gone"] = 1
            file.attrs["stale"] = file["gone"].ref
            del file["gone"]
    result = verify(status=2)
    assert result["result"] == "not compared" and not result["differences"]
    assert [remark["object"] for remark in result["not_compared"]] == [
        "/, attribute stale", "/outside", "/words", "/x"]
    done = readscope("hdf5", "verify", "a.h5", "b.h5", status=2)
    assert "/x: not compared: in a.h5, its values need filter 40123" in done.stdout
    assert "could not be compared" in done.stderr
    with h5py.File("b.h5", "r+") as file:
        file.attrs["more"] = 1
    rows = readscope("hdf5", "verify", "a.h5", "b.h5", "--format", "csv", status=1).stdout
    assert rows.count(",not compared\n") == 4 and rows.count(",different\n") == 1


def test_a_chunk_that_does_not_decode_is_not_the_same():
    for name, payload in ("a.h5", zlib.compress(bytes(64))), ("b.h5", b"damaged"):
        with h5py.File(name, "w") as file:
            dataset = file.create_dataset("x", (64,), "u1", chunks=(64,), compression=1)
            dataset.id.write_direct_chunk((0,), payload)
    assert "does not decode in b.h5" in said(verify(status=1)["differences"])
    with h5py.File("a.h5", "w") as file:
        file["x"] = np.zeros(64, "u1")
    assert "in b.h5, libhdf5" in said(verify(status=2)["not_compared"])


def test_a_file_that_cannot_be_read_is_named(original):
    Path("cut.h5").write_bytes(original.read_bytes()[:9000])
    Path("empty.h5").touch()
    for name in "cut.h5", "empty.h5", "absent.h5":
        assert f"{name}: " in readscope("hdf5", "verify", original, name, status=2).stderr
        assert f"{name}: " in readscope("hdf5", "verify", name, name, status=2).stderr


def test_virtual_datasets_are_followed_to_the_files_beside_each(tmp_path):
    os.mkdir("a")
    write("virtual", tmp_path / "a")
    shutil.copytree("a", "b")
    pair = "a/virtual.h5", "b/virtual.h5"
    verify(*pair, status=0)
    with h5py.File("b/virtual.h5.2", "r+") as file:
        file["x"][1] = 99
    found = said(verify(*pair, status=1)["differences"])
    assert "/rows: the value differs at [2, 1]" in found and "/series: the value differs" in found
    os.unlink("b/virtual.h5.0")
    assert len(verify(*pair, status=2)["not_compared"]) == 2


def test_it_finds_the_references_that_h5repack_breaks():
    with h5py.File("a.h5", "w") as file:
        file["z"], file["x"] = grid(999), grid(9)
        file["table"] = np.array([(1, (file["z"].ref,), "x")], ROW)
    run("h5repack", "a.h5", "b.h5")
    assert "/table" in readscope("hdf5", "verify", "a.h5", "b.h5", status=None).stdout
