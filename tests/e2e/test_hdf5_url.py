"""The hdf5 commands on a URL give what they give on the file, from few requests."""
import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import BUILD, readscope, readscope_json, run
from web_server import make_certificate, web_server


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    values = np.random.default_rng(1).random((100, 100))
    for libver in ("earliest", "latest"):
        with h5py.File(folder / f"{libver}.h5", "w", libver=libver) as file:
            for i in range(120):
                dataset = file.create_dataset(f"group{i % 5}/d{i}", data=values,
                                              chunks=(25, 50) if i % 2 else None,
                                              compression="gzip" if i % 4 == 1 else None)
                dataset.attrs["units"] = f"unit {i}"
            file["names"] = np.array(["a", "bc"] * 50, dtype=h5py.string_dtype())
    (folder / "empty.h5").touch()
    (folder / "text.h5").write_text("not HDF5\n" * 10000)
    return folder


@pytest.fixture
def server(folder):
    with web_server(folder) as server:
        yield server


@pytest.mark.parametrize("name", ["earliest.h5", "latest.h5"])
@pytest.mark.parametrize("way", ["", "moved/", "chunked/", "single/", "first/"])
def test_the_map_is_the_files_from_little_of_it(server, folder, name, way):
    remote = readscope_json("hdf5", "map", f"{server.url}/{way}{name}")
    assert remote["rows"] == readscope_json("hdf5", "map", folder / name)["rows"]
    fetched = sum(line.length for line in server.log if line.status == 206)
    assert fetched < (folder / name).stat().st_size / 10
    assert server.requests <= (150 if way in ("single/", "first/") else 20)
    assert sum(line.status != 206 for line in server.log) <= 1


@pytest.mark.parametrize("name", ["earliest.h5", "latest.h5"])
@pytest.mark.parametrize("words", ["/group1/d1", "/group3/d3 --rows 7", "/group2/d2", "/names",
                                   "/group1/d1 --rows 7 --chunk-cache 0"])
def test_the_audit_is_the_files_from_little_of_it(server, folder, name, words):
    words = [*words.split(), "--quick", "--format", "json"]
    done = readscope("hdf5", "audit", f"{server.url}/{name}?s=SECRET", *words)
    remote = json.loads(done.stdout)
    local = json.loads(readscope("hdf5", "audit", folder / name, *words).stdout)
    assert remote["causes"] == local["causes"] and remote["complete"]
    assert remote["total"]["read_bytes"] == local["total"]["read_bytes"] > 0
    assert remote["findings"] == local["findings"]
    assert sum(line.length for line in server.log) < (folder / name).stat().st_size / 10
    assert "SECRET" not in done.stdout + done.stderr


def test_the_audits_line_fetches_and_repacks(server):
    command = readscope_json("hdf5", "audit", f"{server.url}/earliest.h5")["command"]
    run("sh", "-c", command, env={"PATH": f"{BUILD}:{os.environ['PATH']}"})
    readscope("hdf5", "verify", "earliest.h5", "earliest.repacked.h5")


def test_extents_over_tls(folder):
    identity = make_certificate(".")
    with web_server(folder, identity) as server:
        command = "hdf5", "extents", f"{server.url}/latest.h5", "/group1/d1"
        assert "SSL_CERT_FILE names" in readscope(*command, status=2).stderr
        remote = readscope(*command, env={"SSL_CERT_FILE": str(identity[0])})
    assert remote.stdout == readscope("hdf5", "extents", folder / "latest.h5", "/group1/d1").stdout


@pytest.mark.parametrize("command", [["map"], ["extents", "/names"], ["audit"]])
@pytest.mark.parametrize("path, cause", [
    ("absent.h5", "status 404"), ("flaky/latest.h5", "status 503"),
    ("whole/latest.h5", "ignores Range"), ("short/latest.h5", "the body is short"),
    ("changing/latest.h5", "its ETag went from"), ("shifted/latest.h5", "did not send the range"),
    ("silent/latest.h5", "Empty reply"), ("empty.h5", "it is empty"),
    ("text.h5", "no HDF5 signature")])
def test_a_fault_is_one_clear_error(server, command, path, cause):
    url = server.url.replace("//", "//user:SECRET@") + f"/{path}?signature=SECRET"
    done = readscope("hdf5", command[0], url, *command[1:], status=2)
    assert done.stderr.startswith(f"readscope: error: {server.url}/{path}: ")
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert not done.stdout and "SECRET" not in done.stderr


def test_a_server_that_stalls_times_out(server):
    done = readscope("hdf5", "map", f"{server.url}/stalled/latest.h5", status=2,
                     env={**os.environ, "READSCOPE_HTTP_TIMEOUT": "1"})
    assert "timed out" in done.stderr


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_signed_url_is_shown_without_its_signature(server, form):
    shown = readscope("hdf5", "map", f"{server.url}/latest.h5?s=SECRET", "--format", form).stdout
    assert f"{server.url}/latest.h5" in shown and "SECRET" not in shown


def test_every_shared_file_maps_as_it_does_on_disk(shared):
    with web_server(shared / "data" / "hdf5") as server:
        for path in sorted(Path(server.folder).glob("*.[hnm]*")):
            local, remote = (readscope("hdf5", "map", name, "--format", "csv", status=None)
                             for name in (path, f"{server.url}/{path.name}"))
            assert (remote.returncode, remote.stdout) == (local.returncode, local.stdout), path
