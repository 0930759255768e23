"""Files whose loads are left alone, files with no name, and recordings inside recordings."""
import os
import sys
import uuid
from pathlib import Path

import pytest

from support import DATA, READSCOPE, readscope, record, report, rows, run

both_engines = pytest.mark.parametrize("engine", ["preload", "ptrace"])
MAPS = """
import mmap, sys
with open(sys.argv[1], 'r+b') as file:
    memory = mmap.mmap(file.fileno(), 0, prot=int(sys.argv[2]))
    memory[5], memory[5000]
"""
READ, WRITE, EXECUTE = 1, 2, 4


def python(code, *arguments):
    return [sys.executable, "-S", "-c", code, *arguments]


def make(path):
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(DATA)
    return path


def assert_quiet(summary):
    assert (summary["complete"], summary["warnings"]) == (True, [])


def assert_said(summary, *words):
    assert not summary["complete"]
    assert any(all(word in text for word in words) for text in summary["warnings"]), summary


@pytest.fixture
def tensor():
    path = make(f"/dev/shm/torch_{uuid.uuid4().hex}")
    yield path
    path.unlink()


@both_engines
def test_a_model_in_a_package_is_watched(engine):
    trace = record(*python(MAPS, make("site-packages/model.pth"), READ), flags=["--engine", engine])
    assert_quiet(report(trace))
    chosen = report(trace, "--include", "*.pth")
    assert_quiet(chosen)
    assert chosen["total"]["loads"] == 2


@both_engines
def test_shared_memory_is_said_to_be_unwatched(engine, tensor):
    trace = record(*python(MAPS, tensor, READ), flags=["--engine", engine])
    assert_quiet(report(trace))
    for flags in ["--include", "torch_*"], ["--all"]:
        assert_said(report(trace, *flags), str(tensor), "--watch")
        assert "--watch" in readscope("check", trace, "--max", "total.loads=1", *flags,
                                      status=2).stderr
    assert str(tensor) in readscope("dump", trace).stderr
    assert report(trace, "--all", "--exclude", "torch_*")["complete"]


@both_engines
@pytest.mark.parametrize("glob", ["torch_*", "/dev/*/t[o]rc?_*"])
def test_watch_and_include_ask_for_a_runtime_file(engine, tensor, glob):
    command = ["sh", "-c", '"$@"; true', "sh", *python(MAPS, tensor, READ)]
    record(*command, flags=["--engine", engine, "--watch", "other", "--watch", glob], trace="a")
    readscope("run", "-o", "b", "--engine", engine, "--include", glob, "--", *command)
    for trace in "a", "b":
        chosen = report(trace, "--include", glob)
        assert_quiet(chosen)
        assert chosen["total"]["loads"] == 2


@both_engines
def test_an_executable_mapping_of_data_is_said(engine, data):
    trace = record(*python(MAPS, data, READ | EXECUTE), flags=["--engine", engine])
    assert_said(report(trace), str(data), "executable")


@both_engines
def test_a_mapping_that_becomes_executable_or_looks_like_the_loaders(engine, data):
    code = """
import ctypes, os, sys
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
address = libc.mmap(0, 4096, 1, int(sys.argv[2]), os.open(sys.argv[1], os.O_RDONLY), 0)
libc.mprotect(ctypes.c_void_p(address), 4096, int(sys.argv[3]))
ctypes.c_char.from_address(address).value
"""
    private, deny_write = 2, 0x800
    trace = record(*python(code, data, private, READ | EXECUTE), flags=["--engine", engine])
    assert_said(report(trace), str(data), "executable")
    summary = report(record(*python(code, data, private | deny_write, READ),
                            flags=["--engine", engine]))
    assert summary["complete"] and summary["total"]["loads"] == 1


@both_engines
def test_a_program_that_maps_its_own_code_again_is_quiet(engine):
    assert_quiet(report(record("node", "-e", "1", flags=["--engine", engine])))


