"""Reports, stored maps, the page and the gate name the objects of every format."""
import json
import os
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

from format_samples import conda_python, make_checkpoint, make_tar, mapped, values, witnessed
from support import conda, readscope, readscope_json, record, report, rows, run


def python(code, **options):
    return record(sys.executable, "-c", code, **options)


def unused(trace, *flags):
    return [row["name"] for row in report(trace, "--by", "object", "--unused", *flags)["rows"]]


def test_a_pyarrow_query_by_column():
    folder, files = witnessed("parquet")
    trace = conda_python("import pyarrow.parquet as pq\n"
                         f"pq.ParquetFile('{folder}/usual').read(['fare'])")
    [size] = [length for _, length, name, _ in files["usual"]["chunks"] if name == "fare"]
    fare = rows(trace, "--by", "object")["fare"]
    assert (fare["raw_bytes"], fare["object_bytes"], fare["object_share"]) == (size, size, 1)
    # pyarrow takes the last 64 KiB for the footer, and the last columns with them.
    assert unused(trace) == ["id"]
    assert "1 more had under a quarter" in readscope("report", trace, "--unused").stdout
    assert rows(trace, "--by", "object")["tip é.x"]["object_share"] < 0.2
    assert {"footer", "dictionary page", "data page"} <= set(rows(trace, "--by", "structure"))


def test_a_safetensors_load_by_tensor_and_from_its_stored_map():
    shutil.copy(witnessed("safetensors")[0] / "blob", "blob")
    trace = conda_python("from safetensors import safe_open; file = safe_open('blob', 'np')\n"
                         "file.get_tensor('layer.1.weight'), file.get_slice('layer.2.weight')[:64]",
                         flags=["--maps"])
    found = rows(trace, "--by", "object", "--include", "blob")
    assert {name: row["object_share"] for name, row in found.items()} \
        == {"layer.1.weight": 1, "layer.2.weight": 0.25, "(file)": None}
    assert unused(trace) == ["layer.0.weight", "layer.3.weight", 'odd "é"', "scalar"]
    text = readscope("report", trace, "--unused").stdout
    assert "Never touched: 4 of 6 objects" in text and "layer.1.weight" not in text
    os.remove("blob")
    assert rows(trace, "--by", "object", "--include", "blob") == found
    assert "layer.2.weight" in readscope("report", trace, "--format", "html").stdout


@pytest.mark.slow
def test_a_llama_cpp_run_by_tensor():
    folder, files = witnessed("llama")
    trace = record(conda("slow-llama") / "bin" / "llama-simple", "-m", folder / "model", "-n", 1,
                   "hi")
    found = rows(trace, "--by", "object", "--include", "model")
    assert set(found) == {"(file)"} | {name for _, _, name in files["model"]}
    assert found["blk.1.ffn_up.weight"]["object_share"] == 1
    assert found["token_embd.weight"]["object_share"] < 0.05  # only the rows of the prompt's tokens


def test_a_gdal_window_by_overview():
    tifffile.imwrite("plain.tif", values(2048, 2048, dtype="u1"))
    run("gdal_translate", "-q", "-of", "COG", "plain.tif", "cog.tif")
    trace = record("gdal_translate", "-q", "-srcwin", 0, 0, 1024, 1024, "-outsize", "50%", "50%",
                   "cog.tif", "window.tif")
    found = rows(trace, "--by", "object", "--include", "cog.tif")
    assert 0.24 < found["image 1"]["object_share"] < 0.27 and found["image 0"]["raw_bytes"] < 4096
    assert list(rows(trace, "--by", "structure", "--include", "cog.tif"))[0] == "overview tile"


def test_a_zarr_array_is_summed_over_its_files():
    shutil.copytree(witnessed("zarr")[0] / "v3", "store")
    sizes = {row["name"]: row["metadata_bytes"] + row["raw_bytes"]
             for row in mapped("store")["objects"]}
    trace = conda_python("import zarr; store = zarr.open('store', mode='r')\n"
                         "store['plain'][10:20], store['shards/last'][20:30, :5]",
                         flags=["--maps"])
    for _ in "from the store", "from the trace":
        found = rows(trace, "--by", "object")
        assert found["plain"]["raw_bytes"] == 2400 and found["shards/last"]["raw_bytes"] >= 400
        assert found["plain"]["object_bytes"] == sizes["plain"]
        assert sorted(unused(trace)) == ["c/7", "old/keys", "shards/first"]
        assert rows(trace, "--by", "structure")["shard index"]["unique_bytes"] == 100
        shutil.rmtree("store", ignore_errors=True)


def test_unused_objects_by_file_phase_and_in_hdf5():
    for name in "ab":
        with h5py.File(f"{name}.h5", "w") as file:
            file["first"] = values(9000)  # libhdf5 reads ahead into it
            file["x"], file["group/y"] = values(50_000), values(60_000)
    trace = python("import h5py, os; h5py.File('a.h5')['x'][:]\n"
                   "os.access('/dev/null/readscope/b', 0)\n"
                   "file = h5py.File('b.h5'); file['group/y'][:], file['x'].shape")
    assert unused(trace) == [] and unused(trace, "--phase", "b") == ["/x"]
    result = report(trace, "--by", "file,object", "--unused")
    assert [(Path(row["keys"]["file"]).name, row["keys"]["object"], row["raw_bytes"])
            for row in result["rows"][:2]] == [("a.h5", "/group/y", 0), ("b.h5", "/x", 0)]
    assert result["unused"]["objects"] == len(result["rows"]) and result["unused"]["of_objects"] \
        == 6
    assert "--unused goes with" \
        in readscope("report", trace, "--by", "phase", "--unused", status=2).stderr


