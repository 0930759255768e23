"""Each format's findings appear where a program paid for them, and not for a healthy one."""
import os
import shutil
import sys

import numpy as np
import pytest
import tifffile

from format_samples import conda_python, make_netcdf, make_tar, values, witnessed
from support import readscope, record, report, run

KINDS = {"metadata-read-again", "data-read-again", "small-chunks", "large-footer",
         "scattered-metadata", "header-walk", "interleaved-records", "strided-access"}


def findings(trace, *flags):
    return {finding["kind"]: finding for finding in report(trace, *flags)["findings"]
            if finding["kind"] in KINDS}


def by_phase(recorder, start, **phases):
    """Runs each piece of code in a phase of its own."""
    code = "".join(f"\nos.access('/dev/null/readscope/{name}', 0)\n{piece}"
                   for name, piece in phases.items())
    trace = recorder(f"import os\n{start}{code}")
    return {name: findings(trace, "--phase", name) for name in phases}


def python(code, **options):
    return record(sys.executable, "-c", code, **options)


def kinds(found):
    return {name: sorted(of_phase) for name, of_phase in found.items()}


def test_parquet():
    found = by_phase(
        conda_python, f"import pyarrow.parquet as pq; os.chdir('{witnessed('parquet')[0]}')",
        healthy="pq.read_table('usual', columns=['fare'])",
        reopened="[pq.read_metadata('usual') for _ in range(5)]",
        twice="file = pq.ParquetFile('usual'); file.read(['fare']), file.read(['fare'])",
        groups="pq.ParquetFile('groups').read(['fare'])",
        wide="pq.ParquetFile('wide').read(['c7'])")
    assert kinds(found) == {"healthy": [], "reopened": ["metadata-read-again"],
                            "twice": ["data-read-again"], "groups": ["small-chunks"],
                            "wide": ["large-footer"]}
    assert found["reopened"]["metadata-read-again"]["times"] == 5
    assert found["twice"]["data-read-again"]["object"] == "fare"
    assert found["groups"]["small-chunks"]["chunks"] == 80


def test_tensors():
    shutil.copy(witnessed("safetensors")[0] / "blob", ".")
    shutil.copy(witnessed("gguf")[0] / "little", ".")
    found = by_phase(
        conda_python, "from safetensors import safe_open; file = safe_open('blob', 'np')",
        healthy="[file.get_tensor(name) for name in file.keys()]; open('little', 'rb').read()",
        twice="[file.get_tensor(f'layer.{number}.weight') for number in (1, 2, 1)]",
        gguf="[open('little', 'rb').read() for _ in range(2)]")
    assert kinds(found) \
        == {"healthy": [], "twice": ["data-read-again"], "gguf": ["data-read-again"]}
    twice = found["twice"]["data-read-again"]
    assert (twice["object"], twice["times"], twice["repeated_bytes"]) \
        == ("layer.1.weight", 2, 1 << 18)
    assert found["gguf"]["data-read-again"]["object"] == "output.weight"


def test_zarr():
    found = by_phase(
        conda_python, f"import zarr; os.chdir('{witnessed('zarr')[0]}')",
        healthy="zarr.open('lone', mode='r')[:], zarr.open('fine', mode='r')[:]",
        files="zarr.open('scattered', mode='r')[:]",
        inner="fine = zarr.open('fine', mode='r')\n"
              "[fine[y, x] for y in range(0, 64, 8) for x in range(0, 64, 8)]")
    assert found["healthy"] == {} and list(found["files"]) == ["small-chunks"]
    assert found["files"]["small-chunks"]["files"] == 64
    assert "shard index" in found["inner"]["metadata-read-again"]["summary"]
    assert found["inner"]["small-chunks"]["chunk_bytes"] == 512


def test_arrays_and_archives():
    np.save("a.npy", values(999, 2048))
    np.savez("a.npz", x=values(99_000), y=values(99_000))
    make_tar("a.tar", [f"{number}.jpg" for number in range(60)], size=20_000)
    found = by_phase(
        python, "import numpy, tarfile",
        healthy="numpy.load('a.npy', mmap_mode='r')[7].sum(); dict(numpy.load('a.npz'))\n"
                "shard = tarfile.open('a.tar', 'r|'); [shard.extractfile(m).read() for m in shard]",
        column="numpy.load('a.npy', mmap_mode='r')[:, 7].copy()",
        indexed="file = numpy.load('a.npz'); [file['y'][i] for i in range(3)]",
        reopened="[tarfile.open('a.tar').getnames() for _ in range(3)]",
        sought="tarfile.open('a.tar').extractfile('50.jpg').read()")
    assert kinds(found) == {"healthy": [], "column": ["strided-access"], "sought": ["header-walk"],
                            "indexed": ["data-read-again"],
                            "reopened": ["header-walk", "metadata-read-again"]}
    assert found["indexed"]["data-read-again"]["object"] == "y.npy"
    assert found["sought"]["header-walk"]["headers"] == 60


def test_netcdf():
    make_netcdf("a.nc", records=99, width=20_000, names=("wind", "flag", "heat"))
    found = by_phase(python, "import netCDF4; file = netCDF4.Dataset('a.nc')",
                     healthy="[file[name][5] for name in ('wind', 'flag', 'heat')]",
                     series="file['heat'][:, 7]")
    assert kinds(found) == {"healthy": [], "series": ["interleaved-records"]}


@pytest.mark.parametrize("name, expected", [
    ("cog.tif", []), ("appended.tif", ["scattered-metadata"]), ("small.tif", ["small-chunks"])])
def test_tiff(name, expected):
    tifffile.imwrite("small.tif", values(2048, 2048, dtype="u1"), tile=(64, 64))
    run("gdal_translate", "-q", "-of", "COG", "small.tif", "cog.tif")
    run("gdal_translate", "-q", "-co", "TILED=YES", "small.tif", "appended.tif")
    run("gdaladdo", "-q", "appended.tif", 2, 4)
    trace = record("gdal_translate", "-q", "-srcwin", 0, 0, 1024, 1024, "-outsize", "50%", "50%",
                   name, "window.tif", flags=["--maps"])
    assert sorted(found := findings(trace, "--include", name)) == expected
    os.remove(name)
    assert findings(trace, "--include", name) == found


def test_requests_are_judged_as_reads_are():
    shutil.copy(witnessed("parquet")[0] / "usual", ".")
    trace = python("import os, urllib.request as web\n"
                   "url = os.environ['READSCOPE_URL'] + '/usual'\n"
                   "tail = web.Request(url, headers={'Range': 'bytes=-9000'})\n"
                   "for _ in range(4): web.urlopen(tail).read()",
                   flags=["--serve", "."])
    assert findings(trace)["metadata-read-again"]["times"] == 4
    assert "/usual." in readscope("report", trace).stdout
