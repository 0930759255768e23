"""A program is judged alike as the command, as a child of the command, and by `inventory`."""
import os
from pathlib import Path

import pytest

from support import readscope, readscope_json, reads, record, report, run

READER = """
#include <fcntl.h>
#include <unistd.h>
int main(int count, char **words)
{
    char bytes[7];
    return pread(open(words[1], O_RDONLY), bytes, 7, 3) != 7;
}
"""
LEAVES_AT_ONCE = 'void _start(void) { __asm__("mov $1, %eax; xor %ebx, %ebx; int $0x80"); }'


def build(source, name, *flags):
    run("cc", "-x", "c", "-", "-o", name, *flags, input=source)
    return Path(name).resolve()


def with_renamed_loader():
    Path("ld.so").symlink_to("/lib64/ld-linux-x86-64.so.2")
    return build(READER, "program", f"-Wl,--dynamic-linker={Path.cwd()}/ld.so")


def with_idle_setgid_bit():
    """Without the group's right to execute, the bit grants nothing."""
    program = build(READER, "program")
    if os.getuid() == 0:
        os.chown(program, 0, 65534)
    program.chmod(0o2745)
    return program


def with_loader(name):
    loader = build(LEAVES_AT_ONCE, name, "-nostdlib", "-static-pie")
    return build(LEAVES_AT_ONCE, "program", "-nostdlib", "-pie", f"-Wl,--dynamic-linker={loader}")


@pytest.mark.parametrize("make", [with_renamed_loader, with_idle_setgid_bit])
@pytest.mark.parametrize("parent", [[], ["sh", "-c", '"$0" "$1"; true']])
def test_a_glibc_program_is_followed(make, parent, data):
    trace = record(*parent, make(), data, flags=["--engine", "preload"])
    assert reads(trace, data) == [(3, 7)] and report(trace)["complete"]


@pytest.mark.parametrize("make, reason", [
    (lambda: with_loader("ld-musl-x86_64.so.1"), "uses musl as its C library"),
    (lambda: with_loader("ld64-uClibc.so.0"), "does not use glibc"),
    (lambda: build(READER, "program", "-static"), "is linked statically"),
    (lambda: build(READER, "program", "-static-pie"), "is linked statically"),
])
def test_a_program_beyond_the_shim_is_named(make, reason):
    program = make()
    verdict = readscope_json("inventory", program)
    assert (verdict["engine"], verdict["engine_reason"]) == ("ptrace", reason)
    assert reason in readscope("record", "-o", "t", "--engine", "preload", program,
                               status=None).stderr
    assert report(record("sh", "-c", '"$0"; true', program))["complete"]
    summary = report(record("sh", "-c", '"$0"; true', program, flags=["--engine", "preload"]))
    assert not summary["complete"] and str(program) in " ".join(summary["warnings"])


def test_a_32_bit_program_needs_its_loader():
    program = build(LEAVES_AT_ONCE, "program", "-m32", "-nostdlib", "-pie",
                    "-Wl,--dynamic-linker=/no/such/loader")
    assert "/no/such/loader" in readscope("record", "-o", "t", program, status=126).stderr
