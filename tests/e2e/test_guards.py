"""Page mode, buffers, readscope.h, and what happens where memory cannot be guarded."""
import mmap
import shutil
import sys

import pytest

from support import (CASES, DATA, PROGRAMS, READSCOPE, ROOT, events, make_data, merged, readscope,
                     record, report, rows, run)

PAGE = mmap.PAGESIZE
EXIT_SKIP = 77


def loads(trace, path, phase=None):
    return [e for e in events(trace, path) if e["kind"] == "load" and phase in (None, e["phase"])]


def ranges(found):
    return merged((event["offset"], event["length"]) for event in found)


def count(found):
    return sum(event["count"] for event in found)


def record_unchanged(program, case, flags, folder):
    """Run a case untraced and traced, each on a fresh file, and return the trace."""
    plain = run(program, case, make_data(folder), status=None)
    if plain.returncode == EXIT_SKIP:
        pytest.skip("this machine lacks what the case needs")
    (folder / "traced").mkdir()
    traced = run(READSCOPE, "record", "-o", folder / "out.trace", *flags, "--", program, case,
                 make_data(folder), status=plain.returncode, cwd=folder / "traced")
    assert (traced.stdout, traced.stderr) == (plain.stdout, "")
    return folder / "out.trace"


def record_pages(case, data, *flags):
    return record(PROGRAMS / "page_touches", case, data, flags=["--loads", "page", *flags])


def test_page_mode_records_each_page_once_in_each_phase(data):
    trace = record_pages("in_phases", data)
    for phase, touched, pages in [
        ("main", [(3 * PAGE, 4 * PAGE), (5 * PAGE, 7 * PAGE)], 3),
        ("second", [(3 * PAGE, 4 * PAGE), (256 * PAGE, len(DATA))], 2),
        ("written", [(10 * PAGE, 12 * PAGE)], 2),
    ]:
        found = loads(trace, data, phase)
        assert (ranges(found), count(found)) == (touched, pages)
    summary = report(trace)
    assert summary["approximate"] and summary["complete"]


def test_page_mode_counts_a_page_once_among_threads(data):
    found = loads(record_pages("from_threads", data), data)
    assert (ranges(found), count(found)) == ([(0, len(DATA))], 257)


def test_page_mode_outlasts_the_kernels_count_of_mappings(data):
    summary = report(record_pages("scattered", data))
    assert summary["complete"]
    assert (summary["total"]["loads"], summary["total"]["ranges"]) == (35000, 35000)


def test_page_mode_with_a_refilled_buffer(data):
    found = loads(record_pages("of_a_buffer", data, "--buffers", "16k"), data)
    assert (ranges(found), count(found)) == ([(2 * PAGE, 3 * PAGE), (18 * PAGE, 19 * PAGE)], 2)


@pytest.mark.parametrize("program, case", [
    (program, case) for program in
    ["mappings", "kernel_buffers", "memory_calls", "shuffled_memory", "buffers"]
    for case in run(CASES / program).stdout.split()])
def test_page_mode_changes_nothing(program, case, tmp_path):
    record_unchanged(CASES / program, case, ["--loads", "page", "--buffers", "16k"], tmp_path)


@pytest.mark.parametrize("case, warning", [
    ("on_the_main_stack", "on a stack"),
    ("on_a_threads_stack", "on a stack"),
    ("in_thread_local_storage", "thread-local storage"),
    ("beside_a_blocked_call", "another thread's system call"),
    ("watching_a_folder", "regular file"),
    ("a_small_constant", "only whole pages"),
    ("on_a_coroutines_stack", "on a stack"),
    ("beside_a_signal_stack", "signal stack"),
    ("beside_a_coroutines_stack", "needs it unguarded"),
    ("copied_by_another_process", "process_vm_readv"),
    ("a_robust_mutexs_owner_is_killed", "data.bin"),
    ("a_robust_mutexs_owner_exits", "data.bin"),
    ("a_robust_mutexs_owner_crashes", "data.bin"),
    ("more_mappings_than_half_the_limit", "vm.max_map_count"),
    ("little_address_space", "address-space limit"),
    ("no_room_for_a_second_mapping", "data.bin"),
    ("a_pointer_inside_an_ioctl", "data.bin"),
    ("gathered_by_io_uring", "data.bin"),
    ("filled_by_io_uring", "readscope_watch"),
])
def test_the_program_goes_on_and_the_report_says_what_is_missing(case, warning, tmp_path):
    trace = record_unchanged(PROGRAMS / "unguardable", case, ["--buffers", "16k"], tmp_path)
    summary = report(trace)
    assert not summary["complete"]
    assert any(warning in line for line in summary["warnings"]), summary["warnings"]


