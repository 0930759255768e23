"""`hdf5 map` and `hdf5 extents` on sound files, with libhdf5 as the witness."""
import csv
import ctypes
import io
import re

import h5py
import netCDF4
import numpy as np
import pytest

import hdf5_samples
from hdf5_samples import SAMPLES, TEXT, grid
from hdf5_witness import blocks, check_map, datasets, extents, library_extents
from support import SHARED, readscope, readscope_json, reads, record, run, READSCOPE

PUBLIC_FILES = sorted(path.name for path in SHARED.glob("data/hdf5/*.*") if path.suffix != ".tsv")


@pytest.mark.parametrize("name", SAMPLES)
def test_generated_file(name, tmp_path):
    path = hdf5_samples.write(name, tmp_path)
    result = check_map(path)
    assert result["warnings"] == []
    assert set(SAMPLES[name][1]) <= {row["structure"] for row in result["rows"]}


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_public_file(name, shared):
    path = shared / "data" / "hdf5" / name
    result = check_map(path)
    unaccounted = re.search(r"Unaccounted space: (\d+)", run("h5stat", "-S", path).stdout)
    if unaccounted:  # h5stat gives no figure where it counts more than the file has
        assert result["unattributed_bytes"] <= int(unaccounted[1])


def test_netcdf4_file(tmp_path):
    path = tmp_path / "cube.nc"
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time"), file.createDimension("x", 50)
        file.createVariable("t", "f4", ("time", "x"), zlib=True)[:9] = grid(9, 50)
    assert sum(row["raw"] and row["object"] == "/t" for row in check_map(path)["rows"]) == 9


def test_a_file_that_tracks_its_free_space_has_no_unattributed_byte(tmp_path):
    path = hdf5_samples.write("persistent_free_space", tmp_path)
    assert readscope_json("hdf5", "map", path)["unattributed_bytes"] == 0


def test_global_heaps_name_who_refers_to_them(tmp_path):
    path = hdf5_samples.write("heap_users", tmp_path)
    contents = path.read_bytes()
    heaps = [row for row in blocks(path) if row["structure"] == "global heap"]
    users = {b"a": "/zipped", b"b": "/lzf", b"c": "/compact", b"d": "/records", b"e": "/records",
             b"f": "/records", b"g": "/", b"h": "/default"}
    for letter, user in users.items():
        holding = [heap for heap in heaps
                   if letter * 90 in contents[heap["offset"]:][:heap["length"]]]
        assert any(user in heap["referrers"] for heap in holding), user
    assert {name for heap in heaps for name in heap["referrers"]} == \
        {*users.values(), "/filled", "/ragged"}


def test_a_heap_with_several_users_belongs_to_their_group():
    with h5py.File("a.h5", "w") as file:
        for name in "beam/x", "beam/xy":
            file.create_group(name).attrs["unit"] = "metre"
    [heap] = [row for row in blocks("a.h5") if row["structure"] == "global heap"]
    assert (heap["object"], heap["referrers"]) == ("/beam", ["/beam/x", "/beam/xy"])


def test_heaps_past_the_scan_limit_are_found_without_referrers():
    with h5py.File("a.h5", "w") as file:
        file["words"] = np.array(["word" * 50] * 2000, dtype=TEXT)
    done = readscope("hdf5", "map", "a.h5", "--scan-limit", "0")
    assert "not all of /words was searched" in done.stderr
    every, limited = blocks("a.h5"), blocks("a.h5", "--scan-limit", "0")
    assert [row["offset"] for row in limited] == [row["offset"] for row in every]
    assert not any("referrers" in row for row in limited)


def test_a_committed_type_with_no_link_goes_by_its_offset(tmp_path):
    rows = blocks(hdf5_samples.write("heap_users", tmp_path))
    [row] = [row for row in rows if row["object"].startswith("#")]
    assert (row["object"], row["structure"]) == (f"#{row['offset']}", "object header")


def test_unknown_bytes_are_unattributed(tmp_path):
    path = hdf5_samples.write("persistent_free_space", tmp_path)
    size = path.stat().st_size
    path.write_bytes(path.read_bytes() + b"GCOL\1\0\0\0" + bytes(5000))
    assert blocks(path, "--gaps")[-1] == {"offset": size, "length": 5008, "raw": False,
                                          "structure": "unattributed", "object": ""}


def test_a_user_block_put_in_front_later_moves_every_offset(tmp_path):
    path = hdf5_samples.write("assorted", tmp_path)
    before = extents(path, "fixed")
    path.write_bytes(bytes(1024) + path.read_bytes())
    assert extents(path, "fixed") == [(offset + 1024, size) for offset, size in before]


def test_extents_come_in_the_order_of_the_index(tmp_path):
    path = hdf5_samples.write("chunk_indexes", tmp_path)
    with h5py.File(path, "r") as file:
        for name, dataset in datasets(file).items():
            assert extents(path, name) == library_extents(dataset), name


