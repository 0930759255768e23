"""`hdf5 audit`: its counts, its findings, and that their fixes work."""
import os
import re
import runpy
import sys

import h5py
import numpy as np
import pytest

import hdf5_samples
from hdf5_samples import SAMPLES, grid
from hdf5_witness import audit_counts, datasets, file_object_counts
from support import BUILD, ROOT, readscope, readscope_json, rows, run
from test_hdf5_map import PUBLIC_FILES

# A file object cannot follow these to their other files.
DATA_ELSEWHERE = {"5_vds.h5", "h5repack_int32le_1d_ex.h5"}


def audit(*arguments):
    return readscope_json("hdf5", "audit", *arguments)


def findings(*arguments):
    return {finding["kind"]: finding for finding in audit(*arguments)["findings"]}


def paste(script):
    path = os.pathsep.join([str(BUILD), os.path.dirname(sys.executable), os.environ["PATH"]])
    return run("sh", "-e", "-c", script, env={**os.environ, "PATH": path}).stdout


# libhdf5 1.10 fails to close the file with the cache image after just these calls.
@pytest.mark.parametrize("name", sorted(set(SAMPLES) - {"cache_image"}))
def test_counts_on_a_generated_file(name, tmp_path):
    path = hdf5_samples.write(name, tmp_path)
    if name == "paged_arrays":  # reading its empty chunks takes libhdf5 seconds
        with h5py.File(path, "r+") as file:
            file["largest"] = grid(1000)
    result = audit(path)
    assert result["complete"] and list(audit_counts(result)) == ["open", "list", "read"]
    assert audit_counts(result) == file_object_counts(path, result["dataset"])


@pytest.mark.parametrize("name", sorted(set(PUBLIC_FILES) - DATA_ELSEWHERE - {"tlayouto.h5"}))
def test_counts_equal_the_reference_script(name, shared, capsys):
    path = shared / "data" / "hdf5" / name
    result = audit(path)
    if result["dataset"] is None:
        assert audit_counts(result) == file_object_counts(path, None)
        return
    runpy.run_path(shared / "reference" / "libhdf5_reads.py")["count"](path, result["dataset"])
    table = re.findall(r"\| (\w+) \| (\d+) \| (\d+) \| (\d+) \|", capsys.readouterr().out)
    assert audit_counts(result) == {phase: tuple(map(int, counts)) for phase, *counts in table}


