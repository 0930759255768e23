"""What `hdf5 repack` writes still opens in the libraries above HDF5, and under any libhdf5."""
import os

import anndata
import h5py
import netCDF4
import numpy as np
import pandas
import pytest
import scipy.sparse
import tables

from hdf5_contents import differing
from repack_samples import write
from support import ROOT, conda, readscope, readscope_json, run

LAYOUTS = [[], ["--page-size", "16k"]]


def repack(*flags, source="in.h5", **options):
    return readscope_json("hdf5", "repack", source, "out.h5", *flags, **options)


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF4_CLASSIC"])
@pytest.mark.parametrize("flags", LAYOUTS)
def test_netcdf_reads_and_extends_the_result(form, flags):
    with netCDF4.Dataset("in.h5", "w", format=form) as file:
        file.history = "a long story " * 500
        for name, length in ("time", None), ("y", 6), ("x", 5):
            file.createDimension(name, length)
        file.createVariable("x", "f8", "x")[:] = np.arange(5)
        for name in "tas", "pr", "hus":
            variable = file.createVariable(name, "f4", ("time", "y", "x"), zlib=True, fill_value=-9)
            variable.setncatts({letter: letter for letter in "zyxwvutsrqp"})
            variable[:9] = np.arange(270).reshape(9, 6, 5)
        if form == "NETCDF4":
            group = file.createGroup("inner")
            group.createVariable("names", str, "x")[1] = "one"
            pair = file.createCompoundType(np.dtype([("a", "i2"), ("b", "f8")]), "pair")
            group.createVariable("pairs", pair, "y")[0] = (1, 2.0)
            group.createVariable("runs", file.createVLType("i4", "run"), "x")[2] = np.int32([1, 2])
            sky = file.createEnumType("u1", "sky", {"clear": 0, "cloud": 1})
            group.createVariable("skies", sky, "x", fill_value=0)[:] = np.uint8([0, 1, 0, 1, 1])
    repack("--chunks", "tas=64x3x5", *flags)
    before, after = (run("ncdump", "-n", "same", name).stdout for name in ("in.h5", "out.h5"))
    assert before == after and run("ncdump", "-k", "in.h5").stdout == run(
        "ncdump", "-k", "out.h5").stdout
    with netCDF4.Dataset("out.h5", "a") as file:
        assert file["tas"].chunking() == [64, 3, 5] and file["tas"].filters()["zlib"]
        file["tas"][9] = 1
        file.createVariable("more", "i4", ("time", "x"))[:] = 2
    assert "(10 currently)" in run("ncdump", "-h", "out.h5").stdout


@pytest.mark.parametrize("flags", LAYOUTS)
def test_pytables_queries_and_extends_the_result(flags):
    rows = np.array([(n, n / 2, b"r%d" % n, n % 2, n) for n in range(3000)],
                    [("n", "i4"), ("half", "f8"), ("name", "S6"), ("odd", "?"), ("z", "c16")])
    with tables.open_file("in.h5", "w", title="A title") as file:
        for library in "zlib", "blosc", "bzip2":
            file.create_table("/", library, rows, filters=tables.Filters(5, library))
        file.root.blosc.cols.n.create_index()
        file.root.zlib.attrs.pickled = {"a": [1, 2]}
        file.create_vlarray("/", "objects", tables.ObjectAtom()).append({"b": 3})
        file.create_earray("/", "times", tables.Time64Atom(), (0,)).append([1.5, 2.25])
        file.create_soft_link("/", "soft", "/zlib")
    repack("--chunks", "zlib=500", *flags)
    with tables.open_file("out.h5", "a") as file:
        root = file.root
        assert file.title == "A title" and root.zlib.attrs.pickled == {"a": [1, 2]}
        for table in root.zlib, root.blosc, root.bzip2, root.soft():
            assert np.array_equal(table[:], rows) and table.filters.complevel == 5
        assert root.blosc.will_query_use_indexing("n == 7")
        assert list(root.blosc.read_where("n == 7")["name"]) == [b"r7"]
        assert root.objects[0] == {"b": 3} and list(root.times) == [1.5, 2.25]
        root.blosc.append(rows[:5])
        assert root.blosc.nrows == 3005


