"""A program runs whatever C library it has, and readscope needs nothing newer than glibc 2.28."""
import json
import os
import re
import shlex
from pathlib import Path

import pytest

from support import BUILD, PROCESSOR, PROGRAMS, READSCOPE, SHIM, conda, reads, record, report, run
from test_executables import READER

pytestmark = pytest.mark.skipif(PROCESSOR != "x86_64", reason="the C libraries are for x86-64")

SYS_PTRACE = 101
PRELOAD = ["--engine", "preload"]
CHILD = ["sh", "-c", '"$@"; exit $?', "sh"]
LAUNCHER = """
#include <unistd.h>
int main(int count, char **words) { return execv(words[1], words + 1); }
"""
EARLY_LIBRARY = """
#include <fcntl.h>
#include <unistd.h>
__attribute__((constructor)) static void start(int count, char **words)
{
    char bytes[5];
    pread(open(words[1], O_RDONLY), bytes, 5, 100);
}
"""
OPENS_PLUGIN = """
#include <dlfcn.h>
int main(int count, char **words)
{
    return ((int (*)(int, char **))dlsym(dlopen("libplugin.so", RTLD_NOW), "plugin"))(count, words);
}
"""
THREADS = """
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
static void *work(void *path)
{
    char bytes[7];
    return (void *)read(open(path, O_RDONLY), bytes, 7);
}
int main(int count, char **words)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, work, words[1]) || pthread_join(thread, NULL) ||
           setuid(getuid());
}
"""


def sysroot(name="glibc"):
    return next(conda(name).glob("x86_64-conda*/sysroot/lib64")).parent


def build_against(root, source, name, *flags):
    """Debian's compiler would take its own start files and libraries first."""
    libraries = f"{root}/lib64:{root}/usr/lib64:{Path.cwd()}"
    run("cc", f"--sysroot={root}", f"-B{root}/usr/lib64", "-x", "c", "-", "-o", name, *flags,
        f"-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2,-rpath,{libraries}",
        "-Wl,--disable-new-dtags", input=source)
    return Path(name).resolve()


def with_musl():
    run("musl-gcc", "-x", "c", "-", "-o", "program", input=READER)
    return Path("program").resolve()


def with_glibc(release):
    return lambda: build_against(sysroot(f"slow-glibc-{release}"), READER, "program")


def static_launcher():
    run("cc", "-static", "-x", "c", "-", "-o", "launcher", input=LAUNCHER)
    return Path("launcher").resolve()


def says(trace, text):
    summary = report(trace)
    return not summary["complete"] and text in " ".join(summary["warnings"])


UNFIT = [with_musl, pytest.param(with_glibc("2.17"), marks=pytest.mark.slow, id="2.17")]
ANCIENT = pytest.param(with_glibc("2.12"), marks=pytest.mark.slow, id="2.12")


@pytest.mark.parametrize("parent", [[], CHILD])
@pytest.mark.parametrize("flags", [[], ["--stacks"]])
def test_the_shim_works_in_glibc_2_28(parent, flags, data):
    """There libpthread has system calls of its own, and is started ahead of the shim."""
    build_against(sysroot(), EARLY_LIBRARY, "libearly.so", "-shared", "-fPIC")
    program = build_against(sysroot(), THREADS, "program", "-Wl,--no-as-needed", "-L.", "-learly",
                            "-pthread", "-ldl")
    assert "libpthread.so.0" in run("objdump", "-p", program).stdout
    trace = record(*parent, program, data, flags=PRELOAD + flags)
    assert reads(trace, data) == [(100, 5), (0, 7)] and report(trace)["complete"]


@pytest.mark.parametrize("engine", ["preload", "ptrace"])
def test_libraries_in_the_hole_of_an_old_loader_are_told_from_it(engine, data):
    build_against(sysroot(), READER.replace("main", "plugin"), "libplugin.so", "-shared", "-fPIC")
    program = build_against(sysroot(), OPENS_PLUGIN, "program", "-ldl")
    trace = record(program, data, flags=["--engine", engine, "--stacks"])
    summary = report(trace, "--by", "site", "--include", data)
    assert summary["complete"] and not summary["warnings"]
    assert [row["name"].split()[0] for row in summary["rows"]] == ["plugin"]


@pytest.mark.parametrize("make", [*UNFIT, ANCIENT])
@pytest.mark.parametrize("parent", [[], CHILD])
def test_an_unfit_library_means_ptrace_or_a_warning(make, parent, data):
    command = [*parent, make(), data]
    trace = record(*command)
    assert reads(trace, data) == [(3, 7)] and report(trace)["complete"]
    assert says(record(*command, flags=PRELOAD), "program")

    run(PROGRAMS / "without_call", SYS_PTRACE, READSCOPE, "record", "-o", "barred", *command)
    assert says("barred", "program")


@pytest.mark.parametrize("make", UNFIT)
def test_the_shim_stands_aside_where_it_arrives_unchecked(make, data):
    program = make()
    assert says(record(static_launcher(), program, data, flags=PRELOAD), f"{program} ")
    done = run(program, data, env={"LD_PRELOAD": str(SHIM), "READSCOPE_OUTPUT": "bare"})
    assert done.stderr == "" and says("bare", "so it ran untraced")


def test_the_shim_stands_aside_without_its_decoder(data):
    Path(SHIM.name).write_bytes(SHIM.read_bytes().replace(b"libZydis.so.", b"libAway_.so."))
    done = run("cksum", data, env={"PATH": os.defpath, "LD_PRELOAD": f"./{SHIM.name}",
                                   "READSCOPE_OUTPUT": "t"})
    assert done.stderr == "" and says("t", "cannot load libZydis.so")


def test_a_static_program_runs_where_ptrace_is_forbidden(data):
    done = run(PROGRAMS / "without_call", SYS_PTRACE, READSCOPE, "record", "-o", "t",
               static_launcher(), "/bin/sh", "-c", 'head -c 9 "$0" >/dev/null; exit 3', data,
               status=3)
    assert "ptrace is not permitted" in done.stderr
    assert reads("t", data) == [(0, 9)] and says("t", "launcher")


def symbols(which, *files):
    return set(re.findall(r"(\w+)@+(GLIBC_\S+)", run("nm", "-D", which, *files).stdout))


def test_only_functions_of_glibc_2_28_are_used():
    old = symbols("--defined-only", *sysroot().glob("lib64/*-2.28.so"))
    used = symbols("--undefined-only", READSCOPE, *BUILD.glob("readscope-hdf5-*"))
    once_inline = re.compile(r"[lf]?stat(at)?(64)?|mknod(at)?")
    assert len(used) > 100
    assert not {name for name, _ in used if not once_inline.fullmatch(name)} - {n for n, _ in old}
    # The shim meets other releases than its own, so even the versions count.
    for name, version in symbols("--undefined-only", SHIM):
        assert int(version.split(".")[1]) <= 17, name


@pytest.mark.slow
def test_the_recorder_compiles_with_the_headers_of_glibc_2_28():
    commands = [entry for entry in json.loads((BUILD / "compile_commands.json").read_text())
                if re.search(r"-o (common|tracer|preload)/\S*\.c\.o", entry["command"])]
    assert len(commands) > 100
    for pattern in ("Zy*", "dwarf.h", "*elf.h", "http_parser.h", "nghttp2", "*/libunwind*.h"):
        for header in Path("/usr/include").glob(pattern):
            Path(header.name).symlink_to(header)
    for entry in commands:
        run(*shlex.split(entry["command"]), "-fsyntax-only", f"--sysroot={sysroot()}",
            "-idirafter", Path.cwd(), cwd=entry["directory"])
