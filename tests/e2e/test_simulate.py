"""simulate, against a server's logs, the real fsspec and the real libhdf5."""
import inspect
import json
import random
import sys
from pathlib import Path

import fsspec
import fsspec.caching
import h5py
import numpy
import pytest

from range_server import serving
from support import readscope, readscope_json, record

CACHES = ["none", "all", "readahead", "first", "blockcache", "mmap", "bytes"]
IS_OLD_FSSPEC = "block" in fsspec.caching.caches
# fsspec 2022.11 cannot open an HTTP file with the cache "all".
HTTP_CACHES = [cache for cache in CACHES if cache != "all" or not IS_OLD_FSSPEC]
INSTALLED = ["--fsspec", "2022.11" if IS_OLD_FSSPEC else "2026.9"]


def installed_name(cache):
    return "block" if cache == "blockcache" and IS_OLD_FSSPEC else cache


def requests(*arguments):
    header, *lines = readscope("simulate", *arguments, "--requests").stdout.splitlines()
    assert header == "offset,length"
    return [tuple(map(int, line.split(","))) for line in lines]


def ranges_file(ranges, size):
    Path("ranges.csv").write_text("".join(f"{offset},{length}\n" for offset, length in ranges))
    return ["--ranges", "ranges.csv", "--size", size]


def record_python(code, **options):
    return record(sys.executable, "-c", code, **options)


def write_sample(path, **options):
    with h5py.File(path, "w", **options) as file:
        for number in range(24):
            dataset = file.create_dataset(f"group{number % 4}/d{number}", data=numpy.arange(6000),
                                          chunks=(250,) if number % 3 else None)
            dataset.attrs["note"] = "n" * 40 * number


def browse(source, **options):
    with h5py.File(source, "r", **options) as file:
        file.visititems(lambda _, item: dict(item.attrs) and None)
        file["group1/d13"][()]
        file["group0/d12"][500:530]
        file["group3/d23"][::1000]


def record_browsing(path, trace):
    return record_python(f"import h5py\n{inspect.getsource(browse)}"
                         f"browse(open({str(path)!r}, 'rb', buffering=0))", trace=trace)


@pytest.fixture(scope="module")
def browsed(tmp_path_factory):
    """An HDF5 file, and a trace of its being read from disk."""
    path = tmp_path_factory.mktemp("browsed") / "sample.h5"
    write_sample(path)
    return path, record_browsing(path, path.with_suffix(".trace"))


def test_every_log_of_a_real_server(shared):
    folder = shared / "data" / "range-caches"
    logs = sorted(folder.glob("*-*.csv"))
    assert len(logs) >= 15
    for log in logs:
        cache, block = log.stem.split("-")
        done = readscope("simulate", "--ranges", folder / "reads.csv", "--size", 48718494,
                         "--cache", cache, "--block", block, "--requests")
        assert done.stdout.splitlines() == log.read_text().splitlines(), log.name


