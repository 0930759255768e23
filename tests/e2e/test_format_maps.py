"""`readscope map` gives the extents that each format's own library does."""
import csv
import io
import os
import shutil
import struct
import tarfile
import zipfile
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import tifffile

from format_samples import (make_checkpoint, make_netcdf, make_tar, mapped, raw_rows, tar_extents,
                            tiff_extents, values, whole_map, witnessed, zip_extents)
from support import conda, readscope, readscope_json, reads, record, run, READSCOPE
from web_server import web_server


def column_chunks(result):
    """Joins the pages of each chunk, which must follow one another."""
    chunks = {}
    for row in result["rows"]:
        if row["raw"]:
            group, page = row["coordinates"]
            chunk = chunks.setdefault((row["object"], group),
                                      [row["offset"], 0, row["object"], group])
            assert chunk[0] + chunk[1] == row["offset"] and (page == 0) == (chunk[1] == 0)
            chunk[1] += row["length"]
    return sorted(chunks.values())


def test_parquet_columns_are_pyarrows():
    folder, files = witnessed("parquet")
    maps = {name: whole_map(folder / name, "parquet") for name in files}
    for name, expected in files.items():
        assert column_chunks(maps[name]) == expected["chunks"], name
        assert [row["length"] for row in maps[name]["rows"] if row["structure"] == "footer"] \
            == [expected["footer"]]
        assert maps[name]["unattributed_bytes"] == 0
    assert raw_rows(whole_map(folder / "_metadata", "parquet")) == []

    def objects(name, structure):
        return [row["object"] for row in maps[name]["rows"] if row["structure"] == structure]
    assert objects("pages", "dictionary page") == ["kind"] * 3
    assert objects("pages", "data page").count("fare") > 20
    assert objects("indexed", "data page") == objects("pages", "data page")
    assert objects("indexed", "offset index").count("fare") == 3
    assert objects("indexed", "column index").count("fare") == 3
    assert objects("bloom", "Bloom filter") == ["id"]


@pytest.mark.parametrize("name", ["safetensors", "gguf"])
def test_tensors_are_their_packages(name):
    folder, files = witnessed(name)
    for file, expected in files.items():
        result = whole_map(folder / file, name)
        assert raw_rows(result) == list(map(tuple, expected)) and result["unattributed_bytes"] == 0


def test_a_gguf_tensor_of_a_new_type_fills_its_room():
    def tensor(name, kind, offset):
        return struct.pack("<I", 1) + name + struct.pack("<IIIQ", 1, 8, kind, offset)
    header = b"GGUF" + struct.pack("<III", 1, 2, 0) + tensor(b"a", 200, 0) + tensor(b"b", 0, 64)
    Path("first version").write_bytes(header.ljust(96, b"\0") + bytes(96))
    result = mapped("first version")
    assert raw_rows(result) == [(96, 64, "a"), (160, 32, "b")]
    assert result["complete"] and "unknown type 200" in result["warnings"][0]


def test_zarr_chunks_hold_what_zarr_python_reads():
    folder, stores = witnessed("zarr")
    for store, expected in stores.items():
        result = whole_map(folder / store, "zarr")
        found = [[row["object"], row["coordinates"],
                  (folder / store / row["file"]).read_bytes()[row["offset"]:][:row["length"]].hex()]
                 for row in result["rows"] if row["raw"]]
        assert sorted(found) == sorted(expected) and result["unattributed_bytes"] == 0
        assert result["size"] == sum(path.stat().st_size for path in (folder / store).rglob("*")
                                     if path.is_file())
    shard = whole_map(folder / "v3/shards/last/c/1/0", "zarr")["rows"]
    assert [(row["structure"], row["length"]) for row in shard] \
        == [("inner chunk", 400)] * 6 + [("shard index", 100)]
    assert {row["object"] for row in mapped("0", cwd=folder / "v2/0/1/3")["rows"]} == {"0/1"}
    assert {row["object"] for row in mapped(f"{folder}/lone/")["rows"]} == {"/"}


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_arrays_are_numpys(version):
    nested = np.dtype([(("a 'title'", "x]"), ">f4", (2, 3)), ("y", [("z", "U3"), ("t", "M8[ns]")])],
                      align=True)
    arrays = [values(3, 5).T, np.zeros(4, nested), np.array(1j), np.array([b"abc"]),
              np.zeros((0, 2))]
    expected = []
    with open("arrays", "wb") as file:
        for number, array in enumerate(arrays):
            np.lib.format.write_array(file, array, version)
            name = f"array {number}" if number else "array"
            expected += [(file.tell() - array.nbytes, array.nbytes, name)] * (array.nbytes > 0)
    assert raw_rows(whole_map("arrays", "npy")) == expected


def test_a_pickle_is_never_run():
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("ran",)
    np.save("trap.npy", np.array([Trap()]))
    assert [row["structure"] for row in mapped("trap.npy")["rows"]] == ["header", "pickle"]
    assert not os.path.exists("ran")


class Unseekable(io.FileIO):
    def seek(self, *_):
        raise OSError


