"""`record --http` gives the requests that the server logged, and none of their secrets."""
import os
import re
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from http_support import requests_in
from support import DATA, events, readscope, record, report
from web_server import make_certificate, web_server

RANGES = [(0, 8), (70000, 300000), (len(DATA) - 5, 5), (0, 8)]
EACH_RANGE = f"for start, size in {RANGES}:\n span = f'bytes={{start}}-{{start + size - 1}}'\n "
CLIENTS = {
    "urllib": "import urllib.request as u\n" + EACH_RANGE +
              "u.urlopen(u.Request(url, headers={'Range': span})).read()",
    "requests": "import requests\ns = requests.Session()\ns.head(url)\n" + EACH_RANGE +
                "s.get(url, headers={'Range': span})",
    "fsspec": "import fsspec\nf = fsspec.filesystem('http').open(url, cache_type='none')\n" +
              EACH_RANGE + "f.seek(start); f.read(size)",
}


@pytest.fixture(scope="module")
def identity(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("identity"))


@pytest.fixture(autouse=True)
def trust(identity, monkeypatch):
    for name in "SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE":
        monkeypatch.setenv(name, str(identity[0]))


@pytest.fixture(params=["plain", "tls"])
def server(request, identity, data):
    with web_server(".", identity if request.param == "tls" else None) as server:
        yield server


@pytest.fixture
def plain(data):
    with web_server(".") as server:
        yield server


def python(code, url, flags=("--http",), **options):
    return record(sys.executable, "-c", f"import sys\nurl = sys.argv[1]\n{code}", url, flags=flags,
                  **options)


def curl(*arguments, flags=("--http",), **options):
    return record("curl", "-s", *arguments, flags=flags, **options)


def assert_as_logged(trace, server, at_least=1):
    assert requests_in(trace, server.url) == server.log
    result = report(trace)
    assert result["complete"] and not result["warnings"]
    assert result["total"]["requests"] == server.requests >= at_least
    assert result["total"]["fetched_bytes"] == sum(line.length for line in server.log)


@pytest.mark.parametrize("client", CLIENTS)
def test_pythons_clients(server, client):
    assert_as_logged(python(CLIENTS[client], f"{server.url}/data.bin"), server, len(RANGES))


def test_curl_with_every_kind_of_reply(server):
    steps = [["-r", "5-70000", "data.bin"], ["-I", "data.bin"], ["data.bin"], ["absent"],
             ["-r", "-100", "data.bin"], ["-r", "9-20", "chunked/data.bin"],
             ["-r", "0-9,5000-90000,200000-", "data.bin"], ["-r", "3-4,9-2000", "chunked/data.bin"],
             ["-r", "100-200", "whole/data.bin"], ["-L", "-r", "7-77", "moved/data.bin"],
             ["-r", "1-50000", "closing/data.bin"], ["-r", "10-9000", "short/data.bin"],
             ["--data-binary", "@data.bin", "-H", "Expect: 100-continue", "--expect100-timeout",
              "0.01", "absent"], ["flaky/data.bin"], ["flaky/data.bin"], ["-r", "0-0", "data.bin"]]
    words = [word for *options, path in steps
             for word in ["--next", "-o", os.devnull, *options, f"{server.url}/{path}"]]
    assert_as_logged(curl(*words[1:]), server, len(steps))


def test_many_at_once_from_threads_tasks_and_forks(server):
    trace = python("""
import aiohttp, asyncio, multiprocessing.pool, urllib.request as u
def get(i):
    u.urlopen(u.Request(url, headers={"Range": f"bytes={i}-{i * 999}"})).read()
async def gather():
    async def one(i):
        await (await session.get(url, headers={"Range": f"bytes={i}-{i * 9999}"})).read()
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=5)) as session:
        await asyncio.gather(*map(one, range(40)))
with multiprocessing.Pool(2) as forks, multiprocessing.pool.ThreadPool(3) as threads:
    waits = forks.map_async(get, range(6)), threads.map_async(get, range(6))
    asyncio.run(gather())
    [wait.get() for wait in waits]""", f"{server.url}/data.bin")
    assert sorted(requests_in(trace, server.url)) == sorted(server.log) and len(server.log) == 52
    assert report(trace)["complete"]


def test_retries_after_dropped_connections(server):
    trace = python("import requests, urllib3\ns = requests.Session()\n"
                   "s.mount('http', s.adapters.clear() or requests.adapters.HTTPAdapter(\n"
                   " max_retries=urllib3.Retry(2)))\ns.get(url)",
                   f"{server.url}/silent/data.bin", status=1)
    assert_as_logged(trace, server, 3)
    assert {line.status for line in server.log} == {0}