@pytest.mark.parametrize("cache", CACHES)
def test_random_reads_against_fsspecs_own_classes(cache):
    for seed, (block, size) in enumerate([(1, 300), (16, 4096), (16, 4099), (700, 5000), (64, 50)]):
        chance = random.Random(seed)
        ranges, expected, offset = [], [], 0

        def fetch(start, end):
            length = max(min(end, size) - start, 0)
            expected.extend([(start, length)] if length else [])
            return bytes(length)

        real = fsspec.caching.caches[installed_name(cache)](block, fetch, size)
        for _ in range(400):
            offset = chance.choice([offset + chance.randint(-40, 40), chance.randrange(size),
                                    chance.randrange(size) // block * block]) % size
            length = min(chance.choice([1, 8, block, 2 * block, 40 * block]), size - offset)
            ranges.append((offset, length))
            real._fetch(offset, offset + length)
        assert requests(*ranges_file(ranges, size), "--cache", cache, "--block", block,
                        *INSTALLED) == expected, (block, size)


@pytest.mark.parametrize("cache", HTTP_CACHES)
def test_h5py_and_fsspec_over_loopback(browsed, cache):
    path, trace = browsed
    for block in (4096, 100_000):
        with serving(path) as (url, seen):
            with fsspec.filesystem("http").open(url, cache_type=installed_name(cache),
                                                block_size=block) as remote:
                browse(remote)
        assert seen
        assert requests(trace, "--cache", cache, "--block", block, *INSTALLED) == seen


@pytest.mark.parametrize("pages", [1, 4, 1000])
def test_libhdf5s_page_buffer_over_loopback(tmp_path, pages):
    path = tmp_path / "paged.h5"
    write_sample(path, fs_strategy="page", fs_page_size=8192)
    with serving(path) as (url, seen):
        with fsspec.filesystem("http").open(url, cache_type="none") as remote:
            browse(remote, page_buf_size=pages * 8192)
    trace = record_browsing(path, "paged.trace")
    assert requests(trace, "--cache", "none", "--page-buffer", pages * 8192) == seen


def test_the_sweeps_last_line_runs_and_makes_the_requests_it_promised(browsed):
    path, trace = browsed
    sweep = ["simulate", trace, "--sweep", "--latency", "1ms", "--bandwidth", "10MB/s", *INSTALLED]
    result = readscope_json(*sweep)
    seconds = [row["seconds"] for row in result["rows"]]
    best = result["recommendation"]
    assert seconds == sorted(seconds) and best["seconds"] == seconds[0] < seconds[-1]
    assert {row["cache"] for row in result["rows"]} == set(map(installed_name, HTTP_CACHES))

    line = readscope(*sweep).stdout.splitlines()[-1]
    assert line == best["python"]
    with serving(path) as (url, seen):
        scope = {"fsspec": fsspec, "url": url}
        exec(line, scope)
        browse(scope["f"])
    assert (len(seen), sum(length for _, length in seen)) == (best["requests"],
                                                              best["fetched_bytes"])


def test_phases_time_price_and_the_whole_file():
    Path("r.csv").write_text("phase,offset,length\nopen,0,100\nread,5000000,300\nopen,50,100\n")
    command = ["simulate", "--ranges", "r.csv", "--size", "10MB", "--cache", "blockcache",
               "--block", "1MB", "--latency", "50ms", "--bandwidth", "2MB",
               "--request-price", "1", "--gb-price", "10"]
    result = readscope_json(*command)
    assert [(row["name"], row["requests"], row["fetched_bytes"], row["wanted_bytes"])
            for row in result["rows"]] == [("open", 1, 10**6, 200), ("read", 1, 10**6, 300)]
    figures = ["requests", "amplification", "seconds", "dollars"]
    assert [result["total"][key] for key in figures] == pytest.approx([2, 4000, 1.1, 0.022])
    assert [result["whole_file"][key] for key in figures] == pytest.approx([1, 2e4, 5.05, 0.101])
    for form in ("text", "markdown", "csv"):
        assert "download the whole file" in readscope(*command, "--format", form).stdout
    assert "50 ms latency" in readscope(*command).stdout


@pytest.mark.parametrize("client, first_request", [
    ("fsspec-http", 8 + (5 << 20)), ("s3fs", 8 + (50 << 20)), ("xarray", 4 << 20),
    ("ros3-1.12", 8), ("ros3-1.14", 16 << 20), ("ros3-2.2", 16 << 20)])
def test_presets_and_which_come_from_source_alone(client, first_request):
    source = [*ranges_file([(0, 8)], "1G"), "--client", client]
    assert requests(*source) == [(0, first_request)]
    assert ("source alone" in readscope("simulate", *source).stdout) == client.startswith("ros3")


def test_each_opening_and_each_process_has_its_own_cache(data):
    trace = record_python("""import os
first, second = (os.open("data.bin", os.O_RDONLY) for _ in range(2))
for descriptor in (first, second, os.dup(first)):
    os.pread(descriptor, 10, 0)
if os.fork() == 0:
    os.pread(first, 10, 0)
    os._exit(0)
os.wait()
os.pread(first, 10, 20)""")
    assert requests(trace, "--cache", "mmap", "--block", "4k") == [(0, 4096)] * 3
    assert readscope_json("simulate", trace)["whole_file"]["fetched_bytes"] == data.stat().st_size


def test_loads_replay_like_reads(data):
    trace = record_python("""import mmap
with open("data.bin", "rb") as file:
    view = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
for offset in range(0, 40960, 1024):
    view[offset]""")
    assert requests(trace, "--cache", "none") == [(1024 * n, 1) for n in range(40)]
    assert requests(trace, "--cache", "blockcache", "--block", "16k") == [
        (16384 * n, 16384) for n in range(3)]


def test_loads_from_a_traced_buffer_stand_for_the_read_that_filled_it(data):
    trace = record_python("""import os
buffer = bytearray(1 << 20)
os.preadv(os.open("data.bin", os.O_RDONLY), [buffer], 0)
buffer[70000], buffer[900000]
os._exit(0)""", flags=["--buffers", "512k"])
    assert requests(trace, "--cache", "none") == [(70000, 1), (900000, 1)]
    assert "in place of the 1 read" in readscope("simulate", trace).stderr


def test_the_sieve_buffer_is_pointed_out():
    with h5py.File("a.h5", "w") as file:
        file["plain"] = numpy.zeros((2000, 50))
        file.create_dataset("chunked", data=numpy.zeros(32768), chunks=(8192,))

    def warnings(source, selection):
        trace = record_python(f"import h5py; h5py.File({source}){selection}")
        done = readscope("simulate", trace, "--format", "json")
        assert ("sieve" in done.stderr) == any("sieve" in text
                                               for text in json.loads(done.stdout)["warnings"])
        return done.stderr

    assert "sieve" in warnings("'a.h5'", "['plain'][:, 7]")
    assert warnings("'a.h5'", "['chunked'][()]") == ""
    assert warnings("open('a.h5', 'rb', buffering=0)", "['plain'][:, 7]") == ""


@pytest.mark.parametrize("arguments, cause", [
    ("", "either a TRACE or --ranges"),
    ("--ranges r.csv", "--size"),
    ("--ranges missing.csv --size 9", "missing.csv"),
    ("--ranges r.csv --size 9 --cache readhead", "readahead"),
    ("--ranges r.csv --size 9 --cache mmap --block 0", "--block"),
    ("--ranges r.csv --size 9 --cache mmap --client s3fs", "either --client or --cache"),
    ("--ranges r.csv --size 9 --cache mmap --gap 1", "--gap"),
    ("--ranges r.csv --size 9 --page-buffer 1M", "--page-size"),
    ("--ranges r.csv --size 9 --bandwidth 0", "--bandwidth"),
    ("--ranges r.csv --size 9 --sweep --requests", "--sweep")])
def test_bad_usage(arguments, cause):
    Path("r.csv").write_text("0,8\n")
    done = readscope("simulate", *arguments.split(), status=2)
    assert cause in done.stderr and done.stdout == ""


def test_concurrency_divides_the_waits_and_not_the_transfer():
    Path("reads.csv").write_text("".join(f"{i * 1000},100\n" for i in range(10)))
    source = "simulate", "--ranges", "reads.csv", "--size", "1MB", "--cache", "none"
    result = readscope_json(*source, "--latency", "1s", "--bandwidth", "500", "--concurrency", 4)
    assert (result["total"]["seconds"], result["pricing"]["concurrency"]) == (3 + 2, 4)
    assert "at least 1" in readscope(*source, "--concurrency", 0, status=2).stderr


@pytest.mark.parametrize("client", ["netcdf-c", "gdal", "zarr", "remfile", "gcsfs"])
def test_only_unchecked_clients_are_marked(client):
    source = "simulate", "--ranges", "-", "--size", "1MB", "--client", client
    is_unchecked = client in ("remfile", "gcsfs")
    assert readscope_json(*source, input="0,9")["from_source_only"] == is_unchecked
    assert ("unchecked" in readscope(*source, input="0,9").stdout) == is_unchecked


def test_a_client_that_does_not_fit_the_library_is_pointed_out():
    def misfit(trace, client):
        return "far off" in readscope("simulate", trace, "--client", client).stderr

    h5py.File("a.nc", "w").close()
    by_netcdf = record("ncdump", "a.nc", trace="netcdf.trace")
    by_h5dump = record("h5dump", "a.nc")
    assert misfit(by_netcdf, "xarray") and not misfit(by_netcdf, "netcdf-c")
    assert misfit(by_h5dump, "netcdf-c") and not misfit(by_h5dump, "xarray")