@pytest.mark.parametrize("kind", ["plain", "streamed", "zip64"])
def test_zip_members_are_zipfiles(kind, monkeypatch):
    if kind == "zip64":
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    with (Unseekable if kind == "streamed" else io.FileIO)("archive", "w") as file, \
            zipfile.ZipFile(file, "w") as archive:
        archive.comment = b"a comment " * 99
        for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA:
            archive.writestr(f"é/{method}", values(999).tobytes(), method)
        archive.writestr("folder/", b"")
        archive.writestr("old X", b"named in code page 437")
    Path("archive").write_bytes(Path("archive").read_bytes().replace(b"old X", b"old \x82"))
    result = whole_map("archive", "zip")
    assert raw_rows(result) == zip_extents("archive") and result["unattributed_bytes"] == 0


def test_npz_arrays_are_members():
    np.savez("a.npz", x=values(9), y=values(5))
    np.savez_compressed("b.npz", x=values(9))
    np.savez("none.npz")
    for path, structures in ("a.npz", ["array"] * 2), ("b.npz",
                                                       ["compressed array"]), ("none.npz", []):
        result = whole_map(path, "zip")
        assert raw_rows(result) == zip_extents(path)
        assert [row["structure"] for row in result["rows"] if row["raw"]] == structures


@pytest.mark.parametrize("dialect", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_tar_members_are_tarfiles(dialect):
    make_tar("shard", ["000.jpg", "000.cls", "é e\u0301", "._000.jpg", "long/" * 25 + "name"],
             format=dialect, pax_headers={"comment": "for all"})
    result = whole_map("shard", "tar")
    assert raw_rows(result) == tar_extents("shard") and result["unattributed_bytes"] == 0


@pytest.mark.parametrize("flags", [["--format=v7"], ["--format=gnu", "-S"], ["--format=pax", "-S"]])
def test_what_gnu_tar_writes(flags):
    os.mkdir("in")
    with h5py.File("first.h5", "w") as file:
        file["x"] = values(9)
    with open("in/holes", "wb") as file:
        for piece in range(6):
            file.seek(piece << 16)
            file.write(b"data")
    with open("in/void", "wb") as file:
        file.truncate(1 << 16)
    os.link("first.h5", "in/hard")
    os.symlink("holes", "in/soft")
    run("tar", *flags, "-cf", "archive", "first.h5", "in")
    result = whole_map("archive", "tar")
    assert raw_rows(result) == tar_extents("archive")
    assert {"in", "in/soft", "in/hard"} < {row["object"] for row in result["rows"]}


@pytest.mark.parametrize("options", [{}, {"bigtiff": True}, {"byteorder": ">"},
                                     {"bigtiff": True, "byteorder": ">"}])
def test_tiff_tiles_and_strips_are_tifffiles(options):
    with tifffile.TiffWriter("picture", **options) as file:
        file.write(values(70, 100), tile=(32, 48), compression="zlib", subifds=2)
        file.write(values(35, 50), tile=(16, 16), subfiletype=1)
        file.write(values(17, 25), subfiletype=1)
        file.write(values(3, 20, 9, dtype="u1"), photometric="rgb", planarconfig="separate",
                   rowsperstrip=8)
        file.write(values(400, 100), rowsperstrip=400)
        for _ in range(300):
            file.write(values(2, 2), metadata=None)
    result = whole_map("picture", "tiff")
    assert raw_rows(result) == tiff_extents("picture")

    def places(name):
        return [(row["structure"], *row["coordinates"]) for row in result["rows"]
                if row["raw"] and row["object"] == name]
    assert places("image 0") == [("tile", y, x) for y in (0, 32, 64) for x in (0, 48, 96)]
    assert places("image 0.1") == [("overview strip", 0, 0)]
    assert places("image 1") == [("strip", plane, y, 0) for plane in range(3) for y in (0, 8, 16)]
    with tifffile.TiffFile("picture") as file:
        starts = {row["offset"]: row["structure"] for row in result["rows"]}
        assert all(starts[page.offset] == "directory" for page in file.pages)
        assert starts[file.pages[0].tags["TileOffsets"].valueoffset] == "tile table"


def test_a_cloud_optimised_geotiff_with_sparse_tiles():
    picture = values(1100, 1100, dtype="u1")
    picture[:600, :600] = 0
    tifffile.imwrite("plain.tif", picture)
    run("gdal_translate", "-q", "-of", "COG", "-co", "SPARSE_OK=TRUE", "plain.tif", "cog")
    result = whole_map("cog", "tiff")
    assert raw_rows(result) == tiff_extents("cog") and result["unattributed_bytes"] == 0
    assert [row["structure"] for row in result["rows"] if row["raw"]] \
        == ["overview tile"] * 5 + ["tile"] * 8


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"])
@pytest.mark.parametrize("names", [(), ("alone",), ("wind", "flag", "é")])
def test_netcdf_variables_hold_what_netcdf_c_reads(kind, names):
    make_netcdf("cube", kind, names=names)
    contents, stored = Path("cube").read_bytes(), {}
    for offset, length, name in raw_rows(whole_map("cube", "netcdf")):
        stored[name] = stored.get(name, b"") + contents[offset:offset + length]
    with netCDF4.Dataset("cube") as file:
        assert stored == {name: np.array(variable[:], variable.dtype.newbyteorder(">")).tobytes()
                          for name, variable in file.variables.items()}
    width = 8 if kind.endswith("DATA") else 4
    Path("streamed").write_bytes(contents[:4] + b"\xff" * width + contents[4 + width:])
    assert mapped("streamed")["rows"] == mapped("cube")["rows"]


def test_hdf5_is_mapped_as_by_its_own_command():
    with h5py.File("blob", "w", userblock_size=1024) as file:
        file.create_dataset("x", data=values(99), chunks=(10,))
    assert whole_map("blob", "hdf5") == readscope_json("hdf5", "map", "blob")


def test_a_folder_of_several_formats():
    os.makedirs("all/below")
    np.save("all/a.npy", values(9))
    make_tar("real")
    os.symlink("../../real", "all/below/linked")
    os.symlink("..", "all/below/loop")
    os.mkfifo("all/pipe")
    Path("all/README").write_text("PARENTS, CDF and GGUF are only words")
    table = list(csv.DictReader(io.StringIO(readscope("map", "all", "--format", "csv").stdout)))
    assert [(int(row["offset"]), int(row["length"]), row["object"]) for row in table
            if row["raw"] == "true" and row["file"] == "below/linked"] == tar_extents("real")
    assert mapped("all")["format"] == "mixed"
    assert "in 2 files" in (text := readscope("map", "all").stdout) and "Left out: 1 file" in text


@pytest.mark.parametrize("contents, cause", [
    (b"", "is empty"), (b"PARENT", "no known format"), (b"GGUF is a format", "no known format"),
    pytest.param(bytes(4096), "no known format", id="zeros"), (b"\x1f\x8b\x08", "gzip"),
    (b"version https://git-lfs.github.com/spec/v1", "LFS pointer")])
def test_other_files_are_refused_whatever_their_names(contents, cause):
    Path("model.safetensors").write_bytes(contents)
    said = readscope("map", "model.safetensors", status=2).stderr
    assert "model.safetensors: " in said and cause in said


def test_a_sparse_model_is_mapped_from_its_header():
    size = 10 << 30
    header = b'{"big": {"dtype": "U8", "shape": [%d], "data_offsets": [0, %d]}}' % (size, size)
    with open("model", "wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        file.truncate(file.tell() + size)
    assert raw_rows(mapped("model")) == [(8 + len(header), size, "big")]
    trace = record(READSCOPE, "map", "model")
    assert max(offset + length for offset, length in reads(trace, Path("model").resolve())) <= 512


def test_a_url_gives_the_same_rows_in_few_requests():
    for job, name in [("parquet", "indexed"), ("safetensors", "blob"), ("gguf", "little")]:
        shutil.copy(witnessed(job)[0] / name, job)
    np.savez("zip.npz", *[values(20_000, seed=seed) for seed in range(60)])
    tifffile.imwrite("tiff", values(2, 999, 999), tile=(64, 64))
    make_netcdf("netcdf", records=9999)
    make_tar("tar", size=1 << 20)
    for name in "parquet", "safetensors", "gguf", "zip.npz", "tiff", "netcdf", "tar":
        with web_server(".") as server:
            remote = mapped(f"{server.url}/{name}?token=SECRET")
        assert remote == mapped(name) | {"path": f"{server.url}/{name}"}
        assert server.requests <= 10, name
        assert sum(line.length for line in server.log) < 100_000 + os.path.getsize(name) / 10, name


def test_a_shard_at_a_url_is_known_by_its_neighbours():
    folder = witnessed("zarr")[0]
    with web_server(folder) as server:
        assert mapped(f"{server.url}/v3/shards/last/c/1/1")["rows"] \
            == mapped(folder / "v3/shards/last/c/1/1")["rows"]


def test_a_failed_request_is_not_taken_for_damage():
    make_tar("tar", size=1 << 20)
    with web_server(".") as server:
        done = readscope("map", f"{server.url}/changing/tar", status=2)
    assert "changed" in done.stderr and "damaged" not in done.stderr and done.stdout == ""


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_checkpoints_storages_name_their_tensors(protocol):
    make_checkpoint("blob", protocol)
    assert {row["object"]: row["referrers"] for row in whole_map("blob", "zip")["rows"]
            if row["structure"] == "storage"} \
        == {"net/data/0": ["model.embed.weight", "model.head.weight"], "net/data/1": ["state.7.1"]}
    assert not os.path.exists("ran")


@pytest.mark.slow
def test_a_pytorch_checkpoint():
    run(conda("slow-torch") / "bin/python", "-c",
        "import torch; torch.save({'net': torch.nn.Linear(300, 7).state_dict()}, 'blob')")
    result = whole_map("blob", "zip")
    assert raw_rows(result) == zip_extents("blob") and result["unattributed_bytes"] == 0
    assert [(row["object"], row["length"], row["referrers"]) for row in result["rows"]
            if row["structure"] == "storage"] \
        == [("blob/data/0", 8400, ["net.weight"]), ("blob/data/1", 28, ["net.bias"])]