@pytest.mark.parametrize("library", ["libcurl-gnutls.so.4", "libcurl.so.4", "renamed"])
def test_libcurl_loaded_late(identity, data, library):
    """A wheel carries its libraries under other names."""
    if library == "renamed":
        paths = subprocess.check_output(["ldconfig", "-p"], text=True)
        for name in "libssl.so.3", "libcurl.so.4":
            content = Path(re.search(rf"{name} .* => (.*)", paths)[1]).read_bytes()
            copy = Path(name.replace("ssl", "xyz"))
            copy.write_bytes(content.replace(b"libssl.so", b"libxyz.so"))
    code = ("import ctypes as c, ssl\n" + "c.CDLL('./libxyz.so.3')\n" * (library == "renamed") +
            f"curl = c.CDLL({'./libcurl.so.4' if library == 'renamed' else library!r})\n"
            "curl.curl_easy_init.restype = c.c_void_p\neasy = c.c_void_p(curl.curl_easy_init())\n"
            f"for key, text in (10002, url), (10007, '3-9'), (10065, '{identity[0]}'):\n"
            " curl.curl_easy_setopt(easy, key, text.encode())\n"
            "assert not curl.curl_easy_perform(easy) and not curl.curl_easy_perform(easy)")
    with web_server(".", identity) as server:
        trace = python(code, f"{server.url}/data.bin", flags=["--http", "--loads", "off"])
    assert requests_in(trace, server.url) == server.log and len(server.log) == 2


@pytest.mark.parametrize("way", ["tls", "prior-knowledge"])
def test_http2(identity, data, way):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    keys = [identity[1], identity[0]] if way == "tls" else ["--no-tls"]
    sizes = {f"f{i}": 7 ** i for i in range(8)}
    for name, size in sizes.items():
        Path(name).write_bytes(DATA[:size])
    with subprocess.Popen(["nghttpd", "-a", "127.0.0.1", "-b", "40", "--trailer", "x: y", str(port),
                           *keys]) as daemon:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert daemon.poll() is None
                time.sleep(0.01)
            url = f"http{'s' * (way == 'tls')}://127.0.0.1:{port}"
            command = (["curl", "-s", "-Z", "-H", "Cookie: SECRET" + "x" * 40000] if way == "tls"
                       else ["nghttp", "-n", "--continuation"])
            trace = record(*command, *(f"{url}/{name}?SECRET" for name in sizes), flags=["--http"])
        finally:
            daemon.terminate()
    assert sorted(requests_in(trace, url)) == [("GET", f"/{name}", 200, 0, size)
                                               for name, size in sizes.items()]
    assert report(trace)["complete"]
    assert_holds_no_secret(trace)


def assert_holds_no_secret(trace):
    for path in trace.iterdir():
        assert not re.search(b"SECRET|secret-|U0VDUkVU", path.read_bytes()), path


def test_secrets_reach_no_byte_of_the_trace(server):
    Path("data.bin").write_text("SECRET-body\n" * 1000)
    url = server.url.replace("//", "//SECRET-user:SECRET-word@")
    url += "/moved/data.bin?sig=SECRET#SECRET"
    Path("job.py").write_text(
        "import os, subprocess, sys, requests\nurl = sys.argv[1]\n"
        "os.path.exists(url), os.path.exists('/vsicurl/' + url)\n"
        "open(url.rpartition('/')[2], 'w')\n"
        "requests.post(url, data=sys.argv[2], cookies={'a': sys.argv[2]},\n"
        "              headers={'X-Token': sys.argv[2], 'Range': 'bytes=0-99'})\n"
        "subprocess.run(['curl', '-sL', '-H', 'Authorization: Bearer ' + sys.argv[2],\n"
        "                '-u' + sys.argv[2] + ':x', '--url', url])\n")
    trace = record(sys.executable, "job.py", url, "SECRET", "--token=SECRET",
                   flags=["--http", "--stacks", "--local", f"{url}=."])
    assert_holds_no_secret(trace)
    assert [line.path for line in requests_in(trace, server.url)] == [
        line.path for line in server.log]
    assert report(trace)["command_line"].endswith(
        f"job.py {server.url}/moved/data.bin '*' '--token=*'")


def test_a_request_has_the_phase_in_which_it_began(plain):
    trace = python("import os, urllib.request as u\nos.access('/dev/null/readscope/ask', 0)\n"
                   "reply = u.urlopen(url)\nos.access('/dev/null/readscope/take', 0)\n"
                   "if not os.fork(): os._exit(0)\nos.wait(); reply.read()",
                   f"{plain.url}/data.bin")
    [line] = [line for line in events(trace) if line["kind"] == "request"]
    assert (line["phase"], line["length"]) == ("ask", len(DATA))
    assert line["duration_ns"] > 0
    total = report(trace)["total"]
    assert (total["reads"], total["read_bytes"], total["unique_bytes"]) == (0, 0, len(DATA))


