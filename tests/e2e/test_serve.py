"""`record --serve`, and what reports and gates make of URLs."""
import json
import os
import re
import socket
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from http_support import SERVED, requests_in
from support import (BUILD, DATA, ROOT, events, make_data, readscope, readscope_json, record,
                     report, rows, run)
from web_server import web_server

ENGINES = pytest.mark.parametrize("flags", [[], ["--http"], ["--engine", "ptrace"],
                                            ["--http", "--engine", "ptrace"]], ids=" ".join)
ASK = """
import http.client, json, os
connection = http.client.HTTPConnection(os.environ["READSCOPE_URL"].removeprefix("http://"))
def ask(path, span=None, method="GET"):
    connection.request(method, path, headers={"Range": span} if span else {})
    reply = connection.getresponse()
    return reply.status, reply.read(), reply.headers
def phase(name):
    os.access("/dev/null/readscope/" + name, 0)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path):
    (tmp_path / "www").mkdir()
    make_data(tmp_path / "www")
    return tmp_path / "www"


def serve(code, *flags, **options):
    return record(sys.executable, "-c", ASK + code, flags=["--serve", "www", *flags], **options)


@ENGINES
def test_each_request_counts_once_in_its_phase(flags):
    trace = serve("ask('/data.bin?SECRET', 'bytes=5-9'); ask('/data.bin', method='HEAD')\n"
                  "phase('two'); ask('/data.bin', 'bytes=0-1,-3'); ask('/absent')\n"
                  "ask('/data.bin')", *flags)
    assert requests_in(trace) == [
        ("GET", "/data.bin", 206, 5, 5), ("HEAD", "/data.bin", 200, 0, 0),
        ("GET", "/data.bin", 206, 0, 2), ("GET", "/data.bin", 206, len(DATA) - 3, 3),
        ("GET", "/absent", 404, 0, 0), ("GET", "/data.bin", 200, 0, len(DATA))]
    result = report(trace)
    assert result["complete"] and not result["warnings"]
    assert [(row["name"], row["requests"], row["reads"]) for row in result["rows"]] == [
        ("main", 2, 0), ("two", 3, 0)]
    assert sum(line["count"] for line in events(trace) if line["kind"] == "request") == 5
    assert not any(b"SECRET" in path.read_bytes() for path in trace.iterdir())


def test_a_client_in_go():
    Path("get.go").write_text(
        'package main\nimport ("io"; "net/http"; "os")\nfunc main() {\n'
        ' reply, _ := http.Get(os.Getenv("READSCOPE_URL") + "/data.bin")\n'
        ' io.ReadAll(reply.Body)\n}')
    run("go", "build", "get.go", env={**os.environ, "CGO_ENABLED": "0"})
    trace = record("./get", flags=["--serve", "www"])
    assert requests_in(trace) == [("GET", "/data.bin", 200, 0, len(DATA))]
    assert not report(trace)["warnings"]
    with web_server("www") as server:
        trace = record("./get", env={**os.environ, "READSCOPE_URL": server.url})
    assert "--http" in report(trace)["warnings"][0]


def test_ranges_as_the_standard_has_them():
    serve("""
import email
data = open("www/data.bin", "rb").read()
for span, part in {"0-0": data[:1], "7-": data[7:], "-9": data[-9:], "5-99999999": data[5:],
                   "-99999999": data, "3-4, 99999999-": data[3:5]}.items():
    assert ask("/data.bin", "bytes=" + span)[:2] == (206, part), span
for span in "bytes=9-3", "bytes=-", "bytes=", "bytes=a-b", "lines=1-2", "bytes=1-2-3":
    assert ask("/data.bin", span)[:2] == (200, data), span
for span in f"bytes={len(data)}-", "bytes=-0":
    assert ask("/data.bin", span)[0] == 416
_, body, headers = ask("/data.bin", "bytes=300000-700000,1-2")
head = f"Content-Type: {headers['Content-Type']}\\r\\n\\r\\n".encode()
assert [part["Content-Range"] for part in email.message_from_bytes(head + body).get_payload()] == [
    f"bytes {span}/{len(data)}" for span in ("300000-700000", "1-2")]
