"""`report` on traces of HDF5 files: attribution, chunks, changed files and stored maps."""
import os
import shutil
import sys

import h5py
import pytest

from hdf5_samples import grid
from hdf5_witness import blocks, extents
from support import readscope, record, report, rows


@pytest.fixture
def granule(tmp_path):
    path = tmp_path / "granule.dat"
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("beam/h", data=grid(10_000), chunks=(100,))
        file["plain"] = grid(5000)
    return path


def python(program, *arguments, **options):
    return record(sys.executable, "-c", program, *arguments, **options)


def read_ranges(path, ranges, **options):
    """Record a reader that knows nothing of HDF5."""
    return python(f"import os; fd = os.open({str(path)!r}, 0)\n"
                  f"for offset, length in {ranges}: os.pread(fd, length, offset)", **options)


def chunk_use(trace):
    [use] = report(trace)["chunks"]
    return use["chunks_touched"], use["chunks_reread"], use["unique_bytes"], use["beyond_bytes"]


def test_libhdf5s_reads_are_named(granule):
    trace = python("import h5py, sys; h5py.File(sys.argv[1])['beam/h'][:250]", granule)
    result = report(trace, "--by", "object,structure", "--include", granule.name)
    named = {tuple(row["keys"].values()): row for row in result["rows"]}
    assert named["/beam/h", "chunk index (B-tree v1)"]["reads"] == 2
    assert (named["/beam/h", "chunk"]["reads"], named["/beam/h", "chunk"]["raw_bytes"]) == (3, 1200)
    for row in result["rows"] + [result["total"]]:
        assert row["metadata_bytes"] + row["raw_bytes"] + row["unattributed_bytes"] == \
            row["read_bytes"]
    assert chunk_use(trace)[:3] == (3, 0, 1200)


def test_a_read_of_the_whole_file_equals_the_map(granule):
    trace = read_ranges(granule, [(0, granule.stat().st_size)])
    by_structure = rows(trace, "--by", "structure")
    for name in {row["structure"] for row in blocks(granule, "--gaps")}:
        assert by_structure[name]["read_bytes"] == \
            sum(row["length"] for row in blocks(granule, "--gaps") if row["structure"] == name)
    assert [name for name, row in by_structure.items() if row["reads"]] == ["user block"]


def test_loads_are_named_too(granule):
    (start, _), (chunk, _) = extents(granule, "plain")[0], extents(granule, "beam/h")[7]
    trace = python("import mmap, sys\n"
                   "f = open(sys.argv[1]); m = mmap.mmap(f.fileno(), 0, prot=mmap.PROT_READ)\n"
                   f"m[512], m[{start}], m[{start + 9}], m[{chunk}:{chunk + 400}]", granule)
    by_object = rows(trace, "--by", "object")
    assert (by_object["/plain"]["loads"], by_object["/plain"]["raw_bytes"]) == (2, 2)
    assert by_object["(file)"]["metadata_bytes"] == 1
    assert chunk_use(trace)[:3] == (1, 0, 400)


def test_chunks_read_more_than_once(granule):
    a, b, c = (offset for offset, _ in extents(granule, "beam/h")[:3])
    trace = read_ranges(granule, [(a, 400), (a, 400), (a, 400), (b, 200), (b + 200, 200),
                                  (c, 100), (c + 300, 100), (c + 50, 100)])
    assert chunk_use(trace) == (3, 2, 1050, 850)
    assert "more than once" in readscope("report", trace).stdout


def test_a_headers_read_ahead_touches_no_chunk(granule):
    listed = blocks(granule)
    metadata = next(a for a, b in zip(listed, listed[1:])
                    if not a["raw"] and b["structure"] == "chunk")
    trace = read_ranges(granule, [(metadata["offset"] + metadata["length"] - 12, 512)])
    assert report(trace)["total"]["raw_bytes"] > 0 and "chunks" not in report(trace)


def rewrite(path):
    with h5py.File(path, "w") as file:
        file["other"] = grid(50_000)


def touch(path):
    os.utime(path, ns=(1, 1))


@pytest.mark.parametrize("change, word", [(rewrite, "changed"), (touch, "changed"),
                                          (os.remove, "vanished")])
def test_a_file_that_is_no_longer_the_same_is_named_and_not_attributed(granule, change, word):
    path = granule.rename("granule.h5").resolve()
    trace = read_ranges(path, [(0, 50_000)])
    change(path)
    result = report(trace, "--by", "object")
    assert [row["name"] for row in result["rows"]] == ["(no layout)"] and not result["complete"]
    for result in result, report(trace):
        assert f"{path} has {word}" in result["warnings"][0] and "raw_bytes" not in result["total"]
    assert word in readscope("hdf5", "save-maps", trace, status=2).stderr


def test_a_vanished_file_of_any_name_is_named_when_its_objects_are_asked_for(granule):
    trace = read_ranges(granule, [(0, 600)])
    granule.unlink()
    assert "vanished" in report(trace, "--by", "structure")["warnings"][0]


def test_a_file_that_the_program_changes_is_not_attributed(granule):
    trace = python("import h5py, sys\n"
                   "with h5py.File(sys.argv[1], 'r+') as f: f['new'] = f['plain'][()]\n"
                   "h5py.File(sys.argv[1])['new'][()]", granule, flags=["--maps"])
    assert "changed while" in report(trace, "--by", "object")["warnings"][0]


@pytest.mark.parametrize("later", [False, True])
def test_a_trace_carries_its_maps(granule, later):
    trace = read_ranges(granule, [(0, 30_000)], flags=[] if later else ["--maps"])
    if later:
        readscope("hdf5", "save-maps", trace)
    before = report(trace, "--by", "object,structure")
    rewrite(granule)
    shutil.move(trace, "elsewhere")
    assert report("elsewhere", "--by", "object,structure") == before
    assert before["complete"] and before["chunks"]
    readscope("hdf5", "save-maps", "elsewhere")
    assert report("elsewhere", "--by", "object,structure") == before


def test_a_damaged_map_gives_way_to_the_file_and_a_new_trace_drops_it(granule):
    trace = read_ranges(granule, [(0, 30_000)], flags=["--maps"])
    before = rows(trace, "--by", "object")
    [stored] = trace.glob("*.map")
    assert stored.stat().st_mode & 0o077 == 0
    os.truncate(stored, 100)
    assert rows(trace, "--by", "object") == before
    assert f"{stored.name}: the map is cut or damaged" in report(trace)["warnings"][0]
    record("true")
    assert list(trace.glob("*.map")) == []
    assert "no HDF5 file" in readscope("hdf5", "save-maps", trace, status=1).stderr


def test_the_output_of_extents_feeds_report(granule, tmp_path):
    (tmp_path / "extents").write_text(readscope("hdf5", "extents", granule, "beam/h").stdout)
    trace = read_ranges(granule, [(0, granule.stat().st_size)])
    total = report(trace, "--extents", "extents")["total"]
    assert (total["raw_bytes"], total["metadata_bytes"]) == (40_000, total["read_bytes"] - 40_000)
