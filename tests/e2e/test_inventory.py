"""`inventory` of a program, which is never run, and of a trace."""
import random
from pathlib import Path

import pytest

from sites_support import compile_program, line_of, need, site
from support import readscope, readscope_json, record, run

EXPECTED = {
    "reads_twice": (2, 0, 0, 0, "pread"),
    "maps_in_tail_call": (0, 1, 0, 0, "mmap"),
    "enters_hdf5": (0, 0, 1, 0, "H5Dread"),
    "takes_address": (1, 0, 0, 0, "&pread"),
    "reads_by_number": (1, 0, 0, 0, "syscall(read)"),
    "raw_read": (1, 0, 0, 1, "syscall(read)"),
    "method_table": (1, 0, 0, 0, "&read"),
}

BUILDS = {
    "gcc": ("gcc", []),
    "no PLT": ("gcc", ["-fno-plt"]),
    "endbr64": ("gcc", ["-fcf-protection", "-Wl,-z,ibtplt"]),
    "AArch64": ("clang", ["--target=aarch64-linux-gnu", "-fuse-ld=lld"]),
    "AArch64 bti": ("clang", ["--target=aarch64-linux-gnu", "-fuse-ld=lld", "-Wl,-z,force-bti",
                              "-mbranch-protection=standard"]),
}


def build_library(*flags, compiler="gcc"):
    if "-fuse-ld=lld" in flags:
        need("ld.lld")
    return compile_program("inventoried.c", "./lib.so", "-shared", "-fPIC", "-nostdlib", *flags,
                           compiler=compiler)


def summary(result):
    return {row["name"]: (row["reads"], row["maps"], row["hdf5_calls"], row["raw_syscalls"],
                          row["calls"]) for row in result["rows"]}


@pytest.mark.parametrize("build", BUILDS)
def test_a_library_function_by_function(build):
    compiler, flags = BUILDS[build]
    result = readscope_json("inventory", build_library("-DRAW_READ", *flags, compiler=compiler))
    is_arm = build.startswith("AArch64")
    assert result["architecture"] == ("AArch64" if is_arm else "x86-64")
    assert summary(result) == {
        **EXPECTED, "raw_getpid": (0, 0, 0, 1, "syscall(172)" if is_arm else "syscall(39)")}
    [mapping] = [use for use in result["sites"] if use["kind"] == "map"]
    assert mapping["line"] == line_of("inventoried.c", "return mmap")
    assert result["engine"] == "preload"


def test_ptrace_is_suggested_only_for_raw_calls_that_may_read():
    assert "ptrace" in readscope("inventory", build_library("-DRAW_READ")).stdout
    assert "ptrace" not in readscope("inventory", build_library()).stdout


@pytest.mark.parametrize("flags, engine", [([], "preload"), (["-no-pie"], "preload"),
                                           (["-static-pie"], "ptrace")], ids=str)
def test_programs_and_their_engines(flags, engine):
    result = readscope_json("inventory", compile_program("callers.c", "./callers", *flags))
    assert result["engine"] == engine
    found = summary(result)
    assert found["read_buffered"] == (1, 0, 0, 0, "fread")
    assert found["main"][1] == 1
    assert "sum_words" not in found


def test_a_stripped_program_keeps_its_functions_apart():
    named = readscope_json("inventory", compile_program("callers.c", "./callers"))
    run("strip", "callers")
    bare = readscope_json("inventory", "./callers")
    assert list(summary(bare).values()) == list(summary(named).values())
    assert all(name.startswith("0x") for name in summary(bare))


def test_instructions_that_capstone_lacks_are_stepped_over():
    Path("wide.s").write_text("""
        .globl wide
        .type wide, @function
    wide:
        vpcmpb $0, 0x050f050f(%rdi), %zmm16, %k0
        vptestnmb 0x050f050f(%rdi, %rax), %ymm17, %k1
        kmovd %k0, %eax
        mov $17, %eax
        syscall
        .size wide, . - wide
    """)
    run("gcc", "-shared", "-nostdlib", "wide.s", "-o", "wide.so")
    assert summary(readscope_json("inventory", "wide.so")) == {
        "wide": (1, 0, 0, 1, "syscall(pread64)")}


def test_a_script_stands_for_its_interpreter():
    Path("script").write_text("#!/bin/sh\ntouch ran\n")
    assert readscope_json("inventory", "script")["program"] == "/bin/sh"
    assert not Path("ran").exists()


def test_bad_input_is_named():
    whole = Path(build_library()).read_bytes()
    Path("cut").write_bytes(whole[:len(whole) // 2])
    Path("empty").write_bytes(b"")
    Path("noise").write_bytes(random.Random(1).randbytes(4096))
    Path("power").write_bytes(whole[:18] + b"\x15\0" + whole[20:])
    Path("folder").mkdir()
    compile_program("inventoried.c", "object", "-c")
    for name, cause in [("cut", "cut short"), ("empty", "not an ELF"), ("noise", "not an ELF"),
                        ("power", "neither x86-64 nor AArch64"), ("object", "not a linked"),
                        ("folder", "trace"), ("missing", "No such file")]:
        done = readscope("inventory", name, status=2)
        assert name in done.stderr and cause in done.stderr and not done.stdout


def test_a_trace(data):
    trace = record(compile_program("callers.c", "./callers"), data)
    result = readscope_json("inventory", trace, "--top", 0)
    [file], [library], [source] = result["rows"], result["libraries"], result["sources"]
    total = readscope_json("report", trace)["total"]
    for row in file, library, source:
        assert (row["functions"], row["sites"]) == (8, 8)
        assert all(row[key] == total[key] for key in ("reads", "loads", "unique_bytes", "ranges"))
    assert library["name"].endswith("/callers") and source["name"].endswith("/callers.c")
    [summing] = [row for row in result["functions"] if row["name"] == "sum_words"]
    assert (summing["loads"], summing["bytes"], summing["ranges"]) == (100, 800, 1)

    call, load = result["instructions"][:2]
    assert call["site"] == site("in_thread", "thread") and call["instruction"].startswith("call ")
    assert load["site"] == site("sum_words", "load") and "qword ptr [" in load["instruction"]
