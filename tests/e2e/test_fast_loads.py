"""--loads fast beside --loads step, on real programs and where a translation could go stale."""
import os
import random
import shutil
import sqlite3
import sys
import zlib
from contextlib import closing

import pytest

from support import PROCESSOR, PROGRAMS, READSCOPE, events, merged, record, report, rows, run

FAST = ["--engine", "preload", "--loads", "fast"]
x86_only = pytest.mark.skipif(PROCESSOR != "x86_64", reason="is for another processor")


def loads(trace, path=None):
    return [event for event in events(trace, path) if event["kind"] == "load"]


def summary(trace):
    """By file and phase, the count, the bytes and the ranges."""
    groups = {}
    for load in loads(trace):
        groups.setdefault((load["path"], load["phase"]), []).append(load)
    return {key: (sum(load["count"] for load in group), sum(load["bytes"] for load in group),
                  merged((load["offset"], load["length"]) for load in group))
            for key, group in groups.items()}


def assert_same_in_both_modes(*command, at_least):
    # How libc copies depends on where the buffers are, so both runs get the same addresses.
    fixed = ["setarch", "-R"] if run("setarch", "-R", "true", status=None).returncode == 0 else []
    environment = dict(os.environ, PYTHONHASHSEED="0", OPENBLAS_NUM_THREADS="1")
    untraced, results = run(*command).stdout, {}
    for mode in "step", "fast":
        traced = run(*fixed, READSCOPE, "record", "-o", f"{mode}.trace", "--engine", "preload",
                     "--loads", mode, "--", *command, env=environment)
        assert traced.stdout == untraced
        assert report(f"{mode}.trace")["complete"]
        results[mode] = summary(f"{mode}.trace")
    assert results["fast"] == results["step"]
    assert sum(count for count, _, _ in results["fast"].values()) >= at_least


def python(script, *arguments):
    return [sys.executable, "-c", script, *arguments]


def words(count):
    chance = random.Random(2)
    vocabulary = [chance.randbytes(chance.randint(1, 9)).hex() for _ in range(300)]
    return chance.choices(vocabulary, k=count)


SQLITE = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA mmap_size = 100000000")
print(database.execute("SELECT sum(number), max(name) FROM t").fetchall())
print(database.execute("SELECT number FROM t WHERE name BETWEEN 'a' AND 'b'").fetchall())
"""


def test_sqlite(tmp_path):
    with closing(sqlite3.connect("table.db")) as database, database:
        database.execute("CREATE TABLE t(number, name)")
        database.execute("CREATE INDEX by_name ON t(name)")
        database.executemany("INSERT INTO t VALUES (?, ?)", enumerate(words(1000)))
    assert_same_in_both_modes(*python(SQLITE, tmp_path / "table.db"), at_least=5000)


ZLIB = """
import mmap, sys, zlib
with open(sys.argv[1]) as file:
    mapped = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
print(zlib.crc32(zlib.decompress(mapped)), zlib.crc32(mapped), zlib.adler32(mapped))
"""


def test_zlib(tmp_path):
    (tmp_path / "text.z").write_bytes(zlib.compress(" ".join(words(4000)).encode()))
    assert_same_in_both_modes(*python(ZLIB, tmp_path / "text.z"), at_least=15000)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git(tmp_path):
    git = ["git", "-C", tmp_path / "work", "-c", "user.name=A", "-c", "user.email=a@example.org"]
    run("git", "init", "-q", "work")
    for version in range(1, 6):
        (tmp_path / "work" / "notes").write_text("\n".join(words(300 * version)))
        run(*git, "add", "notes")
        run(*git, "commit", "-qm", f"Version {version}")
    run(*git, "gc", "-q")
    assert_same_in_both_modes(*git, "log", "-p", at_least=3000)


NUMPY = """
import numpy, sys
table = numpy.memmap(sys.argv[1], "i8", "r", shape=(100, 50))
small = numpy.memmap(sys.argv[1], "u1", "r", offset=50001, shape=5000)
floats = numpy.memmap(sys.argv[1], "f4", "r", offset=60000, shape=3001)
numpy.seterr(all="ignore")
print(table[:, 7].copy().sum(), table.max(), table.T[::3].astype("f8").std(), table[[3, 90], 5:9])
print(small.argmax(), (small > 99).sum(), numpy.sort(small)[::999], table.take(small))
print(numpy.isnan(floats).sum(), numpy.nansum(numpy.exp(floats[::3])), numpy.log(floats)[::500])
"""


def test_numpy(data):
    assert_same_in_both_modes(*python(NUMPY, data), at_least=5000)


COLUMN = """
import numpy, os, sys
table = numpy.memmap(sys.argv[1], "i8", "r", shape=(1000, 50))
os.access("/dev/null/readscope/column", os.F_OK)
table[:, 7].copy()
os.access("/dev/null/readscope/rows", os.F_OK)
table[10:20].sum()
"""


@pytest.mark.parametrize("engine", ["preload", "ptrace"])
def test_a_mapped_array_gives_just_its_elements(engine, data):
    trace = record(*python(COLUMN, data), flags=["--engine", engine], timeout=600)
    seen = {phase: found for (path, phase), found in summary(trace).items() if path == str(data)}
    assert seen["column"] == (1000, 8000, [(400 * row + 56, 400 * row + 64) for row in range(1000)])
    assert seen["rows"][1:] == (4000, [(4000, 8000)])
    assert not report(trace)["approximate"]


def test_a_marker_applies_to_the_next_load_of_another_thread(data):
    trace = record(PROGRAMS / "marked_loads", data, flags=FAST)
    seen = {}
    for load in loads(trace, data):
        if load["offset"] < 4096:
            seen.setdefault(load["phase"], []).append((load["offset"], load["length"]))
    assert {phase: merged(spans) for phase, spans in seen.items()} == \
        {str(phase): [(100 * phase, 100 * phase + 100)] for phase in range(20)}


PLUGIN = """
long sum(volatile char *bytes) {
    long total = bytes[0];
    for (int i = 0; i < 100; i++)
        total += bytes[AT + i];
    return total;
}
"""
PLUGIN_HOST = """
import _ctypes, ctypes, numpy, sys
mapped = numpy.memmap(sys.argv[1], mode="r")
for name in sys.argv[2:]:
    plugin = ctypes.CDLL(name)
    print(ctypes.cast(plugin.sum, ctypes.c_void_p).value)
    plugin.sum(ctypes.c_void_p(mapped.ctypes.data))
    _ctypes.dlclose(plugin._handle)
