"""Durations, and what came from storage."""
import csv
import io
import json
import os
import sys

import pytest

from support import ROOT, events, readscope, record, report, rows

ENGINES = pytest.mark.parametrize("engine", ["preload", "ptrace"])
SIZE = 16 << 20
PRELUDE = """
import mmap, os, time
def phase(name): os.access('/dev/null/readscope/' + name, os.F_OK)
fd = os.open('big.bin', os.O_RDONLY)
def drop(): os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
def read_all():
    for offset in range(0, os.fstat(fd).st_size, 1 << 16): os.pread(fd, 1 << 16, offset)
"""


def run_script(body, *flags):
    return record(sys.executable, "-c", PRELUDE + body, flags=flags)


def blocks_read():
    with open("/proc/thread-self/io") as counts:
        return int(counts.read().split("\nread_bytes: ")[1].split()[0])


@pytest.fixture
def big(tmp_path):
    with open(tmp_path / "big.bin", "wb") as file:
        file.write(os.urandom(SIZE))
        file.flush()
        os.fsync(file.fileno())
    return tmp_path / "big.bin"


@pytest.fixture
def on_disk(big):
    with open(big, "rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        before = blocks_read()
        file.read()
        if blocks_read() - before < SIZE:
            pytest.skip("this file system keeps its files in memory")


@ENGINES
def test_sleep_is_not_reading(big, engine):
    trace = run_script("phase('work'); read_all(); time.sleep(0.3); read_all()", "--engine", engine)
    work = rows(trace)["work"]
    reads = events(trace, big)
    assert all(read["duration_ns"] > 0 for read in reads)
    assert work["read_ns"] == sum(read["duration_ns"] for read in reads)
    assert work["time_ns"] - work["read_ns"] >= 0.3e9


def test_the_slowest_reads_and_percentiles_are_those_of_the_dump(big):
    trace = run_script("read_all(); os.pread(fd, 1 << 24, 0)")
    durations = sorted(read["duration_ns"] for read in events(trace, big))
    result = report(trace)
    assert [read["duration_ns"] for read in result["slowest_reads"]] == durations[:-4:-1]
    assert result["read_times"]["max_ns"] == durations[-1]
    assert result["read_times"]["p50_ns"] == pytest.approx(durations[128], rel=0.02)
    assert result["read_times"]["p99_ns"] == pytest.approx(durations[254], rel=0.02)


@ENGINES
@pytest.mark.usefixtures("on_disk")
def test_cold_and_warm_reads_are_told_apart(engine):
    phases = rows(run_script("drop(); phase('cold'); read_all(); phase('warm'); read_all()",
                             "--engine", engine))
    assert phases["cold"]["disk_bytes"] == pytest.approx(SIZE, rel=0.1)
    assert phases["warm"]["disk_bytes"] < SIZE / 10


@pytest.mark.usefixtures("on_disk")
def test_what_another_file_brought_from_disk_is_not_charged_to_the_next_read(big):
    (big.parent / "small.bin").write_bytes(bytes(1 << 20))
    trace = run_script("""
drop()
small = os.open('small.bin', os.O_RDONLY)
mmap.mmap(fd, 0, prot=mmap.PROT_READ).find(b'there is no such text')
os.pread(small, 1 << 20, 0)""", "--loads", "off")
    assert report(trace, "--include", "small.bin")["total"]["disk_bytes"] == 0


@pytest.mark.parametrize("flags", ["--loads fast", "--loads step", "--loads page",
                                   "--engine ptrace"])
@pytest.mark.usefixtures("on_disk")
def test_major_faults_count_as_waiting(flags):
    trace = run_script("""
drop()
mapping = mmap.mmap(fd, 0, prot=mmap.PROT_READ)
for name in 'cold', 'warm':
    phase(name)
    for offset in range(0, len(mapping), 2 << 20): mapping[offset]
    time.sleep(0.2)""", *flags.split())
    cold, warm = rows(trace)["cold"], rows(trace)["warm"]
    assert cold["disk_bytes"] >= 8 * 4096 and warm["disk_bytes"] == 0
    assert 0 < cold["fault_ns"] == cold["read_ns"] <= cold["time_ns"] - 0.2e9
    assert warm["read_ns"] == 0


@ENGINES
def test_prefetches_show_and_are_no_reads(big, engine):
    trace = run_script("""
import ctypes
os.posix_fadvise(fd, 4096, 8192, os.POSIX_FADV_WILLNEED)
os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_RANDOM)
ctypes.CDLL(None).readahead(fd, ctypes.c_long(15 << 20), ctypes.c_long(4 << 20))
mapping = mmap.mmap(fd, 1 << 20, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ,
                    offset=1 << 20)
mapping.madvise(mmap.MADV_WILLNEED, 8192, 4096)""", "--engine", engine)
    lines = readscope("dump", trace, "--kinds", "prefetch", "--include", big).stdout.splitlines()
    assert [(line["call"], line["offset"], line["length"]) for line in map(json.loads, lines)] == [
        ("fadvise", 4096, 8192), ("readahead", 15 << 20, 1 << 20), ("mmap", 1 << 20, 1 << 20),
        ("madvise", (1 << 20) + 8192, 4096)]
    total = report(trace)["total"]
    assert (total["prefetched_bytes"], total["reads"], total["unique_bytes"]) == (
        (2 << 20) + 12288, 0, 0)
    assert events(trace, big) == []


def test_a_prefetch_is_no_part_of_a_layout():
    trace = record(sys.executable, "-c", """import numpy, os
numpy.save('a.npy', numpy.arange(5000))
fd = os.open('a.npy', 0)
os.posix_fadvise(fd, 0, 8192, os.POSIX_FADV_WILLNEED)
os.read(fd, 1000)""")
    total = report(trace, "--by", "object")["total"]
    assert [total[f"{kind}_bytes"] for kind in ("metadata", "raw", "unattributed")] == [128, 872, 0]


def test_format_1_shows_what_it_lacks_as_unknown():
    old = ROOT / "tests/data/trace-format-1"
    result = report(old)
    for row in [*result["rows"], result["total"], result["runtime"]]:
        assert [row[key] for key in ("read_ns", "disk_bytes", "opens", "stats", "listings",
                                     "failed_lookups")] == [None] * 6
    assert result["read_times"]["p50_ns"] is None and result["slowest_reads"] == []
    assert {read["duration_ns"] for read in events(old) if read["kind"] == "read"} == {None}
    table = csv.DictReader(io.StringIO(readscope("report", old, "--format", "csv").stdout))
    assert {row["read_ns"] for row in table} == {""}
    assert "format 1" in readscope("dump", old, "--kinds", "open").stderr


def test_the_sample_of_format_2_opens_whole():
    result = report(ROOT / "tests/data/trace-format-2", "--by", "phase,caller")
    assert result["complete"]
    assert [(row["name"], row["reads"], row["loads"]) for row in result["rows"]] == [
        ("parent / <module> (sample.py:7)", 2, 0), ("tree / <module> (sample.py:15)", 0, 1)]
    total = result["total"]
    assert (total["opens"], total["failed_lookups"], total["prefetched_bytes"]) == (1, 1, 4096)
    assert total["read_ns"] > 0


def test_perfetto_merges_what_cannot_be_seen(big):
    trace = run_script("for i in range(150000): os.pread(fd, 8, i * 16)")
    merged, whole = (readscope("dump", trace, "--format=perfetto", "--include", big, *flags).stdout
                     for flags in ([], ["--no-merge"]))
    items = [item for item in json.loads(merged)["traceEvents"] if item.get("cat") == "read"]
    assert sum(item["args"].get("count", 1) for item in items) == 150000
    assert len(items) <= 20001 and whole.count('"cat":"read"') == 150000


def test_the_strip_of_a_file_that_was_hardly_read_is_low(big):
    trace = run_script("for i in range(512): os.pread(fd, 4000, i // 2 << 16)")
    assert "▁" * 24 in readscope("report", trace).stdout
