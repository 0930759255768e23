"""Programs that nobody wrote for readscope behave the same under it, and strace agrees with it."""
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import DATA, PROGRAMS, READSCOPE, events, merged, report, run

READ_CALLS = "read,pread64,readv,preadv,preadv2"
JEMALLOC = Path("/usr/lib/x86_64-linux-gnu/libjemalloc.so.2")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def python(script, *arguments):
    return [sys.executable, "-c", script, *arguments]


def traced(command, flags=(), comparable=lambda output: output, **options):
    """Check that tracing changes nothing and misses nothing, and return the trace."""
    need(str(command[0]))
    plain = run(*command, **options)
    recorded = run(READSCOPE, "record", "-o", "out.trace", *flags, "--", *command, **options)
    assert comparable(recorded.stdout) == comparable(plain.stdout)
    assert recorded.stderr == plain.stderr
    summary = report("out.trace")
    assert (summary["complete"], summary["warnings"]) == (True, [])
    return Path("out.trace")


def lengths_read(trace, path):
    return sorted(event["length"] for event in events(trace, path) if event["kind"] == "read")


def loaded(trace, path):
    return merged((e["offset"], e["length"]) for e in events(trace, path) if e["kind"] == "load")


def lengths_strace_sees(command, path, **options):
    need("strace")
    run("strace", "-ff", "-o", "witness", "-s", "0", "-e", f"trace={READ_CALLS}", "-P", path,
        *command, **options)
    lines = "".join(log.read_text() for log in Path().glob("witness.*"))
    return sorted(map(int, re.findall(r"\) += (\d+)$", lines, re.MULTILINE)))


def check_against_strace(command, path, **options):
    trace = traced(command, **options)
    lengths = lengths_read(trace, path)
    assert lengths and lengths == lengths_strace_sees(command, path, **options)
    return trace


@pytest.fixture
def hdf5_file(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "sample.h5", "w") as file:
        for name in "abc":
            file.create_dataset(f"group/{name}", data=range(3000), chunks=(100,), compression=1)
    return tmp_path / "sample.h5"


def test_h5dump(hdf5_file):
    check_against_strace(["h5dump", hdf5_file], hdf5_file)


def test_h5py(hdf5_file):
    script = "import h5py, sys; print(h5py.File(sys.argv[1])['group/b'][::7].sum())"
    check_against_strace(python(script, hdf5_file), hdf5_file)


@pytest.mark.parametrize("kind", ["classic", "netCDF-4"])
def test_netcdf(kind, tmp_path):
    need("ncgen")
    path = tmp_path / "sample.nc"
    run("ncgen", "-k", kind, "-o", path,
        input="netcdf s { dimensions: x = 3; variables: int v(x); data: v = 1, 2, 3; }")
    check_against_strace(["ncdump", path], path)


@pytest.mark.parametrize("mode", ["fast", "step"])
def test_numpy_column(mode, tmp_path):
    path = tmp_path / "table.bin"
    path.write_bytes((DATA * 4)[:4_000_000])
    script = ("import numpy, sys; "
              "print(numpy.memmap(sys.argv[1], 'i8', 'r', shape=(1000, 500))[:, 7].copy().sum())")
    trace = traced(python(script, path), ["--loads", mode])
    assert loaded(trace, path) == [(4000 * row + 56, 4000 * row + 64) for row in range(1000)]


POOL = """
import mmap, multiprocessing, os, sys
fd = os.open(sys.argv[1], os.O_RDONLY)
view = mmap.mmap(fd, 0, prot=mmap.PROT_READ)
def work(index):
    return os.pread(fd, 100 + index, 1000 * index)[0] + view[5000 * index]
with multiprocessing.get_context("fork").Pool(3) as pool:
    print(pool.map(work, range(20)))
"""


def test_multiprocessing_pool(data):
    trace = traced(python(POOL, data))
    assert lengths_read(trace, data) == list(range(100, 120))
    assert loaded(trace, data) == [(5000 * index, 5000 * index + 1) for index in range(20)]


