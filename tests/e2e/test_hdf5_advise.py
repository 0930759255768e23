"""`hdf5 advise` and an audit's line: each prediction is held against a real read of the result."""
import csv
import io
import json
import os
import shlex
import sys
import zlib

import fsspec
import h5py
import netCDF4
import numpy as np
import pytest

from hdf5_witness import WatchedFile
from range_server import serving
from support import BUILD, readscope, readscope_json, record, run
from test_simulate import INSTALLED, installed_name

SERIES, MAP, WINDOW = "x[:, 10, 20]", "x[7]", "x[100:120, 8:24, ::3]"
UNCACHED = ["--cache", "none"]


def write_cube(path="a.h5", shape=(300, 40, 60), **options):
    values = np.random.default_rng(1).integers(0, 2000, shape).astype("f4")
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, **options)


def advise(*selections, flags=UNCACHED, path="a.h5"):
    return readscope_json("hdf5", "advise", path, *flags,
                          *(word for text in selections for word in ("--select", text)))


def paste(command, shell="sh"):
    """Gives the name of the new file."""
    before = set(os.listdir())
    run(shell, "-c", command, env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
    [made] = set(os.listdir()) - before
    return made


def real_cost(path, program, **options):
    with WatchedFile(path) as watched, h5py.File(watched, "r", **options) as file:
        exec(program, {"f": file, "x": file["x"] if "x" in program else None})
    return pytest.approx((len(watched.reads), sum(length for _, length in watched.reads)), rel=0.05)


def cost(figures):
    return figures["requests"], figures["fetched_bytes"]


@pytest.mark.parametrize("options", [dict(chunks=(1, 40, 60), compression=1),
                                     dict(chunks=(1, 10, 10)), {}],
                         ids=["compressed", "unfiltered", "contiguous"])
def test_each_prediction_is_what_h5py_reads(options):
    write_cube(**options)
    advice = advise(SERIES, MAP, WINDOW)
    result = paste(advice["command"])
    for row, text in zip(advice["selections"], [SERIES, MAP, WINDOW], strict=True):
        assert row["selection"] == text
        assert cost(row["before"]) == real_cost("a.h5", text)
        assert cost(row["after"]) == real_cost(result, text)
    assert advice["size"] == {"before": os.path.getsize("a.h5"), "after": os.path.getsize(result)}
    assert list(h5py.File(result)["x"].chunks) == advice["chunks"]["/x"]
    assert advice["total"]["after"]["requests"] < advice["total"]["before"]["requests"] / 10
    assert advise(SERIES, MAP, WINDOW, path=result)["command"] is None


def test_a_real_client_makes_the_predicted_requests_and_so_does_the_recommended_one(tmp_path):
    write_cube(chunks=(1, 40, 60), compression=1)
    advice = advise(SERIES, flags=["--cache", "bytes", "--block", "64k", *INSTALLED])
    [row], result = advice["selections"], paste(advice["command"])
    plain = "f = fsspec.filesystem('http').open(url, cache_type=%r, block_size=65536)"
    for path, key, opening in [("a.h5", "before", plain % installed_name("bytes")),
                               (result, "after", plain % installed_name("bytes")),
                               (result, "tuned", advice["recommendation"]["python"])]:
        with serving(tmp_path / path) as (url, seen):
            scope = {"fsspec": fsspec, "url": url}
            exec(opening, scope)
            h5py.File(scope["f"])["x"][:, 10, 20]
        assert (len(seen), sum(length for _, length in seen)) == cost(row[key]), key


def test_the_shape_follows_the_selection_and_what_gets_worse_is_shown():
    write_cube(chunks=(10, 10, 10), compression=1)
    assert advise(SERIES)["chunks"]["/x"][0] == 300
    assert advise(MAP)["chunks"]["/x"][1:] == [40, 60]
    write_cube(chunks=(1, 40, 60), compression=1)
    flags = [*UNCACHED, "--max-chunk", "200k"]
    rows = advise(SERIES, MAP, flags=flags)["selections"]
    assert [row["change"] for row in rows] == ["better", "worse"]
    words = ["hdf5", "advise", "a.h5", *flags, "--select", SERIES, "--select", MAP]
    assert "1 of these gets worse" in readscope(*words).stdout
    table = list(csv.DictReader(io.StringIO(readscope(*words, "--format", "csv").stdout)))
    assert int(table[1]["after_requests"]) == rows[1]["after"]["requests"]


def test_a_file_that_suits_its_reads_is_left_alone():
    write_cube(chunks=(1, 40, 60), compression=1)
    before = os.stat("a.h5")
    advice = advise(MAP, flags=[])
    [row] = advice["selections"]
    assert advice["command"] is None and row["after"] == row["before"] and advice["chunks"] == {}
    text = readscope("hdf5", "advise", "a.h5", "--select", MAP).stdout
    assert "No change to the file is worth making" in text and "hdf5 repack" not in text
    assert os.listdir() == ["a.h5"] and os.stat("a.h5").st_mtime_ns == before.st_mtime_ns


def test_pages_are_chosen_only_where_they_pay():
    with h5py.File("a.h5", "w") as file:
        for number in range(200):
            file.create_dataset(f"group/{number}", data=np.zeros(2000), chunks=(2000,))
    trace = record(sys.executable, "-c", "import h5py; h5py.File('a.h5').visit(lambda name: None)")
    assert advise(flags=["--trace", trace, "--client", "s3fs"])["page_size"] is None
    advice = advise(flags=["--trace", trace, "--client", "ros3-1.12"])
    result, buffer = paste(advice["command"]), advice["recommendation"]["page_buffer"]
    assert readscope_json("hdf5", "map", result)["page_size"] == advice["page_size"]
    assert cost(advice["total"]["tuned"]) == real_cost(result, "f.visit(lambda name: None)",
                                                       page_buf_size=buffer)
    assert advice["total"]["tuned"]["requests"] < advice["total"]["before"]["requests"] / 20

    with h5py.File("a.h5", "w") as file:  # in pages of 2 MiB, it would double
        file.create_dataset("x", data=np.zeros((4, 2_200_000), "u1"), chunks=(1, 2_200_000))
    size = advise("x", flags=["--client", "ros3-1.12"])["size"]
    assert size["after"] < size["before"] * 1.25


@pytest.mark.parametrize("options, program", [
    (dict(chunks=(1, 10, 10), compression=1), "for i in range(300): x[i]"),
    (dict(chunks=(1, 10, 10)), "x[:, 10, 20]"),
    (dict(chunks=(5, 10, 10), compression=1), "f.visit(lambda name: None); x[:, :20]"),
    ({}, "x[:, 10, 20:30]"), ({}, "for i in range(0, 300, 2): x[i, 3:9]")])
def test_a_recorded_program_gains_what_was_predicted(options, program):
    write_cube(**options)
    trace = record(sys.executable, "-c", "import h5py\nf = h5py.File(open('a.h5', 'rb', 0))\n"
                   f"x = f['x']\n{program}")
    advice = advise(flags=["--trace", trace, *UNCACHED])
    assert [row["dataset"] for row in advice["selections"]] == [None, "/x"]
    assert cost(advice["total"]["before"]) == real_cost("a.h5", program)
    assert cost(advice["total"]["after"]) == real_cost(paste(advice["command"]), program)
    assert advice["total"]["after"]["requests"] < advice["total"]["before"]["requests"] / 4


def test_netcdf_c_opens_every_variable_and_has_no_page_buffer():
    with netCDF4.Dataset("a.nc", "w") as file:
        axes = [file.createDimension(name, size) for name, size in [("t", None), ("x", 500)]]
        for number in range(12):
            variable = file.createVariable(f"v{number}", "f4", axes, zlib=True)
            variable.setncatts({f"key{key}": "text" * key for key in range(12)})
            variable[:100] = 1
    client = ["--client", "netcdf-c"]
    advice = advise("v3[:, 5]", flags=client, path="a.nc")
    assert advice["page_size"] is None and advice["recommendation"] is None
    trace = record(sys.executable, "-c", "import netCDF4, sys\n"
                   "netCDF4.Dataset(sys.argv[1])['v3'][:, 5]", paste(advice["command"]))
    real = readscope_json("simulate", trace, "--include", "*.nc", *client)["total"]["requests"]
    assert advice["total"]["after"]["requests"] == pytest.approx(real, rel=0.05)


def test_a_trace_must_be_of_the_file():
    write_cube(shape=(3, 4, 5))
    write_cube("b.h5", shape=(3, 4, 6))
    trace = record(sys.executable, "-c", "import h5py; h5py.File('a.h5')['x'][0]")
    assert "no reads of" in readscope("hdf5", "advise", "b.h5", "--trace", trace, status=1).stderr
    readscope("hdf5", "advise", "a.h5", "--trace", trace, "--phase", "absent", status=1)
    os.renames("a.h5", "moved/a.h5")
    assert len(advise(flags=["--trace", trace], path="moved/a.h5")["selections"]) == 2
    os.rename("b.h5", "a.h5")
    assert "has changed" in readscope("hdf5", "advise", "a.h5", "--trace", trace, status=2).stderr


def test_selections_mean_what_they_do_in_h5py():
    write_cube(shape=(6, 7, 8))
    texts = ["x[()]", "x[...]", "x[-1]", "x[..., 2]", "x[1, ..., -3:]", "x[ 2:99 , ::3, ]",
             "x[:-2:2, 1:2, 0_0]", "x[1, 2, 3, ...]", "x[::99]"]
    for text, row in zip(texts, advise(*texts)["selections"], strict=True):
        assert cost(row["before"]) == real_cost("a.h5", text), text
    rows = advise("x", "/x[]", " x [:]")["selections"]
    assert all(cost(row["before"]) == real_cost("a.h5", "x[()]") for row in rows)


@pytest.mark.parametrize("text, cause", [
    ("y[0]", "no dataset is named y"), ("x[6]", "outside axis 0"), ("x[0, -8]", "outside axis 1"),
    ("x[0, 0, 0, 0]", "4 indices"), ("x[3:3]", "selects nothing"), ("x[::-1]", "step"),
    ("x[1.5]", "whole number"), ("x[0", "not DATASET["), ("x[0,,1]", "no index"),
    ("x[..., ...]", "only once"), ("x[[1, 2]]", "not DATASET["), ("x[1:2:3:4]", "no slice"),
    ("x[99999999999999999999]", "whole number"), ("/[0]", "is a group")])
def test_a_bad_selection_is_named(text, cause):
    write_cube(shape=(6, 7, 8))
    done = readscope("hdf5", "advise", "a.h5", "--select", text, status=2)
    assert cause in done.stderr and not done.stdout


def test_chunks_that_cannot_be_changed_do_not_hold_up_the_others():
    write_cube(chunks=(1, 40, 60))
    with h5py.File("a.h5", "r+") as file:
        dataset = file.create_dataset("opaque", (500,), "i4", chunks=(5,), compression=32123,
                                      allow_unknown_filter=True)
        for start in range(0, 500, 5):
            dataset.id.write_direct_chunk((start,), b"opaque")
    advice = advise(SERIES, "opaque")
    audit = readscope_json("hdf5", "audit", "a.h5")
    assert list(advice["chunks"]) == ["/x"] and "/opaque" in advice["warnings"][0]
    assert "/x=" in audit["command"] and "/opaque" not in audit["command"]
    assert "/opaque" in audit["refusals"][0]


@pytest.mark.parametrize("name, dataset", [("a.h5", "x"), ("-it's $(a) é.nc", "a=b; `c` [0]"),
                                           ("new\nline\udcfe", "tab\t\x1b[2J")])
def test_pasting_an_audits_line_gives_the_predicted_cost(name, dataset):
    with h5py.File(name, "w") as file:
        for number in range(12):
            made = file.create_dataset(f"{number}/{dataset}", data=np.arange(26_000.0 + number),
                                       chunks=(100,), compression=1 if number % 2 else None)
            made.attrs["note"] = "text" * 999
    audit = ["hdf5", "audit", "--format", "json", "--"]
    [line] = [line for line in readscope("hdf5", "audit", "--", name).stdout.splitlines()
              if "hdf5 repack" in line]
    before = json.loads(readscope(*audit, name).stdout)
    after = json.loads(readscope(*audit, paste(line, "bash")).stdout)
    assert line == before["command"] and after["cost"] == before["predicted"]
    assert after["total"]["reads"] == after["cost"]["reads"] < before["total"]["reads"] / 3
    assert after["command"] is None
    assert not {"small-chunks", "scattered-metadata"} & {item["kind"] for item in after["findings"]}
    assert "repacked-2" in readscope("hdf5", "audit", "--", name).stdout


def test_an_audits_line_harms_no_read_that_it_knows_of():
    """Square chunks of 100 kB would not fit the cache, a row of them at a time."""
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=np.random.default_rng(1).random((128, 2000)), chunks=(8, 8),
                            compression=1)
    assert "--chunks" in shlex.split(readscope_json("hdf5", "audit", "a.h5")["command"])
    assert "--chunks" not in (readscope_json("hdf5", "audit", "a.h5", "--rows", 8)["command"] or "")


def test_a_large_compressed_dataset_is_predicted_to_the_byte_or_said_to_be_sampled():
    with h5py.File("a.h5", "w") as file:
        values = np.random.default_rng(1).integers(0, 50, (100, 150, 100)).cumsum(1)
        file.create_dataset("x", data=values, chunks=(1, 150, 100), compression="lzf")
        made = file.create_dataset("vast", (300, 1000, 1000), "u1", chunks=(1, 1000, 1000),
                                   compression=1)
        zeros = zlib.compress(bytes(10 ** 6), 1)
        for index in range(300):
            made.id.write_direct_chunk((index, 0, 0), zeros)
    advice = advise(SERIES)
    assert not advice["sampled"] and advice["size"]["after"] == os.path.getsize(
        paste(advice["command"]))
    assert advise("vast[:, 1, 1]")["sampled"]