def test_extents_follow_links_and_explain_what_has_none(tmp_path):
    path = hdf5_samples.write("data_elsewhere", tmp_path)
    [extent] = extents(path, "/source")
    for name in "source", "group/hard", "//group/./soft/", "group/relative", "group/loop/source":
        assert extents(path, name) == [extent]
    for name, reason in [("compact", "compact"), ("virtual", "virtual"), ("external", "external"),
                         ("unwritten", "no stored data")]:
        done = readscope("hdf5", "extents", path, name)
        assert done.stdout == "" and reason in done.stderr
    for name, reason in [("group", "is a group"), ("group/away", "other.h5"),
                         ("group/circle", "no dataset"), ("scalr", "did you mean '/scalar'")]:
        assert reason in readscope("hdf5", "extents", path, name, status=2).stderr


def test_text_sums_up_and_csv_lists(tmp_path):
    path = hdf5_samples.write("paged", tmp_path)
    text = readscope("hdf5", "map", path, "--top", "3").stdout
    assert "pages of 4.00 KiB" in text and "By structure" in text and len(text.splitlines()) < 35
    assert re.search(r"^/both .* 150 ", text, re.M)
    listed = csv.DictReader(io.StringIO(readscope("hdf5", "map", path, "--format", "csv").stdout))
    assert [(int(row["offset"]), row["structure"]) for row in listed] == \
        [(row["offset"], row["structure"]) for row in blocks(path)]


def test_names_stay_text():
    with h5py.File("a.h5", "w") as file:
        file['\x1b[31m"|,\n'] = grid(3)
        file[b"caf\xe9"] = grid(3)
    assert {row["object"] for row in blocks("a.h5") if row["raw"]} == \
        {'/\x1b[31m"|,\n', "/caf\\xe9"}
    assert "\x1b" not in readscope("hdf5", "map", "a.h5", "--blocks").stdout


def test_groups_nest_deeper_than_a_stack_could():
    with h5py.File("a.h5", "w", libver="latest") as file:
        group = h5py.h5g.create(file.id, b"top")
        for _ in range(3000):
            group = h5py.h5g.create(group, b"a long name " * 10)
    assert sum(row["structure"] == "object header" for row in blocks("a.h5")) == 3002


def test_walking_reads_no_raw_data(tmp_path):
    path = tmp_path / "huge.h5"
    with h5py.File(path, "w") as file:
        properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        properties.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
        h5py.h5d.create(file.id, b"data", h5py.h5t.STD_U8LE, h5py.h5s.create_simple((10 ** 11,)),
                        properties)
        file.create_dataset("after", data=grid(100), chunks=(10,))
    assert extents(path, "data")[0][1] == 10 ** 11 < extents(path, "after")[0][0]
    assert sum(length for _, length in reads(record(READSCOPE, "hdf5", "map", path), path)) < 10_000


@pytest.mark.parametrize("options", [
    dict(libver="earliest"), dict(), dict(maxshape=(None, 4)), dict(maxshape=(None, None)),
    dict(chunks=(6, 4))], ids=["B-tree v1", "fixed", "extensible", "B-tree v2", "single"])
def test_a_chunk_that_skipped_a_filter_has_its_mask(options):
    options = {"libver": "latest", "chunks": (2, 4), **options}
    with h5py.File("a.h5", "w", libver=options.pop("libver")) as file:
        dataset = file.create_dataset("x", (6, 4), "u1", shuffle=True, compression=1, **options)
        starts = range(0, 6, dataset.chunks[0])
        for start, mask in zip(starts, [2, 0, 3]):
            dataset.id.write_direct_chunk((start, 0), bytes(4 * dataset.chunks[0]), mask)
    rows = readscope_json("hdf5", "map", "a.h5")["rows"]
    masks = {row["coordinates"][0]: row["filter_mask"] for row in rows if "filter_mask" in row}
    assert masks == dict(zip(starts, [2, 0, 3]))
    header = readscope("hdf5", "map", "a.h5", "--format", "csv").stdout.splitlines()[0]
    assert header == "offset,length,structure,object,raw,coordinates,referrers,filter_mask"


def test_edge_chunks_that_are_left_unfiltered_have_every_bit_of_the_mask():
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_chunk((4,))
    properties.set_shuffle()
    properties.set_deflate(1)
    assert ctypes.CDLL(h5py.h5p.__file__).H5Pset_chunk_opts(ctypes.c_int64(properties.id), 2) == 0
    with h5py.File("a.h5", "w", libver="latest") as file:
        h5py.h5d.create(file.id, b"x", h5py.h5t.STD_U8LE, h5py.h5s.create_simple((6,)), properties)
        file["x"][:] = 7
    rows = [row for row in readscope_json("hdf5", "map", "a.h5")["rows"] if row["raw"]]
    assert {row["coordinates"][0]: row["filter_mask"] for row in rows} == {0: 0, 4: 3}