"""


def test_another_library_at_the_same_address(data):
    for at in 1000, 2000:
        run("cc", "-shared", "-fPIC", "-O0", f"-DAT={at}", "-o", f"{at}.so", "-xc", "-",
            input=PLUGIN)
    done = run(READSCOPE, "record", *FAST, "--",
               *python(PLUGIN_HOST, data, "./1000.so", "./2000.so"))
    if len(set(done.stdout.split())) > 1:
        pytest.skip("the loader put the second library elsewhere")
    touched = [(load["offset"], load["length"]) for load in loads("readscope.trace", data)]
    assert merged(touched) == [(0, 1), (1000, 1100), (2000, 2100)]


CALLERS = """
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#define APART __attribute__((noipa))
void *(*volatile copy)(void *, const void *, size_t) = memcpy;
char one;
APART int leaf(char *at) { return *at; }
APART int left(char *at) { return leaf(at) + !copy(&one, at, 1); }
APART int right(char *at) { return leaf(at) - !copy(&one, at, 1); }
int main(int argc, char **argv) {
    char *map = mmap(0, 4096, PROT_READ, MAP_SHARED, open(argv[1], O_RDONLY), 0);
    for (int i = 0; i < 1000; i++)
        (i % 100 < 70 ? left : right)(map + i);
}
"""


@pytest.mark.parametrize("flags", [[], ["--stacks"]])
def test_a_run_never_spans_two_callers(flags, data):
    run("cc", "-g", "-O1", "-o", "callers", "-xc", "-", input=CALLERS)
    counts = {}
    for mode in "step", "fast":
        trace = record("./callers", data, flags=["--engine", "preload", "--loads", mode, *flags])
        counts[mode] = {name: row["loads"] for name, row in rows(trace, "--by", "site").items()}
    assert counts["fast"] == counts["step"]
    assert {700, 300} <= set(counts["fast"].values())


SCAN = """
import mmap, sys, zlib
with open(sys.argv[1]) as file:
    print(zlib.crc32(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)))
"""


def test_a_long_scan_leaves_a_small_trace(tmp_path):
    size = 256 << 20
    with open("zeros", "wb") as file:
        file.truncate(size)
    trace = record(*python(SCAN, tmp_path / "zeros"), flags=FAST)
    total = report(trace)["total"]
    assert (total["unique_bytes"], total["ranges"]) == (size, 1)
    assert total["loads"] > size // 100
    assert sum(part.stat().st_size for part in trace.iterdir()) < total["loads"] // 20


# The x87 unit remembers where its last instruction really ran.
WHERE = """
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
__attribute__((noipa)) int runs_in_place(void) {
    unsigned environment[7], own;
    __asm__ volatile("1: fldz; fnstenv %0; fldenv %0; fstp %%st(0); lea 1b(%%rip), %1"
                     : "=m"(environment), "=r"(own));
    return environment[3] == own;
}
int main(int argc, char **argv) {
    volatile char *map = mmap(0, 4096, PROT_READ, MAP_SHARED, open(argv[1], O_RDONLY), 0);
    int while_loading = 0, afterwards = 0;
    for (int i = 0; i < 1000; i++)
        while_loading += map[i] && runs_in_place();
    for (int i = 0; i < 100000; i++)
        afterwards += runs_in_place();
    printf("%d %d", while_loading, afterwards);
}
"""


@x86_only
def test_code_is_translated_only_while_loads_keep_coming(data):
    run("cc", "-O1", "-o", "where", "-xc", "-", input=WHERE)
    if run("./where", data).stdout != "1000 100000":
        pytest.skip("this processor does not say where an instruction ran")
    traced = run(READSCOPE, "record", "--", "./where", data)
    while_loading, afterwards = map(int, traced.stdout.split())
    assert while_loading == 0
    assert afterwards > 99000


OUT_OF_REACH = """
#include <fcntl.h>
#include <sys/mman.h>
int main(int argc, char **argv) {
    volatile short *map = mmap(0, 4096, 3, MAP_PRIVATE, open(argv[1], O_RDONLY), 0);
    map[0] = 0;
    map[1] = map[8];
    __asm__ volatile("mov %0, %%es" : : "m"(map[0]));
    return map[1] != map[8];
}
"""


@x86_only
@pytest.mark.parametrize("mode", ["fast", "step"])
def test_an_instruction_that_cannot_be_redirected_runs_and_is_reported(mode, data):
    run("cc", "-O1", "-o", "odd", "-xc", "-", input=OUT_OF_REACH)
    result = report(record("./odd", data, flags=["--loads", mode]))
    assert (result["complete"], result["total"]["loads"]) == (False, 1)
    assert any("could not be redirected" in warning for warning in result["warnings"])
