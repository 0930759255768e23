"""What the shim promises beyond the right list of reads."""
import os
import resource
import shutil
import stat
import struct
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from support import (BUILD, CASES, PROGRAMS, READSCOPE, ROOT, SHIM, events, reads, record, report,
                     rows, run)

READ_LOOP = BUILD / "scripts" / "benchmarks" / "programs" / "read_loop"


def bare(*command, output="bare.trace", extra=None, **options):
    environment = {**os.environ, "LD_PRELOAD": str(SHIM), "READSCOPE_OUTPUT": output,
                   **(extra or {})}
    return run(*command, env=environment, **options)


def python(code, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    return record(sys.executable, "-B", "-c", code, env=environment, **options)


def test_a_bare_preload_only_adds(data):
    bare("head", "-c", "10", data)
    bare("sh", "-c", f"cd /; head -c 20 {data}")
    assert reads("bare.trace", data) == [(0, 10), (0, 20)]
    assert report("bare.trace")["complete"]


@pytest.mark.parametrize("settings, cause", [
    ({"READSCOPE_OUTPUT": "occupied"}, "occupied: holds something other than a trace"),
    ({"READSCOPE_OUTPUT": "data.bin"}, "data.bin: holds something other than a trace"),
    ({"READSCOPE_OUTPUT": "no/such/folder"}, "no/such/folder: No such file"),
    ({"READSCOPE_LOADS": "quick"}, "READSCOPE_LOADS: must be fast, step, page, off or auto"),
    ({"READSCOPE_BUFFERS": "lots"}, "READSCOPE_BUFFERS: must be a whole number"),
])
def test_a_bare_preload_that_cannot_record_says_so_and_runs_the_program(data, settings, cause):
    Path("occupied").mkdir()
    Path("occupied/notes").write_text("mine")
    before = data.read_bytes()
    done = bare("echo", "hello", extra=settings)
    assert done.stdout == "hello\n" and cause in done.stderr
    assert os.listdir("occupied") == ["notes"] and data.read_bytes() == before


def test_the_program_sees_none_of_the_shims_variables():
    lines = bare("env", extra={"LD_PRELOAD": f"libm.so.6 {SHIM}:libdl.so.2"}).stdout.splitlines()
    assert [line for line in lines if line.startswith(("LD_PRELOAD", "READSCOPE_O"))] == [
        "LD_PRELOAD=libm.so.6:libdl.so.2"]


def test_a_trace_is_private_and_small(data):
    trace = record(READ_LOOP, "pread", data, 300_000, umask=0)
    paths = [trace, *trace.iterdir()]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {0}
    assert report(trace)["total"]["reads"] == 300_000
    assert sum(max(path.stat().st_size, path.stat().st_blocks * 512) for path in paths) < 4_800_000


@pytest.mark.parametrize("redirect", [False, True], ids=["opened", "inherited"])
def test_only_a_shared_offset_is_asked_for_at_each_read(data, redirect):
    def calls(count):
        source = [] if redirect else [f"if={data}"]
        with open(data) as standard_input:
            run("strace", "-f", "-o", "calls.log", "-E", f"LD_PRELOAD={SHIM}", "-E",
                f"READSCOPE_OUTPUT=t{count}", "dd", *source, "of=/dev/null", "bs=1",
                f"count={count}", stdin=standard_input)
        return Path("calls.log").read_text().count("lseek(")
    assert calls(1480) - calls(200) == (1280 if redirect else 1280 // 64)


@pytest.mark.parametrize("engine", ["preload", "ptrace"])
@pytest.mark.parametrize("seeking", [[], ["seek"]], ids=["reading", "seeking"])
def test_racing_processes_never_give_a_wrong_offset_as_exact(tmp_path, engine, seeking):
    words = tmp_path / "words.bin"
    words.write_bytes(struct.pack("50000Q", *range(0, 400_000, 8)))
    done = run(READSCOPE, "record", "-o", "t", "--engine", engine, "--",
               PROGRAMS / "racing_readers", words, *seeking)
    truth, seen = defaultdict(list), defaultdict(list)
    for line in done.stdout.splitlines():
        pid, offset = map(int, line.split())
        truth[pid].append(offset)
    for event in events("t", words):
        seen[event["pid"]].append(event)
    assert {pid: len(found) for pid, found in seen.items()} == {pid: 20000 for pid in truth}
    assert [(event, offset) for pid in truth for event, offset in zip(seen[pid], truth[pid])
            if event["offset"] != offset and not event.get("estimated")] == []


def test_a_library_is_hooked_before_its_constructor_runs(data):
    library = PROGRAMS / "early_reader"
    trace = record("true", env={**os.environ, "LD_PRELOAD": str(library)})
    assert reads(trace, data) == [(0, 33)]
    trace = python(f"import _ctypes\nfor _ in range(600): "
                   f"_ctypes.dlclose(_ctypes.dlopen('{library}'))")
    assert reads(trace, data) == [(0, 33)] * 600
    assert report(trace)["warnings"] == []


def test_a_damaged_hook_cache_is_not_trusted(data):
    bare("true")
    for cache in Path("bare.trace").glob("*.sites"):
        content = bytearray(cache.read_bytes())
        content[8::12] = bytes(byte ^ 1 for byte in content[8::12])
        cache.write_bytes(content)
    bare("head", "-c", "10", data)
    assert reads("bare.trace", data) == [(0, 10)]


def test_reads_that_escape_the_hooks_get_a_warning(data):
    warnings = report(record(PROGRAMS / "generated_read", data))["warnings"]
    assert len(warnings) == 1 and "--engine ptrace" in warnings[0]


def test_an_ordinary_pipeline_gets_no_warning(data):
    summary = report(record("bash", "-c", f"cat {data} | gzip | wc -c; nosuchcommand; true"))
    assert summary["complete"] and summary["warnings"] == []


def test_a_child_from_before_an_exec_explains_its_own_bytes(data):
    waiter = f"{sys.executable} -S -c 'import os; os.wait()'"
    assert report(record("sh", "-c", f"(sleep 0.2; cat {data} >/dev/null) & exec {waiter}"))[
        "warnings"] == []


def test_descriptors_that_are_one_open_file_stay_exact():
    Path("ten").write_bytes(bytes(40))
    assert report(record(CASES / "descriptors", "inherited_twice", "ten"))["complete"]


def test_ldd_lists_only_the_programs_libraries():
    def names(done):
        return [line.split()[0] for line in done.stdout.splitlines()]
    traced = run(READSCOPE, "record", "-o", "t", "--", "ldd", "/bin/sh")
    assert names(traced) == names(run("ldd", "/bin/sh"))
    assert report("t")["warnings"] == []


def test_the_programs_umask_does_not_lock_the_trace():
    trace = record("sh", "-c", "umask 777; /bin/true; true")
    assert {stat.S_IMODE(path.stat().st_mode) for path in trace.glob("*.events")} == {0o600}


def test_keeping_the_same_user_reserves_nothing():
    trace = python("import os; os.setuid(os.getuid())")
    assert max(path.stat().st_size for path in trace.iterdir()) < 1 << 20


@pytest.mark.parametrize("case, traced", [
    ("strict", False), ("allows_little", False), ("forbids_opening", True),
    ("forbids_the_counter", False)])
def test_a_sandbox_does_not_kill_the_program(data, case, traced):
    if run(PROGRAMS / "sandboxed", case, data, status=None).returncode == 77:
        pytest.skip("this sandbox cannot be entered here")
    done = run(READSCOPE, "record", "-o", "t", "--", PROGRAMS / "sandboxed", case, data)
    summary = report("t")
    assert done.stdout == "same\n" and summary["complete"] == traced
    assert (summary["total"]["reads"], summary["total"]["loads"]) == (traced, traced)
    assert traced or ("counter" if "counter" in case else "seccomp") in summary["warnings"][0]


@pytest.mark.parametrize("sanitizer", ["address", "thread", "leak"])
def test_a_sanitized_child_with_options_of_its_own(data, sanitizer):
    Path("options.c").write_text('const char *__asan_default_options() { return "exitcode=3"; }')
    run("gcc", f"-fsanitize={sanitizer}", "-pthread", "-o", "sanitized", "options.c",
        ROOT / "tests" / "cases" / "mappings.c")
    command = ["sh", "-c", f"./sanitized mapped_at_an_offset {data}; exit $?"]
    untraced = run(*command, status=None)
    if untraced.returncode and "unexpected memory mapping" in untraced.stderr:
        pytest.skip("this sanitizer cannot run on this kernel")
    summary = report(record(*command))
    assert summary["total"]["loads"] > 0 and summary["warnings"] == []


def test_a_static_child_that_could_not_start_leaves_no_gap(data):
    shutil.copyfile(CASES / "static", "not_executable")
    assert report(record("sh", "-c", "./not_executable; true",
                         flags=["--engine", "preload"]))["complete"]


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_a_setuid_child_runs_and_makes_the_trace_incomplete():
    shutil.copy(shutil.which("id"), "setuid_id")
    os.chown("setuid_id", 65534, 65534)
    os.chmod("setuid_id", 0o4755)
    if run("./setuid_id", "-u").stdout != "65534\n":
        pytest.skip("this file system ignores setuid")
    done = run(READSCOPE, "record", "-o", "t", "--", "sh", "-c", "./setuid_id -u")
    assert done.stdout == "65534\n"
    assert any("setuid" in text for text in report("t")["warnings"])


KERNELS = {"this": "env", "4.18": PROGRAMS / "linux_4_18"}


def assert_ran_on_and_said_what_was_lost(summary):
    assert summary["exit"]["status"] == 0 and not summary["complete"]
    lost = 100_000 - summary["total"]["reads"]
    assert 0 < lost < 100_000
    assert any(f"{lost:,}" in text or f"{lost}" in text for text in summary["warnings"])


def test_a_file_size_limit_does_not_kill_the_program(data):
    trace = record(READ_LOOP, "pread", data, 100_000,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99999, 99999)))
    assert_ran_on_and_said_what_was_lost(report(trace))


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_full_disk_does_not_kill_the_program(data, kernel):
    Path("small").mkdir()
    mount = "mount -t tmpfs -o size=200k none small"
    if run("unshare", "-rm", "sh", "-c", mount, status=None).returncode:
        pytest.skip("a small file system cannot be mounted here")
    run("unshare", "-rm", "sh", "-c", f'{mount} && "$@" && cp -r small/t t', "sh", KERNELS[kernel],
        READSCOPE, "record", "-o", "small/t", "--", READ_LOOP, "pread", data, 100_000)
    assert_ran_on_and_said_what_was_lost(report("t"))


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_trace_grows_with_no_descriptor_free(data, kernel):
    run(KERNELS[kernel], READSCOPE, "record", "-o", "t", "--", sys.executable, "-c", f"""
import os, resource
fd = os.open('{data}', os.O_RDONLY)
resource.setrlimit(resource.RLIMIT_NOFILE, (fd + 1, fd + 1))
for turn in range(20_000): os.pread(fd, 1, turn * turn % 9973)""")
    summary = report("t", "--include", data)
    assert summary["complete"] and summary["total"]["reads"] == 20_000


@pytest.mark.parametrize("engine", ["preload", "ptrace"])
def test_phases_cover_threads_and_follow_fork_and_exec(data, engine):
    trace = python(f"""
import os, subprocess, threading
from readscope import phase, start_phase
fd = os.open('{data}', os.O_RDONLY)
def read(length): os.pread(fd, length, 0)
read(1)
with phase('outer'):
    thread = threading.Thread(target=start_phase, args=['by a thread'])
    thread.start(); thread.join()
    read(2)
    with phase('é/inner'):
        if os.fork() == 0:
            read(3); start_phase('child'); read(4); os._exit(0)
        os.wait()
        subprocess.run('head -c 5 {data}; [ -e /dev/null/readscope/shell ]; head -c 6 {data}',
                       shell=True)
        subprocess.run(['stat', '/dev/null/readscope/unused'])
        read(7)
    read(8)
read(9)
try: os.stat('/dev/null/readscope/outer')
except NotADirectoryError: read(10)
""", flags=["--engine", engine])
    assert [event["phase"] for event in events(trace, data)] == [
        "main", "by a thread", "é/inner", "child", "é/inner", "shell", "é/inner", "by a thread",
        "main", "outer"]
    assert rows(trace)["main"]["reads"] == 2