def test_unused_is_not_trusted_without_loads():
    np.save("a.npy", values(9000))
    result = report(python("import numpy; numpy.load('a.npy', mmap_mode='r').sum()",
                           flags=["--loads", "off"]), "--unused")
    assert not result["complete"] and "through a mapping" in result["warnings"][-1]


def test_what_only_filled_a_buffer_is_unused():
    np.savez("a.npz", wanted=values(99_000), other=values(99_000))
    trace = python("data = open('a.npz', 'rb', buffering=0).read(); data[9000:90_000]",
                   flags=["--buffers", "64k"])
    [row] = report(trace, "--unused")["rows"]
    assert row["name"] == "other.npy" and row["read_bytes"] == row["object_bytes"]


def test_a_storage_is_shown_with_its_tensor():
    make_checkpoint("net.pt")
    trace = python("import zipfile; file = open('net.pt', 'rb', buffering=0)\n"
                   "zipfile.ZipFile(file).read('net/data/0')")
    assert rows(trace, "--by", "object")["net/data/0"]["holds"] == "model.embed.weight"
    assert rows(trace, "--unused")["net/data/1"]["holds"] == "state.7.1"


READ_MEMBERS = "import numpy; file = numpy.load('a.npz'); [file[name] for name in {!r}]"


def test_diff_and_the_gate_name_the_member_that_grew():
    np.savez("a.npz", x=values(9000), y=values(9000), z=values(9000))
    before = python(READ_MEMBERS.format("xy"), trace="before")
    after = python(READ_MEMBERS.format("xyy"), trace="after")
    readscope("check", before, "--baseline", "base.json", "--update")
    readscope("check", before, "--baseline", "base.json")
    breaches = readscope_json("check", after, "--baseline", "base.json", status=1)["breaches"]
    assert "y.npy" in [breach["keys"].get("object") for breach in breaches]
    changes = readscope_json("diff", before, after)["changes"]
    assert [change["keys"]["object"] for change in changes if "object" in change["keys"]][0] \
        == "y.npy"
    os.remove("a.npz")
    assert "cannot name" in readscope("check", before, "--baseline", "base.json", status=2).stderr


def test_a_baseline_from_before_a_format_was_known_keeps_its_meaning():
    np.save("a.npy", values(9000))
    with h5py.File("a.h5", "w") as file:
        file["x"] = values(9000)
    code = "import h5py, numpy; h5py.File('a.h5')['x'][:]; numpy.load('a.npy')"
    trace = python(code)
    readscope("check", trace, "--baseline", "base.json", "--update", "--gate", "raw_bytes")
    baseline = json.loads(Path("base.json").read_text())
    del baseline["formats"]
    baseline["rows"] = [row for row in baseline["rows"]
                        if row["keys"].get("file") != "a.npy" or "object" not in row["keys"]]
    for row in baseline["rows"]:
        if row["keys"].get("file") == "a.npy":
            del row["raw_bytes"]
        elif "file" not in row["keys"] and row["raw_bytes"] >= 72000:
            row["raw_bytes"] -= 36000
    Path("base.json").write_text(json.dumps(baseline))
    assert readscope("check", trace, "--baseline", "base.json").stderr == ""
    os.truncate("a.npy", 200)
    assert readscope("check", trace, "--baseline", "base.json").stderr == ""
    np.save("a.npy", values(9001))
    breaches = readscope_json("check", python(code), "--baseline", "base.json",
                              status=1)["breaches"]
    assert {(breach["keys"]["file"], breach["keys"].get("object")) for breach in breaches} \
        == {("a.npy", None)}


def test_a_scratch_array_stops_neither_a_report_nor_a_gate():
    trace = python("import numpy, os; numpy.save('t.npy', [1])\n"
                   "numpy.load('t.npy'); os.remove('t.npy')")
    assert report(trace)["warnings"] == []
    readscope("check", trace, "--baseline", "base.json", "--update")
    readscope("check", trace, "--baseline", "base.json")
    result = report(trace, "--by", "object")
    assert not result["complete"] and "t.npy" in result["warnings"][0]


def test_a_plain_report_does_not_walk_an_archive_that_was_hardly_read():
    make_tar("one", ["member"], size=9000)
    Path("many").write_bytes(Path("one").read_bytes()[:9728] * 4200 + bytes(1024))
    trace = python("open('many', 'rb', buffering=0).read(600)")
    plain = report(trace)
    assert plain["complete"] and "--by object maps it" in plain["warnings"][0]
    assert rows(trace, "--by", "object")["member"]["raw_bytes"] == 88


def test_a_plain_report_maps_only_the_busiest_of_very_many_files():
    np.save("0.npy", [1])
    contents = Path("0.npy").read_bytes()
    for number in range(11_000):
        Path(f"{number}.npy").write_bytes(contents)
    trace = python("for number in range(11_000): open(f'{number}.npy', 'rb').read()")
    plain = report(trace)
    assert plain["complete"] and "--by object maps all" in plain["warnings"][0]
    assert rows(trace, "--by", "object")["array"]["raw_bytes"] == 88_000


@pytest.mark.parametrize("output", ["text", "markdown", "csv", "html"])
def test_names_stay_text(output):
    make_tar("a", ["=<script>|\x1b[2J", "other"])
    trace = python("open('a', 'rb').read()")
    texts = [readscope("report", trace, "--by", "object", "--format", output).stdout]
    if output != "html":
        texts.append(readscope("map", "a", "--format", output).stdout)
    unsafe = {"text": "\x1b", "markdown": ">|", "csv": ",=<", "html": "=<script>"}[output]
    assert all("script" in text and unsafe not in text for text in texts)