assert data[300000:700001] in body and ask("/data.bin", method="PUT")[0] == 405
open("www/a b%.bin", "w").close()
assert ask("/a%20b%25.bin")[:2] == (200, b"")
""")


def test_nothing_outside_the_folder_is_served(folder):
    Path("outside").write_text("private")
    Path("www2").mkdir()
    Path("www2/near").write_text("private")
    links = {"out": "../outside", "up": "..", "near": "../www2/near", "in": "data.bin"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    serve("for path in ('/../outside', '/%2e%2e/outside', '/..%2foutside', '/out', '/up/outside',\n"
          "             '/near', '/' + os.path.abspath('outside'), '/pipe', '/'):\n"
          " assert ask(path)[:2] == (404, b''), path\nassert ask('/in')[0] == 200")


def test_the_server_ends_with_the_run_and_leaves_nothing(tmp_path):
    (tmp_path / "tmp").mkdir()
    done = readscope("record", "--serve", "www", "--latency", "1h", "--", "sh", "-c",
                     "echo $READSCOPE_URL; curl -s -m 0.2 $READSCOPE_URL/data.bin", status=28,
                     env={**os.environ, "TMPDIR": str(tmp_path / "tmp")})
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(done.stdout.rpartition(":")[2])))
    assert not any((tmp_path / "tmp").iterdir())
    assert requests_in("readscope.trace") == [("GET", "/data.bin", 0, 0, 0)]


def test_latency_and_bandwidth_are_lower_bounds():
    trace = serve("ask('/data.bin', 'bytes=0-0'); ask('/data.bin')", "--latency", "50ms",
                  "--bandwidth", "10MB")
    small, large = (line["duration_ns"] / 1e9 for line in events(trace)
                    if line["kind"] == "request")
    assert small >= 0.05 and large >= 0.05 + len(DATA) / 10e6


@pytest.mark.parametrize("flags, cause", [
    (["--serve", "absent"], "absent: No such file"), (["--serve", "www/data.bin"], "not a folder"),
    (["--latency", "1ms"], "needs --serve"), (["--serve", ".", "--bandwidth", "0"], "more than 0"),
    (["--serve", "www", "--latency", "-1"], "latency"), (["--local", "http://a=."], "needs --http"),
    (["--http", "--local", "www"], "URL_PREFIX=DIR"),
    (["--http", "--local", "http://a=no"], "no: No such")])
def test_bad_usage(flags, cause):
    assert cause in readscope("record", *flags, "--", "true", status=2).stderr


READ_HDF5 = """import fsspec, h5py, os, sys
url = (sys.argv[2:] or [os.environ["READSCOPE_URL"]])[0] + "/a%20b.h5"
file = h5py.File(fsspec.filesystem("http").open(url, cache_type="none"), rdcc_nbytes=0)
for _ in range(int(sys.argv[1])):
    file["tas"][:]
