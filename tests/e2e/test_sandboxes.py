"""A program that lives under its own seccomp filter lives under it when traced."""
import re
import sys
from pathlib import Path

import pytest

from support import PROGRAMS, READSCOPE, ROOT, record, report, run

FORBIDDING = PROGRAMS / "forbidding"
READS = 2 * 2004  # of the data, by the program and its next image


@pytest.fixture(scope="module")
def numbers():
    macros = run("cc", "-E", "-dM", "-include", "sys/syscall.h", "-xc", "/dev/null").stdout
    return dict(re.findall(r"#define __NR_(\w+) (\d+)", macros))


def calls_of_the_shim():
    folders = "arch", "common", "preload", "tracer/loads", "tracer/unwind"
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*.[ch]")]
    made = re.compile(r"\w*call\((?:\w+ \? SYS_(\w+) : )?SYS_(\w+)")
    return {name for path in sources for pair in made.findall(path.read_text()) for name in pair}


@pytest.mark.parametrize("who, flags", [("self", []), ("self", ["--buffers", "16k", "--stacks"]),
                                        ("threads", []), ("vfork", [])])
def test_forbidding_any_call_of_the_shims_leaves_the_program_alive(data, numbers, who, flags):
    tried, killed, silent = 0, [], []
    for name in sorted(calls_of_the_shim() & numbers.keys()):
        command = [FORBIDDING, who, numbers[name], data]
        if run(*command, status=None).returncode:
            continue
        tried += 1
        if run(READSCOPE, "record", "-o", "t", *flags, "--", *command, status=None).returncode:
            killed.append(name)
        elif who == "self":
            summary = report("t", "--include", data)
            if summary["complete"] and summary["total"]["reads"] != READS:
                silent.append(name)
    assert (killed, silent) == ([], []) and tried > 30


@pytest.mark.parametrize("name, missing", [
    ("getrusage", None), ("process_vm_readv", None), ("name_to_handle_at", None),
    ("uname", "a child"), ("getppid", "a program"), ("shmctl", "loads"), ("truncate", "a process")])
def test_only_what_needs_the_call_is_given_up(data, numbers, name, missing):
    summary = report(record(FORBIDDING, "self", numbers[name], data), "--include", data)
    if missing:
        assert not summary["complete"]
        assert any(text.startswith(f"incomplete: {missing}") and "seccomp" in text
                   for text in summary["warnings"])
    else:
        assert (summary["warnings"], summary["total"]["reads"]) == ([], READS)


def test_the_parent_of_a_vfork_child_that_confines_itself_stays_traced(data, numbers):
    summary = report(record(FORBIDDING, "vfork", numbers["truncate"], data), "--include", data)
    assert not summary["complete"] and summary["total"]["reads"] == 1


def test_refusing_writable_code_does_not_kill_the_program(data):
    Path("refuse.py").write_text(f"""
import ctypes, mmap, os
ctypes.CDLL(None).prctl(65, 1, 0, 0, 0)  # PR_SET_MDWE
memory = mmap.mmap(os.open('{data}', os.O_RDONLY), 0, prot=mmap.PROT_READ)
assert memory[5] == {data.read_bytes()[5]}
os.execvp('head', ['head', '-c0', '{data}'])
""")
    assert not report(record(sys.executable, "refuse.py"))["complete"]