def test_a_reply_that_is_left_unread_counts_as_far_as_it_came(plain):
    trace = python("import os, socket\ns = socket.create_connection(('127.0.0.1', url))\n"
                   "for byte in b'GET /data.bin HTTP/1.1\\r\\nHost: A:80\\r\\n\\r\\n':\n"
                   " s.sendmsg([b'', bytes([byte])])\n"
                   "head = b''\nwhile not head.endswith(b'\\r\\n\\r\\n'):\n"
                   " s.recv(9, socket.MSG_PEEK); head += os.read(os.dup(s.fileno()), 1)\n"
                   "s.recv(1000, socket.MSG_WAITALL); os._exit(0)", plain.server_port)
    assert requests_in(trace, "http://a") == [("GET", "/data.bin", 200, 0, 1000)]
    assert report(trace)["complete"]


def test_through_a_proxys_tunnel(identity, data):
    def relay(source, target):
        while piece := source.recv(65536):
            target.sendall(piece)

    def proxy():
        with listener.accept()[0] as near, socket.create_connection(server.server_address) as far:
            near.recv(4096)
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=relay, args=(far, near), daemon=True).start()
            relay(near, far)

    with web_server(".", identity) as server, socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=proxy, daemon=True).start()
        trace = curl("--noproxy", "", "-x", f"127.0.0.1:{listener.getsockname()[1]}",
                     "-o", os.devnull, f"{server.url}/data.bin")
    assert_as_logged(trace, server)


def undecoded_bytes(trace):
    result = report(trace)
    [warning] = result["warnings"]
    assert not result["complete"] and "--serve" in warning
    readscope("check", trace, "--max", "total.requests=9", status=2)
    return int(re.search(r"([\d,]+) bytes", warning)[1].replace(",", ""))


def test_another_protocol_is_admitted_even_by_a_killed_process():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=lambda: listener.accept()[0].sendall(DATA[:5000])).start()
        trace = python("import os, socket\ns = socket.create_connection(('127.0.0.1', url))\n"
                       "s.recv(5000, socket.MSG_WAITALL); os.kill(os.getpid(), 9)",
                       listener.getsockname()[1], status=-9)
    assert undecoded_bytes(trace) == 5000


def test_tls_that_is_built_in_is_admitted(identity, data):
    Path("Get.java").write_text(
        "class Get { public static void main(String[] a) throws Exception {"
        " new java.net.URL(a[0]).openStream().readAllBytes(); } }")
    subprocess.run(["keytool", "-importcert", "-noprompt", "-file", identity[0],
                    "-keystore", "trust", "-storepass", "simple"], check=True, capture_output=True)
    with web_server(".", identity) as server:
        trace = record("java", "-XX:TieredStopAtLevel=1", "-Djavax.net.ssl.trustStore=trust",
                       "-Djavax.net.ssl.trustStorePassword=simple", "Get.java",
                       f"{server.url}/data.bin", flags=["--http", "--loads", "off"])
    assert len(DATA) < undecoded_bytes(trace) < len(DATA) * 1.05


def test_a_socket_that_another_program_reads_is_admitted(plain):
    trace = record("bash", "-c", f"exec 3<>/dev/tcp/127.0.0.1/{plain.server_port}; printf 'GET "
                   "/closing/data.bin HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3 >/dev/null; true",
                   flags=["--http"])
    assert undecoded_bytes(trace) > len(DATA)


def test_ptrace_admits_what_it_cannot_decode(plain):
    trace = curl("-o", os.devnull, f"{plain.url}/data.bin?SECRET",
                 flags=["--http", "--engine", "ptrace"])
    assert len(DATA) < undecoded_bytes(trace) < len(DATA) + 1000
    assert_holds_no_secret(trace)


def test_a_refused_certificate_leaves_the_trace_complete(identity, data, monkeypatch):
    monkeypatch.setenv("CURL_CA_BUNDLE", str(make_certificate(".")[0]))
    with web_server(".", identity) as server:
        result = report(curl(f"{server.url}/data.bin", status=60))
    assert result["complete"] and result["total"]["requests"] == 0


def test_a_server_in_the_traced_process_is_not_counted(identity, data):
    trace = python(f"sys.path.insert(0, '{Path(__file__).parent}')\n"
                   "import web_server, urllib.request\n"
                   f"with web_server.web_server('.', {tuple(map(str, identity))}) as server:\n"
                   " urllib.request.urlopen(server.url + url).read()", "/data.bin")
    result = report(trace)
    assert result["complete"] and result["total"]["requests"] == 1


@pytest.mark.parametrize("size, warns", [(len(DATA), True), (1000, False)])
def test_without_the_flag_much_traffic_is_pointed_out(server, size, warns):
    trace = curl("-r", f"0-{size}", "-o", os.devnull, f"{server.url}/data.bin", flags=[])
    result = report(trace)
    assert result["complete"] and result["total"]["requests"] is None
    assert any("--http" in warning for warning in result["warnings"]) == warns
    assert ("--http" in readscope("check", trace, "--max", "total.bytes=1MB").stderr) == warns
