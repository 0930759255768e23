"""Real clients from conda-forge: their requests as recorded, and as predicted from a local run."""
import os
import shutil
from pathlib import Path

import pytest

from http_support import requests_in
from support import conda, readscope, readscope_json, record, report, rows, run
from web_server import make_certificate, web_server

pytestmark = pytest.mark.slow

MAKE = """
import numpy as np, xarray, zarr
random = np.random.default_rng(1).random
axes = "time", "y", "x"
cube = xarray.Dataset({name: (axes, random((12, 100, 120), dtype="f4"), {"units": "K"})
                       for name in ("tas", "pr", "ua")}, coords={"time": np.arange(12)})
cube.to_netcdf("a.nc", encoding={"tas": {"chunksizes": (1, 50, 60), "zlib": True},
                                 "pr": {"chunksizes": (1, 100, 120)}})
for name, shards in ("plain.zarr", None), ("sharded.zarr", (200, 200)):
    zarr.create_array(name, data=random((400, 400)), chunks=(50, 50), shards=shards)
(random((2048, 2048)) * 255).astype("u1").tofile("raw.bil")
open("raw.hdr", "w").write("NROWS 2048\\nNCOLS 2048\\nNBITS 8\\n")
"""


@pytest.fixture(scope="module")
def tools():
    return conda("slow-http") / "bin"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tools):
    folder = tmp_path_factory.mktemp("served")
    run(tools / "python", "-c", MAKE, cwd=folder)
    for name, options in {"cog.tif": "-of COG -co BLOCKSIZE=128",
                          "tiled.tif": "-co TILED=YES -co COMPRESS=DEFLATE"}.items():
        run(tools / "gdal_translate", *options.split(), "raw.bil", name, cwd=folder)
    return folder


def predicted_and_real(folder, client, command, name, remote="$READSCOPE_URL/{}"):
    local = record("sh", "-c", command.format(folder / name), trace="local.trace")
    done = readscope("simulate", local, "--client", client, "--requests", "--include",
                     f"{folder / name}*")
    assert "far off" not in done.stderr
    assert f"--client {client}" in readscope("simulate", local).stderr
    served = record("sh", "-c", command.format(remote.format(name)), flags=["--serve", folder])
    return ([tuple(map(int, line.split(","))) for line in done.stdout.split()[1:]],
            [(line.offset, line.length) for line in requests_in(served)
             if line.length and line.path.startswith(f"/{name}")])


def test_the_model_of_netcdf_c(folder, tools):
    Path("job.py").write_text("import sys, xarray\ncube = xarray.open_dataset(sys.argv[1], engine="
                              "'netcdf4')\ncube.tas[3].load(), cube.pr[:, 0, 0].load()\n"
                              "cube.ua[2:4, :, 5].load()")
    predicted, real = predicted_and_real(folder, "netcdf-c", f"{tools}/python job.py {{}}", "a.nc",
                                         "$READSCOPE_URL/{}#mode=bytes")
    assert predicted == real and len(real) > 30


@pytest.mark.parametrize("name, window", [("cog.tif", "300 300 400 300"),
                                          ("cog.tif", "900 900 5 5"),
                                          ("tiled.tif", "300 300 400 600"),
                                          ("tiled.tif", "900 900 5 5"),
                                          ("raw.bil", "300 300 400 300")])
def test_the_model_of_gdal(folder, tools, name, window):
    predicted, real = predicted_and_real(
        folder, "gdal", f"{tools}/gdal_translate -srcwin {window} {{}} out.tif", name,
        "/vsicurl/$READSCOPE_URL/{}")
    assert sorted(predicted) == sorted(real) and len(real) > 1


@pytest.mark.parametrize("name, slack", [("plain.zarr", 0), ("sharded.zarr", 4096)])
def test_the_model_of_zarr(folder, tools, name, slack):
    """Python's buffer rounds up the end of a range that it reads from a local shard."""
    Path("job.py").write_text("import sys, zarr\n"
                              "zarr.open_array(sys.argv[1], mode='r')[10:320, 30]")
    predicted, real = predicted_and_real(folder, "zarr", f"{tools}/python job.py {{}}", name)
    assert len(predicted) == len(real) > 4
    for guess, request in zip(sorted(predicted), sorted(real)):
        assert guess[0] == request[0] and 0 <= guess[1] - request[1] <= slack


OPENINGS = {"netcdf4": "url + '#mode=bytes'",
            "h5netcdf": "fsspec.filesystem('http').open(url, cache_type='none')"}


@pytest.mark.parametrize("engine", OPENINGS)
def test_xarray_over_https_by_variable_and_line_and_gated(folder, tools, engine):
    identity = make_certificate(".")
    job = ("import sys, fsspec, netCDF4, xarray\n"
           f"url = sys.argv[1]; netCDF4.rc_set('HTTP.SSL.CAINFO', '{identity[0]}')\n"
           "for _ in range(1):\n"
           f"    with xarray.open_dataset({OPENINGS[engine]}, engine='{engine}') as cube:\n"
           "        cube.tas[3].load()\n        cube.pr[:, 0, 0].load()\n")

    def recorded(code):
        Path("job.py").write_text(code)
        with web_server(folder, identity) as server:
            trace = record(tools / "python", "job.py", f"{server.url}/a.nc",
                           flags=["--http", "--stacks", "--local", f"{server.url}={folder}"],
                           env={**os.environ, "SSL_CERT_FILE": str(identity[0])})
        assert requests_in(trace, server.url) == server.log
        assert report(trace)["complete"]
        return trace

    trace = recorded(job)
    chunks = {(row["keys"]["object"], row["keys"]["caller"].split("job.py:")[1][0]): row["requests"]
              for row in rows(trace, "--by", "object,caller,structure").values()
              if row["keys"]["structure"] == "chunk"}
    assert chunks == {("/tas", "5"): 4, ("/pr", "6"): 12}
    readscope("check", trace, "--baseline", "base.json", "--update")
    readscope("check", recorded(job), "--baseline", "base.json")
    breaches = readscope_json("check", recorded(job.replace("range(1)", "range(2)")), "--baseline",
                              "base.json", status=1)["breaches"]
    assert any(breach["metric"] == "requests" for breach in breaches)


def test_ncdump(folder, tools):
    shutil.copy(folder / "a.nc", ".")
    with web_server(".") as server:
        trace = record(tools / "ncdump", "-v", "pr", f"{server.url}/a.nc#mode=bytes",
                       flags=["--http"])
    assert requests_in(trace, server.url) == server.log and len(server.log) > 12