@both_engines
def test_libraries_are_said_only_to_those_who_ask(engine):
    trace = record(*python("import mmap"), flags=["--engine", engine])
    assert_quiet(report(trace))
    assert readscope("dump", trace).stderr == ""
    everything = report(trace, "--all")
    assert everything["complete"] and "not watched" in everything["warnings"][0]
    assert_said(report(trace, "--include", "mmap.*.so"), "library")


def test_a_buffer_that_holds_a_runtime_file_is_said_or_watched():
    model = make("site-packages/model.pth")
    command = python(f"open('{model}', 'rb', 0).read()[70000]")
    trace = record(*command, flags=["--buffers", "1M"])
    assert_quiet(report(trace))
    assert_said(report(trace, "--include", "*.pth"), str(model), "--watch")
    chosen = report(record(*command, flags=["--buffers", "1M", "--watch", "*.pth"]),
                    "--include", "*.pth")
    assert chosen["complete"] and chosen["total"]["loads"] > 0


@both_engines
def test_lmdb_with_its_lock_beside_it_is_complete(engine):
    run("mdb_load", "-n", "-T", "words", input="key\nvalue\n")
    trace = record("mdb_dump", "-n", "words", flags=["--engine", engine])
    assert_quiet(report(trace))
    files = rows(trace, "--by", "file")
    assert list(files) == [os.path.abspath("words")] and files[os.path.abspath("words")]["loads"]
    assert_said(report(trace, "--include", "words-lock"), "lock file")


def test_a_lock_files_name_does_not_hide_data_that_is_only_read():
    summary = report(record(*python(MAPS, make("door-lock"), READ)))
    assert summary["complete"] and summary["total"]["loads"] == 2


@both_engines
def test_unnamed_files_stay_apart_and_a_path_stays_one(engine):
    trace = record(*python("""
import os, subprocess
def use(fd):
    os.write(fd, bytes(10))
    os.pread(fd, 10, 0)
    subprocess.run(['head', '-c', '10', f'/dev/fd/{fd}'], pass_fds=[fd], stdout=subprocess.DEVNULL)
    os.close(fd)
for _ in range(4):
    use(os.open('.', os.O_TMPFILE | os.O_RDWR))
    use(os.memfd_create('scratch'))
    fd = os.open('again', os.O_CREAT | os.O_RDWR)
    os.unlink('again')
    use(fd)
"""), flags=["--engine", engine])
    for glob, reads in ("#*", [2] * 4), ("memfd:scratch*", [2] * 4), ("again", [8]):
        found = rows(trace, "--by", "file", "--include", glob)
        assert [row["reads"] for row in found.values()] == reads


def test_a_reused_inode_does_not_keep_its_old_name():
    trace = record(*python("""
import ctypes, os, threading
threading.Thread().start()
ctypes.CDLL(None).unshare(0x400)  # CLONE_FILES, after which descriptors are not cached
for name in 'abc':
    with open(name, 'w+b', 0) as file:
        file.read(1)
    os.unlink(name)
"""))
    assert sorted(map(os.path.basename, rows(trace, "--by", "file"))) == ["a", "b", "c"]


@pytest.mark.parametrize("outer, inner", [("preload", "preload"), ("preload", "ptrace"),
                                          ("ptrace", "preload")])
def test_nested_recordings_do_not_count_each_others_files(data, outer, inner):
    record(READSCOPE, "record", "-o", "inner", "--engine", inner, "--", "head", "-c", "10", data,
           flags=["--engine", outer], trace="outer")
    assert_quiet(report("inner"))
    assert list(rows("inner", "--by", "file")) == [str(data)]
    if outer == inner:
        assert_said(report("outer"), "another recording")
    else:
        assert_quiet(report("outer"))
    scratch = [name for name in rows("outer", "--by", "file") if name.startswith(os.getcwd())]
    assert scratch == ([] if outer == inner else [str(data)])