"""


@pytest.fixture
def job(folder):
    with h5py.File(folder / "a b.h5", "w") as file:
        file.create_dataset("tas", data=np.arange(8000.0), chunks=(1000,))
    Path("job.py").write_text(READ_HDF5)
    return lambda *words, flags=("--serve", "www"), **options: record(
        sys.executable, "job.py", *words, flags=flags, **options)


def test_requests_are_named_by_object_call_and_line(job):
    trace = job(2, flags=["--serve", "www", "--stacks"])
    chunks = rows(trace, "--by", "object,structure")["/tas / chunk"]
    assert (chunks["requests"], chunks["fetched_bytes"]) == (16, 2 * chunks["unique_bytes"])
    assert chunks["unique_bytes"] == 64000
    assert rows(trace, "--by", "api")["H5Dread"]["requests"] >= 16
    assert list(rows(trace, "--by", "file")) == [f"{SERVED}/a%20b.h5"]
    callers = rows(trace, "--by", "caller,structure")
    assert [row["requests"] for name, row in callers.items()
            if "job.py:5" in name and name.endswith("/ chunk")] == [16]


def test_the_report_shows_bytes_fetched_twice_and_requests_in_a_row(job):
    result = report(job(2))
    [url] = result["urls"]
    assert url["refetched_bytes"] == url["fetched_bytes"] - url["unique_bytes"] >= 64000
    waits = result["request_waits"]
    assert sum(row["in_a_row"] for row in waits) == result["total"]["requests"]
    chain = {(row["object"], row["structure"]): row["requests"] for row in result["request_chain"]}
    assert chain["/tas", "chunk"] == 16
    text = readscope("report", "out.trace").stdout
    assert "fetched twice" in text and "in a row" in text


def test_parallel_requests_wait_once():
    trace = record("sh", "-c",
                   "curl -s -Z --parallel-immediate -r 0-9 $READSCOPE_URL/data.bin?[1-6]",
                   flags=["--serve", "www", "--latency", "1s"])
    [row] = report(trace)["request_waits"]
    assert (row["requests"], row["in_a_row"], row["most_at_once"]) == (6, 1, 6)


def test_the_gate_fails_when_requests_double(job):
    readscope("check", job(1), "--baseline", "base.json", "--update")
    readscope("check", job(1, trace="same.trace"), "--baseline", "base.json")
    doubled = job(2, trace="doubled.trace")
    breaches = readscope_json("check", doubled, "--baseline", "base.json", status=1)["breaches"]
    assert {"requests", "fetched_bytes"} <= {breach["metric"] for breach in breaches}
    changes = readscope_json("diff", "out.trace", doubled)["changes"]
    assert any(change["metric"] == "requests" for change in changes)
    for budget in "total.requests=16", "total.fetched_bytes=100kB", "total.bytes=100kB":
        readscope("check", doubled, "--max", budget, status=1)
    readscope("check", doubled, "--client", "s3fs", "--max", "total.requests=0")


def test_predicted_requests_are_not_among_the_bytes_read():
    trace = record("head", "-c", "10", "www/data.bin")
    readscope("check", trace, "--client", "s3fs", "--max", "total.bytes=100kB")
    readscope("check", trace, "--client", "s3fs", "--max", "total.fetched_bytes=100kB", status=1)


def test_local_copies_name_a_real_servers_bytes(job, folder):
    with web_server("www") as server:
        bare = job(1, server.url, flags=["--http"], trace="bare.trace")
        trace = job(1, server.url, flags=["--http", "--local", f"{server.url.upper()}/=www"])
        kept = job(1, server.url, flags=["--http", "--maps", "--local", f"{server.url}=www"],
                   trace="kept.trace")
    assert "--local" in report(bare, "--by", "object")["warnings"][0]
    assert rows(trace, "--by", "object")["/tas"]["raw_bytes"] == 64000
    os.utime(folder / "a b.h5")
    assert "has changed" in report(trace, "--by", "object")["warnings"][0]
    assert rows(kept, "--by", "object")["/tas"]["raw_bytes"] == 64000
    (folder / "a b.h5").write_bytes((folder / "a b.h5").read_bytes() + b"more")
    assert "another size" in report(trace, "--by", "object")["warnings"][0]


def test_every_view_takes_a_url(job):
    trace = job(1)
    for form in "text", "markdown", "csv", "html":
        assert "a%20b.h5" in readscope("report", trace, "--by", "file", "--format", form).stdout
    items = json.loads(readscope("dump", trace, "--format", "perfetto", "--no-merge").stdout)
    assert sum(item.get("cat") == "request" for item in items["traceEvents"]) == report(
        trace, "--include", "*.h5")["total"]["requests"]


def test_the_manuals_walk_through():
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs" / "http.md").read_text(), re.M | re.S)
    path = f"{BUILD}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    _, shown, gated = (run("sh", "-ec", block, env={**os.environ, "PATH": path}).stdout
                       for block in blocks)
    assert re.search(r"^/tas .*job.py:4", shown, re.M)
    assert "requests" in gated and gated.endswith("exit 1\n")