@pytest.mark.parametrize("flags", LAYOUTS)
def test_anndata_reads_the_result(flags):
    cells = pandas.DataFrame({"kind": pandas.Categorical(["b", "t"] * 20), "size": range(40)},
                             index=[f"cell {n}" for n in range(40)])
    matrix = scipy.sparse.random(40, 30, 0.2, "csr", "f4", random_state=1)
    anndata.AnnData(matrix, obs=cells, obsm={"pca": np.ones((40, 2))}, uns={"note": {"a": "b"}},
                    dtype="f4").write_h5ad("in.h5", compression="gzip")
    repack("--chunks", "X/data=100", *flags)
    found = anndata.read_h5ad("out.h5")
    assert found.obs.equals(cells) and (found.X != matrix).nnz == 0
    assert found.uns["note"] == {"a": "b"} and found.obsm["pca"].sum() == 80


def run_script(environment, name, *arguments):
    return run(conda(environment) / "bin" / "python", ROOT / "tests" / "e2e" / "repack_scripts.py",
               name, *arguments).stdout


@pytest.mark.slow
@pytest.mark.parametrize("flags", LAYOUTS)
def test_pynwb_reads_and_validates_the_result(flags):
    run_script("slow-nwb", "write_nwb", "in.h5")
    repack("--chunks", "acquisition/trace/data=250x4", *flags)
    before, after = (run_script("slow-nwb", "read_nwb", name) for name in ("in.h5", "out.h5"))
    assert before == after


@pytest.mark.slow
def test_plugins_encode_new_chunks_and_are_not_needed_for_old_ones():
    folder, *names = run_script("slow-nwb", "write_with_plugins", "in.h5").split()
    wanted = run_script("slow-nwb", "read_with_plugins", "in.h5")
    repack()
    assert run_script("slow-nwb", "read_with_plugins", "out.h5") == wanted
    os.unlink("out.h5")
    flags = [word for name in names for word in ("--chunks", f"{name}=64x16")]
    repack("--libhdf5", conda("slow-nwb"), *flags, env={**os.environ, "HDF5_PLUGIN_PATH": folder})
    assert run_script("slow-nwb", "read_with_plugins", "out.h5") == wanted


@pytest.mark.parametrize("name", ["references", "scales_latest", "filters", "types", "virtual",
                                  "little_or_nothing_latest", "chunk_indexes", "shared_heap_users",
                                  "offsets_4_lengths_8"])
def test_what_libhdf5_2_writes_opens_wherever_its_input_did(name, tmp_path):
    path = write(name, tmp_path)
    assert repack("--libhdf5", conda("hdf5-2"), source=path)["libhdf5"].startswith("2.")
    assert differing(path, "out.h5") == []


@pytest.mark.parametrize("flags", LAYOUTS)
def test_the_types_and_references_of_libhdf5_2_are_kept(flags):
    library = ["--libhdf5", conda("hdf5-2")]
    run_script("hdf5-2", "write_newest", "in.h5", "x")
    repack(*library, "--chunks", "zipped=7", *flags)
    found = run_script("hdf5-2", "read_newest", "out.h5")
    assert found == run_script("hdf5-2", "read_newest", "in.h5") and "/x" in found
    run_script("hdf5-2", "write_newest", "other.h5", "y")
    said = readscope("hdf5", "verify", "out.h5", "other.h5", *library, status=1).stdout
    assert "/references: 3 values differ" in said and "differ in 1 way" in said
    if h5py.version.hdf5_version_tuple < (2,):
        assert "--libhdf5" in readscope("hdf5", "repack", "in.h5", "old.h5", status=2).stderr
