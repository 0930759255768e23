"""Phases and --by api from the HDF5 call that an unchanged program is in."""
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from sites_support import ENGINES, compile_program, need
from support import readscope, record, report, rows, run

h5py = pytest.importorskip("h5py")
numpy = pytest.importorskip("numpy")

DIRECT_BYTES, CALLBACK_BYTES = 400_000, 240_000

H5PY_READER = """
import h5py, os, sys
def phase(name):
    if sys.argv[3] == "marked":
        os.access("/dev/null/readscope/" + name, os.F_OK)
phase("open")
file = h5py.File(open(sys.argv[1], "rb", 0) if sys.argv[2] == "object" else sys.argv[1], "r")
phase("list")
file.visititems(lambda name, item: None)
phase("read")
file["direct"][...]
"""


@pytest.fixture
def sample():
    with h5py.File("sample.h5", "w") as file:
        file["direct"] = numpy.arange(DIRECT_BYTES // 4, dtype="i4")
        file["group/in_callback"] = numpy.arange(CALLBACK_BYTES // 4, dtype="i4")
    return Path("sample.h5").resolve()


def hdf5_flags(*options):
    found = run(need("pkg-config"), *options, "hdf5-serial", status=None)
    if found.returncode:
        pytest.skip("pkg-config does not know hdf5-serial")
    return found.stdout.split()


def library_folder():
    return Path(hdf5_flags("--libs-only-L")[0][2:])


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return compile_program("hdf5_reader.c", tmp_path_factory.mktemp("hdf5") / "reader",
                           *hdf5_flags("--cflags", "--libs"))


def check_calls(trace):
    phases = rows(trace)
    assert list(phases) == ["open", "list", "read"]
    assert phases["read"]["read_bytes"] == DIRECT_BYTES + CALLBACK_BYTES
    calls = rows(trace, "--by", "api")
    assert calls["H5Dread"]["reads"] == 2
    assert calls["H5Fopen"]["reads"] == phases["open"]["reads"]
    assert set(calls) == {"H5Fopen", "H5Lvisit", "H5Oopen", "H5Dread"}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("flags", [[], ["--stacks"]], ids=["plain", "stacks"])
def test_an_unchanged_program_gets_phases(reader, sample, engine, flags):
    check_calls(record(reader, sample, flags=["--engine", engine, *flags]))


@pytest.mark.parametrize("engine", ENGINES)
def test_libhdf5_linked_statically(sample, engine):
    program = compile_program("hdf5_reader.c", "./reader", *hdf5_flags("--cflags"),
                              library_folder() / "libhdf5.a", "-lsz", "-lz", "-lm", "-ldl",
                              "-lcurl", "-lcrypto")
    check_calls(record(program, sample, flags=["--engine", engine]))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_renamed_copy_loaded_locally_and_since_removed(sample, engine):
    shutil.copy(library_folder() / "libhdf5.so", "libvendored-1a2b.so")
    script = ("import ctypes, sys; ctypes.CDLL('./libvendored-1a2b.so', ctypes.RTLD_LOCAL)"
              ".H5Fopen(sys.argv[1].encode(), 0, ctypes.c_int64(0))")
    trace = record(sys.executable, "-c", script, sample, flags=["--engine", engine])
    os.remove("libvendored-1a2b.so")
    result = report(shutil.move(trace, "moved.trace"), "--by", "phase,api", "--include", sample)
    assert [row["keys"] for row in result["rows"]] == [{"phase": "open", "api": "H5Fopen"}]
    assert result["complete"] and not result["warnings"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("driver", ["path", "object"])
def test_h5py_gets_the_phases_that_markers_would_give(sample, driver, engine):
    def counts(mode):
        trace = record(sys.executable, "-c", H5PY_READER, sample, driver, mode,
                       flags=["--engine", engine, "--loads", "off"])
        return {name: (row["reads"], row["read_bytes"])
                for name, row in rows(trace, "--include", sample).items()}

    assert counts("unmarked") == counts("marked")


def test_markers_win(reader, sample):
    trace = record(reader, sample, "/dev/null/readscope/mine")
    assert list(rows(trace)) == ["mine"]
    assert rows(trace, "--by", "api")["H5Dread"]["reads"] == 2


def test_stored_symbols_that_are_damaged_are_not_believed(reader, sample):
    trace = record(reader, sample)
    [stored] = trace.glob("*.symbols")
    stored.write_text(re.sub("H5Dread\n.*", "H5Fopen\n", stored.read_text(), flags=re.S))
    check_calls(trace)


def test_stored_symbols_are_private_and_go_with_their_trace(reader, sample):
    [stored] = record(reader, sample).glob("*.symbols")
    assert stored.stat().st_mode & 0o077 == 0
    record("true")
    assert not stored.exists()


def test_loads_through_a_file_object_over_a_mapping(sample):
    script = ("import h5py, mmap, os, sys; fd = os.open(sys.argv[1], os.O_RDONLY);"
              "h5py.File(mmap.mmap(fd, 0, prot=mmap.PROT_READ), 'r')['direct'][...]")
    phases = rows(record(sys.executable, "-c", script, sample), "--include", sample)
    assert list(phases) == ["open", "list", "read"]
    assert phases["read"]["unique_bytes"] == DIRECT_BYTES


def test_dump_names_the_call(reader, sample):
    lines = readscope("dump", record(reader, sample), "--sites", "--phase", "read").stdout
    assert len(re.findall(r'"api": ?"H5Dread"', lines)) == 2
