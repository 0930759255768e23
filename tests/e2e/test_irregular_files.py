"""No command waits on, or reads without end, a path that a trace or a file names."""
import os
import shutil
import sys
from pathlib import Path

import h5py
import pytest

from sites_support import compile_program
from streams_support import DEVICE, PWR, spyre_file
from support import readscope, readscope_json, record, run

QUICK = {"timeout": 30}
STAND_INS = {"pipe": os.mkfifo, "folder": os.mkdir,
             "device": lambda path: os.symlink("/dev/zero", path),
             "kernel": lambda path: os.symlink("/proc/self/pagemap", path)}


def replace(path, kind):
    os.remove(path)
    STAND_INS[kind](path)


def report(trace, *flags):
    return readscope_json("report", trace, *flags, **QUICK)


def test_the_kernels_own_files_are_counted_and_never_opened_again():
    names = ["/proc/meminfo", "/proc/cpuinfo", "/proc/self/maps", "/sys/devices/system/cpu/online"]
    trace = record("cat", *names, flags=["--maps"], **QUICK)
    for flags in [], ["--by", "object"], ["--by", "file"]:
        result = report(trace, "--all", *flags)
    assert {"/proc/meminfo", names[-1]} <= {row["name"] for row in result["rows"]}
    assert report(trace, "--include", "/proc/meminfo", "--by", "object")["complete"]
    for command in (["simulate"], ["check", "--max", "total.reads=9999"],
                    ["report", "--format=html"]):
        readscope(*command, trace, "--all", **QUICK)


@pytest.mark.parametrize("kind", STAND_INS)
def test_a_recorded_file_that_became_something_else(kind):
    with h5py.File("a.h5", "w") as file:
        file["x"] = [1, 2]
    Path("metrics").write_bytes(spyre_file((DEVICE, {PWR: [423]})))
    trace = record("cksum", "a.h5", "metrics")
    replace("a.h5", kind)
    replace("metrics", kind)
    result = report(trace, "--by", "object")
    assert not result["complete"] and len(result["warnings"]) == 2
    assert all("is no longer a regular file" in warning for warning in result["warnings"])
    for command in ["simulate"], ["report", "--format=html"]:
        assert "no longer a regular file" in readscope(*command, trace, **QUICK).stderr
    assert "a.h5 is no longer" in readscope("hdf5", "save-maps", trace, status=2, **QUICK).stderr


@pytest.mark.parametrize("kind", STAND_INS)
def test_commands_refuse_such_a_path(kind):
    STAND_INS[kind]("path")
    for command in (["hdf5", "map", "path"], ["hdf5", "extents", "path", "x"],
                    ["hdf5", "advise", "path", "--select", "x"], ["hdf5", "audit", "path"]):
        if command[1] == "audit" and os.path.isdir("path"):
            continue  # it is an archive
        assert "path: not an HDF5 file: it is " in readscope(*command, status=2, **QUICK).stderr
    said = readscope("spyre", "path", status=2, **QUICK).stderr
    assert "path: Is a directory" in said or "path: not a regular file" in said


@pytest.mark.parametrize("kind", ["pipe", "device"])
def test_stored_maps_and_symbols_that_became_something_else(kind):
    with h5py.File("a.h5", "w") as file:
        file["x"] = [1, 2]
    trace = record(sys.executable, "-c", "import h5py; h5py.File('a.h5')['x'][()]",
                   flags=["--maps"])
    before = report(trace, "--by", "phase,object,api")
    [stored], [symbols] = trace.glob("*.map"), trace.glob("*.symbols")
    replace(stored, kind)
    replace(symbols, kind)
    after = report(trace, "--by", "phase,object,api")
    assert after["rows"] == before["rows"]
    assert f"{stored.name}: not a regular file" in after["warnings"][0]


@pytest.mark.parametrize("kind", ["pipe", "kernel"])
@pytest.mark.parametrize("dataset", ["external", "virtual"])
def test_an_audit_does_not_wait_for_data_elsewhere(dataset, kind):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("external", (100,), "i4", external=[("elsewhere", 0, 400)])
        layout = h5py.VirtualLayout((100,), "i4")
        layout[:] = h5py.VirtualSource("elsewhere", "x", (100,))
        file.create_virtual_dataset("virtual", layout)
    STAND_INS[kind]("elsewhere")
    said = readscope("hdf5", "audit", "a.h5", dataset, status=2, **QUICK).stderr
    assert "elsewhere: not a regular file" in said


def link_to_debug_file():
    run("objcopy", "--only-keep-debug", "callers", "other")
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=other", "callers")
    return "other"


def link_to_shared_part():
    Path("other").write_bytes(bytes(Path("other").resolve()) + b"\0" + bytes(range(20)))
    run("objcopy", "--add-section", ".gnu_debugaltlink=other", "callers")
    return "other"


def split_part():
    compile_program("callers.c", "callers", "-gsplit-dwarf")
    [part] = Path().glob("*.dwo")
    return part


@pytest.mark.parametrize("other_file", [link_to_debug_file, link_to_shared_part, split_part])
def test_debug_information_in_a_pipe_leaves_the_symbols(data, other_file):
    compile_program("callers.c", "callers")
    replace(other_file(), "pipe")
    names = [row["name"] for row in report(record("./callers", data), "--by", "site")["rows"]]
    assert any(name.startswith("in_thread ") for name in names)


@pytest.mark.parametrize("kind", STAND_INS)
def test_a_program_that_became_something_else(data, kind):
    trace = record(shutil.copy(shutil.which("cksum"), "./summer"), data)
    replace("summer", kind)
    result = report(trace, "--by", "site")
    assert not result["complete"] and "summer: not a regular file" in result["warnings"][0]
