"""The user's own line, in Python or in C."""
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from support import conda, events, readscope, record, report, run

ENGINES = pytest.mark.parametrize("engine", ["preload", "ptrace"])
VERSIONS = [pytest.param(name, marks=pytest.mark.slow)
            for name in "3.9 3.10 3.11 3.12 3.13 3.14 3.14t".split()]
SCRIPT = """\
import mmap, os, pathlib, threading
from concurrent.futures import ThreadPoolExecutor
fd = os.open('data.bin', os.O_RDONLY)
def helper(size):
    return os.pread(fd, size, 0)  # helper
def generate():
    yield os.pread(fd, 4, 0)  # generator
os.pread(fd, 1, 0)  # module
helper(2)
list(map(helper, [3]))
next(generate())
pathlib.Path('data.bin').read_bytes()  # through the library
thread = threading.Thread(target=lambda: os.pread(fd, 5, 0))  # thread
thread.start(); thread.join()
def 读(): os.pread(fd, 6, 0)  # wide name
读()
mapping = mmap.mmap(fd, 0, prot=mmap.PROT_READ)
for i in range(70): mapping[i]  # loads
for i in range(30): mapping[i]  # more loads
{padding}
for i in range(300):
    os.pread(
        fd, 7, 0) if i % 3 else None
ThreadPoolExecutor().submit(os.pread, fd, 8, 0).result()
for n in range(20):
    exec(compile('os.pread(fd, 9, 0)', f'made{{n:02}}.py', 'exec'))
if os.fork() == 0:
    os.pread(fd, 10, 0)  # child
    os._exit(0)
os.wait()
""".format(padding="\n" * 400)


def line_of(mark):
    return next(number for number, line in enumerate(SCRIPT.split("\n"), 1) if line.endswith(mark))


def callers(trace):
    result = report(trace, "--by", "caller", "--include", "data.bin")
    assert result["complete"]
    return {row["name"]: row["reads"] + row["loads"] for row in result["rows"]
            if row["reads"] + row["loads"]}


def check_script(python, engine):
    Path("jöb.py").write_text(SCRIPT)
    trace = record(*python, "jöb.py", flags=["--stacks", "--engine", engine])
    found = callers(trace)
    pooled, = [name for name in found if "thread.py" in name]
    assert pooled.endswith("in a library's thread pool") and found.pop(pooled) == 1
    assert found == {
        f"<module> (jöb.py:{line_of('# module')})": 1,
        f"helper (jöb.py:{line_of('# helper')})": 2,
        f"generate (jöb.py:{line_of('# generator')})": 1,
        f"<module> (jöb.py:{line_of('# through the library')})": 2,
        f"<lambda> (jöb.py:{line_of('# thread')})": 1,
        f"读 (jöb.py:{line_of('# wide name')})": 1,
        f"<module> (jöb.py:{line_of('# loads')})": 70,
        f"<module> (jöb.py:{line_of('# more loads')})": 30,
        f"<module> (jöb.py:{line_of('os.pread(')})": 200,
        f"<module> (jöb.py:{line_of('# child')})": 1,
        **{f"<module> (made{n:02}.py:1)": 1 for n in range(20)}}
    return trace


@ENGINES
def test_python_lines(data, engine):
    trace = check_script([sys.executable], engine)
    mapped = next(event for event in events(trace, data) if event["length"] == 3)
    assert mapped["caller"] == f"helper (jöb.py:{line_of('# helper')})"
    names = [frame["function"] for frame in mapped["stack"]
             if frame.get("python") or frame["function"] == "_PyEval_EvalFrameDefault"]
    assert names == ["helper", "_PyEval_EvalFrameDefault", "<module>", "_PyEval_EvalFrameDefault"]
    folded = readscope("dump", trace, "--format", "folded", "--weight", "time").stdout
    assert f";helper (jöb.py:{line_of('# helper')});" in folded


@ENGINES
@pytest.mark.parametrize("version", VERSIONS)
def test_each_version(data, version, engine):
    check_script([conda(f"slow-python{version}") / "bin/python3"], engine)


def compile_c(name, source, *flags):
    Path(f"{name}.c").write_text(source)
    run("cc", "-g", "-O1", "-o", name, f"{name}.c", *flags)
    return Path(name).resolve()