def test_sqlite_with_mmap_size(tmp_path):
    need("sqlite3")
    path = tmp_path / "rows.db"
    run("sqlite3", path, "create table t as select value, hex(value * value) as text "
                         "from generate_series(1, 3000)")
    query = "pragma mmap_size = 100000000; select sum(value), max(text) from t"
    trace = check_against_strace(["sqlite3", path, query], path)
    pages = {start // 4096 for start, _ in loaded(trace, path)}
    assert pages >= set(range(1, path.stat().st_size // 4096))


def test_sqlite_writes_ahead_through_shared_memory(tmp_path):
    traced(["sqlite3", tmp_path / "log.db",
            "pragma journal_mode = wal; pragma mmap_size = 1000000; drop table if exists t; "
            "create table t as select value from generate_series(1, 500); "
            "pragma wal_checkpoint(truncate); vacuum; select sum(value) from t"])


def test_git(tmp_path):
    need("git")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init", "-q")
    for version in range(3):
        Path("notes.txt").write_text(DATA[:2000 * (version + 1)].hex("\n", 30))
        run(*git, "add", "notes.txt")
        run(*git, "commit", "-qm", f"Version {version}")
    run(*git, "repack", "-adq")
    pack, = tmp_path.glob(".git/objects/pack/*.pack")
    trace = check_against_strace([*git, "log", "-p"], pack)
    assert sum(end - start for start, end in loaded(trace, pack)) > 0.9 * pack.stat().st_size


def test_ripgrep_reading(data):
    check_against_strace(["rg", "--no-mmap", "-ac", "ab", data], data)


def test_ripgrep_mapping(data):
    assert loaded(traced(["rg", "--mmap", "-ac", "ab", data]), data) == [(0, len(DATA))]


def test_tar(data):
    check_against_strace(["tar", "-czf", "archive.tgz", data.name], data)


@pytest.mark.parametrize("engine", ["sync", "psync", "vsync", "pvsync", "pvsync2", "posixaio",
                                    "libaio", "io_uring", "splice", "mmap"])
def test_fio(engine, data):
    need("fio")
    command = ["fio", "--name=job", f"--filename={data}", f"--ioengine={engine}", "--rw=randread",
               "--bs=4k", "--size=256k", "--readonly", "--output-format=json", "--disk_util=0"]
    if run(*command, status=None).returncode != 0:
        pytest.skip(f"this machine cannot run fio's {engine} engine")
    trace = traced(command, comparable=lambda out: json.loads(out)["jobs"][0]["read"]["io_bytes"])
    blocks = sorted((e["offset"], e["length"]) for e in events(trace, data))
    if engine == "mmap":
        assert merged(blocks) == [(0, 256 << 10)]
    else:
        assert blocks == [(offset, 4096) for offset in range(0, 256 << 10, 4096)]


NODE = """
const fs = require("fs"), path = process.argv[1];
console.log(fs.readFileSync(path).length);
fs.createReadStream(path, {start: 5}).on("data", part => console.log(part.length, part[0]));
"""


def test_node(data):
    check_against_strace(["node", "-e", NODE, data], data)


JAVA = """
import java.nio.channels.FileChannel;
import java.nio.file.Path;

public class Mapped {
    public static void main(String[] arguments) throws Exception {
        FileChannel file = FileChannel.open(Path.of(arguments[0]));
        var bytes = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
        long sum = 0;
        for (int i = 0; i < 30000; i++) {
            sum += bytes.getLong(32 * i);
            try {
                sum += (i % 1000 == 0 ? null : arguments).length;
            } catch (NullPointerException error) {
                sum++;
            }
        }
        System.out.println(sum);
    }
}
"""


def test_java_with_a_mapped_buffer(data):
    need("javac")
    Path("Mapped.java").write_text(JAVA)
    run("javac", "-J-XX:TieredStopAtLevel=1", "Mapped.java")
    trace = traced(["java", "Mapped", data])
    assert loaded(trace, data) == [(32 * i, 32 * i + 8) for i in range(30000)]


def check_allocating_reader(program, data, flags, **options):
    trace = traced([PROGRAMS / program, "read_and_map", data], flags, **options)
    assert lengths_read(trace, data) == [100_000]
    assert loaded(trace, data) == ([(800, 808)] if flags else []) + [(500_000, 500_008)]


@pytest.mark.parametrize("flags", [[], ["--buffers", "64k"]], ids=["plain", "buffers"])
def test_under_jemalloc(flags, data):
    if not JEMALLOC.exists():
        pytest.skip("jemalloc is not installed")
    check_allocating_reader("allocating_reader", data, flags,
                            env={**os.environ, "LD_PRELOAD": str(JEMALLOC)})


@pytest.mark.parametrize("flags", [[], ["--buffers", "64k"]], ids=["plain", "buffers"])
def test_built_with_address_sanitizer(flags, data):
    check_allocating_reader("sanitized_reader", data, flags)