def test_counts_where_h5py_converts_types_or_brings_a_filter(tmp_path):
    """libhdf5 converts a megabyte at a time, which shows in the reads of larger datasets."""
    c_string = h5py.h5t.C_S1.copy()
    c_string.set_size(8)
    narrow = h5py.h5t.STD_I32LE.copy()
    narrow.set_precision(20)
    record = h5py.h5t.create(h5py.h5t.COMPOUND, 16)
    record.insert(b"name", 4, c_string)
    types = [c_string, narrow, record, h5py.h5t.STD_I8BE, h5py.h5t.STD_B16LE, h5py.h5t.IEEE_F64BE,
             h5py.h5t.array_create(c_string, (2,))]
    types += [h5py.h5t.py_create(np.dtype(kind), logical=True) for kind in [
        "?", "S5", ">u2", "f2", "c16", "V3", [("a", "i1"), ("b", "f8")], ("i4", (2,)),
        h5py.enum_dtype({"a": 0, "b": 1}, "i2"), h5py.ref_dtype]]
    path = tmp_path / "types.h5"
    with h5py.File(path, "w") as file:
        for number, kind in enumerate(types):
            properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
            space = h5py.h5s.create_simple((1_200_000 // kind.get_size(),))
            h5py.h5d.create(file.id, b"%d" % number, kind, space, properties)
        file.create_dataset("lzf", data=np.array(["b" * 90] * 999, dtype=h5py.string_dtype()),
                            compression="lzf")
        names = list(datasets(file))
    for name in names:
        assert audit_counts(audit(path, name)) == file_object_counts(path, name), name


def test_a_filter_that_is_not_installed_changes_no_read():
    with h5py.File("a.h5", "w") as file:
        dataset = file.create_dataset("x", (100,), "i4", chunks=(50,), compression=32123,
                                      allow_unknown_filter=True)
        dataset.id.write_direct_chunk((50,), b"opaque")
    assert audit_counts(audit("a.h5"))["read"] == (1, 1, 6)


def test_a_virtual_dataset_is_followed_to_its_source():
    with h5py.File("source.h5", "w") as file:
        file["x"] = grid(5000)
    with h5py.File("a.h5", "w") as file:
        layout = h5py.VirtualLayout((5000,), "i4")
        layout[:] = h5py.VirtualSource("source.h5", "x", (5000,))
        file.create_virtual_dataset("x", layout)
    assert audit("a.h5")["total"]["raw_bytes"] == 20_000


def test_what_libhdf5_cannot_read_is_explained(tmp_path):
    path = hdf5_samples.write("data_elsewhere", tmp_path)
    for arguments, reason in [(["external"], "libhdf5 cannot read external: .*external"),
                              (["nothing"], "no dataset is named nothing"),
                              (["--page-buffer", "1M"], "not paged"),
                              (["--min-chunk", "2M", "--max-chunk", "1M"], "larger than")]:
        done = readscope("hdf5", "audit", path, *arguments, status=2)
        assert re.search(reason, done.stderr) and not done.stdout


def test_an_unreadable_dataset_that_was_not_asked_for_leaves_the_other_phases():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("vast", (1 << 33, 1 << 28), "i2")
    result = audit("a.h5")
    assert not result["complete"] and "as large as /vast" in result["warnings"][0]
    assert audit_counts(result) == file_object_counts("a.h5", None)


def test_a_read_that_never_ends_times_out():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("long", (1 << 32,), "i1", chunks=(1 << 20,))
    assert "--timeout gives it longer" in readscope(
        "hdf5", "audit", "a.h5", "long", "--rows", "1", "--timeout", "1", status=2).stderr


def write_granule(path, chunks=(100,), text=str, **options):
    with h5py.File(path, "w", **options) as file:
        for i in range(30):
            dataset = file.create_dataset(f"beam {i}/h", data=grid(3000 + i), chunks=chunks)
            dataset.attrs.update(note=text("é" * 1000), names=[text("a"), text("bc")])
    return path


@pytest.fixture
def granule(tmp_path):
    return write_granule(tmp_path / "it's a granule.h5")


def write_paged_granule(fix):
    size = int(re.search(r'fs_strategy="page", fs_page_size=(\d+)', fix)[1])
    return write_granule("paged.h5", fs_strategy="page", fs_page_size=size)


def test_each_fix_removes_its_finding(granule):
    found = findings(granule, "beam 0/h")
    assert set(found) == {"scattered-metadata", "no-paging", "global-heaps", "small-chunks"}
    assert found["scattered-metadata"]["regions"] >= 30
    for kind in "scattered-metadata", "no-paging":
        assert kind not in findings(write_paged_granule(found[kind]["fix"]))
    length = int(re.search(r"such as (\d+) elements", found["small-chunks"]["fix"])[1])
    assert "small-chunks" not in findings(write_granule("a.h5", chunks=(length,)), "beam 0/h")
    assert "fixed length" in found["global-heaps"]["fix"]
    fixed = write_granule("a.h5", text=lambda text: np.bytes_(text.encode()))
    assert "global-heaps" not in findings(fixed)


def test_the_suggested_page_buffer_saves_reads(granule):
    before = audit(granule)
    [advice] = [finding for finding in before["findings"] if finding["kind"] == "no-paging"]
    after = audit(write_paged_granule(advice["fix"]), "--page-buffer", advice["page_buffer_size"])
    assert after["page_size"] == advice["page_size"]
    assert after["total"]["reads"] < before["total"]["reads"] / 10


def test_thresholds_are_options(granule):
    lenient = ["--min-chunk", "400", "--max-regions", "999", "--max-heaps", "999"]
    assert set(findings(granule, *lenient)) == {"no-paging"}
    large = findings(granule, "beam 0/h", "--max-chunk", "200")["large-chunks"]
    assert (large["chunk_bytes"], large["threshold"]) == (400, 200) and "as 50 el" in large["fix"]
    assert findings(granule, "--max-page", "8k")["no-paging"]["page_size"] == 8192


def test_a_chunk_cache_that_is_too_small():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=np.zeros((4, 200_000)), chunks=(4, 20_000),
                            compression="gzip")
    assert findings("a.h5")["chunk-cache"]["chunks_read_again"] == 0
    measured = findings("a.h5", "--rows", "1")["chunk-cache"]
    assert measured["chunks_read_again"] == 10 and "rdcc_nbytes" in measured["fix"]
    assert "chunk-cache" not in findings("a.h5", "--rows", "4")
    assert "chunk-cache" not in findings("a.h5", "--rows", "1", "--chunk-cache",
                                         measured["needed_bytes"])


def test_a_well_made_file_has_no_findings_and_ends_with_the_recommendation():
    with h5py.File("a.h5", "w", fs_strategy="page", fs_page_size=1 << 20) as file:
        file.create_dataset("x", data=grid(500_000), chunks=(100_000,))
    result = audit("a.h5", "-o", "kept.trace")
    assert result["findings"] == []
    sweep = readscope_json("simulate", "kept.trace", "--sweep")["recommendation"]
    assert result["recommendation"] == sweep
    assert "block_size" in readscope("hdf5", "audit", "a.h5").stdout.splitlines()[-1]
    os.remove("a.h5")
    assert rows("kept.trace", "--by", "object")["/x"]["raw_bytes"] == 2_000_000


def test_the_temporary_trace_is_removed(granule, tmp_path):
    (tmp_path / "tmp").mkdir()
    readscope("hdf5", "audit", granule, env={**os.environ, "TMPDIR": str(tmp_path / "tmp")})
    assert list((tmp_path / "tmp").iterdir()) == []


def test_the_walk_through_in_the_manual():
    manual = (ROOT / "docs" / "hdf5.md").read_text()
    section = manual.split("## Auditing a file for range reads")[1].split("\n## ")[0]
    outputs = [paste(block) for block in re.findall(r"```sh\n(.*?)```", section, re.S)]
    [line] = re.findall(r"^readscope hdf5 repack .*", section, re.M)
    [audit_before, audit_after] = [output for output in outputs if "open, list and read" in output]
    assert line in audit_before.splitlines()
    predicted = re.search(r"^repacked +([\d,]+) ", audit_before, re.M)[1]
    assert rows("after.trace")["read"]["reads"] < rows("before.trace")["read"]["reads"] / 100
    assert re.search(rf"^as it is +{predicted} ", audit_after, re.M)
    assert any("chunk index" in output and "/beam3/h_ph" in output for output in outputs)