@pytest.mark.parametrize("linking", ["shared", "exports nothing", "stripped"])
def test_an_embedded_interpreter(data, linking):
    library = Path(sysconfig.get_config_var("LIBPL")) / sysconfig.get_config_var("LIBRARY")
    flags = [library.with_suffix(".so")] if linking == "shared" else [
        "-no-pie", library, "-lm", "-lz", "-lexpat", *["-s"] * (linking == "stripped")]
    host = compile_c("host", "int Py_BytesMain(int, char **);\n"
                     "int main(int n, char **words) { return Py_BytesMain(n, words); }", *flags)
    Path("job.py").write_text("import os\nos.pread(os.open('data.bin', 0), 1, 0)")
    assert callers(record(host, "job.py", flags=["--stacks"])) == {"<module> (job.py:2)": 1}


def test_an_unknown_version_gets_a_warning_and_native_frames(data):
    program = compile_c("future", """#include <fcntl.h>
#include <unistd.h>
const unsigned long Py_Version = 0x036300f0;
long _PyRuntime[999] = {1, 2, 3, 4, 5, 6, 7, 8};
int main(void) { char byte; return read(open("data.bin", 0), &byte, 1) != 1; }""", "-rdynamic")
    trace = record(program, flags=["--stacks"])
    assert callers(trace) == {"main (future.c:5)": 1}
    assert "future is not one of Python 3.9 to 3.14" in report(trace)["warnings"][0]


def test_an_interpreter_that_is_not_what_it_says_does_no_harm(data):
    program = compile_c("odd", """#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
const unsigned long Py_Version = 0x030b00f0;
long _PyRuntime[999] = {1};
int main(void) {
    char byte;
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 999; i++) _PyRuntime[i] = round ? (long)_PyRuntime : 0x1234000;
        _PyRuntime[19] = round == 2 ? pthread_self() : 0;
        read(open("data.bin", 0), &byte, 1);
    }
}""", "-rdynamic", "-w")
    assert callers(record(program, flags=["--stacks"])) == {"main (odd.c:11)": 3}


LIBRARY = """#include <pthread.h>
#include <unistd.h>
static void *work(void *fd) { char byte; return (void *)(pread((long)fd, &byte, 1, 0) - 1); }
int direct(long fd) { char bytes[2]; return pread(fd, bytes, 2, 0) - 2; }
void pooled(long fd) { pthread_t thread; pthread_create(&thread, 0, work, (void *)fd);
                       pthread_join(thread, 0); }"""


@ENGINES
def test_own_c_code_is_named_and_a_librarys_is_not(data, engine):
    own = compile_c("libown.so", LIBRARY, "-shared", "-fPIC")
    Path("site-packages").mkdir()
    shutil.copy(own, "site-packages/libtheirs.so")
    Path("job.py").write_text("""import ctypes, os
fd = os.open('data.bin', 0)
for name in './libown.so', 'site-packages/libtheirs.so':
    ctypes.CDLL(name).direct(fd)
    ctypes.CDLL(name).pooled(fd)""")
    assert callers(record(sys.executable, "job.py", flags=["--stacks", "--engine", engine])) == {
        "direct (libown.so.c:4)": 1, "work (libown.so.c:3)": 1, "<module> (job.py:4)": 1,
        "a thread pool in libtheirs.so": 1}


@pytest.mark.parametrize("flags", ["--loads step", "--loads page", "--buffers 4k"])
def test_loads_have_their_line_in_every_mode(data, flags):
    Path("job.py").write_text("""import mmap, os
whole = os.pread(os.open('data.bin', 0), 20000, 0)
mapping = mmap.mmap(os.open('data.bin', 0), 0, prot=1)
mapping[5]""")
    assert callers(record(sys.executable, "job.py", flags=["--stacks", *flags.split()])) == {
        "<module> (job.py:2)": 1, "<module> (job.py:4)": 1}


def test_without_stacks_the_report_says_how_to_get_lines(data):
    trace = record(sys.executable, "-c", "open('data.bin', 'rb').read()")
    assert "--stacks" in report(trace, "--by", "caller")["warnings"][0]