def test_page_mode_lets_another_process_copy(tmp_path):
    record_unchanged(PROGRAMS / "unguardable", "copied_by_another_process", ["--loads", "page"],
                     tmp_path)


LIFTED = """
import mmap, sys, time
file = open(sys.argv[1], "r+b")
content = file.read()
view = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
view[0] = view[10]
time.sleep(1.5)
print(view[0] == view[10], view[1000:] == content[1000:])
"""


def test_guards_are_lifted_when_the_recording_ends(data):
    done = readscope("record", "-o", "out.trace", "--duration", "1", "--buffers", "1M", "--",
                     sys.executable, "-S", "-c", LIFTED, data)
    assert done.stdout == "True True\n"
    assert ranges(loads("out.trace", data)) in ([(10, 11)], [])


PARSER = """
import sys
with open(sys.argv[1], "rb") as file:
    content = file.read()
print(content[10], content[500_000], content[-1])
del content
print(sum(bytes(2_000_000)[::100_000]))
"""


@pytest.mark.parametrize("mode", ["fast", "step"])
def test_python_reads_a_file_whole_and_uses_three_bytes(mode, data):
    trace = record(sys.executable, "-c", PARSER, data, flags=["--buffers", "1M", "--loads", mode])
    assert ranges(loads(trace, data)) == [(10, 11), (500_000, 500_001), (len(DATA) - 1, len(DATA))]
    assert report(trace)["complete"]
    assert "used 3" in readscope("report", trace).stdout


PLUGIN = """
import _ctypes, ctypes, os, sys
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
fd = os.open(sys.argv[1], os.O_RDONLY)
for _ in range(2):
    plugin = ctypes.CDLL("./plugin.so")
    block = ctypes.c_void_p(libc.malloc(30000))
    libc.read(fd, block, 30000)
    ctypes.string_at(block.value + 9000, 1)
    plugin.discard(block)
    ctypes.string_at(block.value + 20000, 1)
    _ctypes.dlclose(plugin._handle)
"""


def test_a_library_that_is_loaded_late_frees_a_buffer(data):
    if not shutil.which("cc"):
        pytest.skip("cc is not installed")
    run("cc", "-xc", "-shared", "-fPIC", "-Wl,-z,now", "-o", "plugin.so", "-",
        input="void free(void *); void discard(void *block) { free(block); }")
    trace = record(sys.executable, "-c", PLUGIN, data, flags=["--buffers", "16k"])
    assert ranges(loads(trace, data)) == [(9000, 9001), (39000, 39001)]


def test_buffers_are_left_alone_unless_asked_for(data):
    assert loads(record(sys.executable, "-c", PARSER, data), data) == []


WATCHER = """
import ctypes, os
fetched = ctypes.create_string_buffer(1000)
os.access(f"/dev/null/readscope-watch/{ctypes.addressof(fetched)}/1000/5000/remote.bin", os.F_OK)
print(fetched[7])
"""


def test_any_language_can_watch_bytes_of_a_file_that_is_elsewhere(tmp_path):
    trace = record(sys.executable, "-c", WATCHER)
    assert ranges(loads(trace, tmp_path / "remote.bin")) == [(5007, 5008)]


MARKER = """
#include "readscope.h"
#include <fcntl.h>
int main(int argc, char **argv)
{
    char bytes[8];
    int fd = open(argv[argc - 1], O_RDONLY);
    errno = 1234;
    readscope_phase("list");
    readscope_watch(bytes, sizeof bytes, 0, 0);
    return errno != 1234 || read(fd, bytes, sizeof bytes) != 8;
}
"""


@pytest.mark.parametrize("engine", ["preload", "ptrace"])
@pytest.mark.parametrize("compiler", [["cc", "-xc", "-std=c89"], ["c++", "-xc++", "-std=c++98"]],
                         ids=["c89", "c++98"])
def test_the_header_needs_nothing_linked(compiler, engine, data):
    if not shutil.which(compiler[0]):
        pytest.skip(f"{compiler[0]} is not installed")
    run(*compiler, "-O2", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror",
        f"-I{ROOT / 'preload'}", "-o", "marker", "-", input=MARKER)
    run("./marker", data)
    trace = record("./marker", data, flags=["--engine", engine])
    assert rows(trace)["list"]["read_bytes"] == 8
