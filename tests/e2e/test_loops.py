"""Loops that are checked once, and loads that are packed, stay exact."""
import random
import re

import pytest

from support import PROCESSOR, PROGRAMS, READSCOPE, record, report, rows, run

FAST = ["--engine", "preload", "--loads", "fast"]


def traced_output(way, data):
    done = run(READSCOPE, "record", "-o", "out.trace", *FAST, "--", PROGRAMS / "loop_loads", way,
               data)
    return [tuple(map(int, line.split())) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("way", ["killed-walking", "killed-jumping"])
def test_a_kill_loses_no_load(way, data):
    finished = dict(traced_output(way, data))
    counts = {int(re.findall(r"\d+", name)[-1]): row["loads"]
              for name, row in rows("out.trace", "--by", "process").items()}
    assert counts.keys() == finished.keys()
    assert {counts[pid] - 2 * rounds for pid, rounds in finished.items()} <= {0, 1, 2}
    assert report("out.trace")["complete"]


def test_a_marker_applies_within_another_thread_s_loop(data):
    [(loads, known)] = traced_output("phases", data)
    counts = {0 if name == "main" else int(name): row["loads"]
              for name, row in rows("out.trace").items()}
    assert sum(counts.values()) == loads
    assert sum(phase * count for phase, count in counts.items()) >= known


def figures(trace, keys):
    return {name: (row["loads"], row["load_bytes"], row["unique_bytes"], row["ranges"])
            for name, row in rows(trace, "--by", keys).items()}


CALLERS = """
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#define APART __attribute__((noipa))
char *map;
APART long left(long at) { return (char *)memchr(map + at, 0, 9000) - map; }
APART long right(long at) { return (char *)memchr(map + at, 0, 300) - map + 1; }
int main(int argc, char **argv) {
    map = mmap(0, 1 << 20, PROT_READ, MAP_SHARED, open(argv[1], O_RDONLY), 0);
    for (int i = 0; i < 150; i++)
        (i % 7 < 3 ? left : right)(i * 1001);
}
"""


@pytest.mark.parametrize("flags", [[], ["--stacks"]])
def test_a_loop_in_libc_keeps_its_callers_apart(flags, tmp_path):
    (tmp_path / "ones").write_bytes(b"1" * (1 << 20))
    run("cc", "-g", "-O1", "-o", "callers", "-xc", "-", input=CALLERS)
    found = {}
    for mode in "step", "fast":
        trace = record("./callers", "ones", flags=["--engine", "preload", "--loads", mode, *flags])
        found[mode] = figures(trace, "site")
    assert found["fast"] == found["step"]
    assert len(found["fast"]) >= 2


STREAMS = """
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#define APART __attribute__((noipa))
sigjmp_buf back;
void go_back(int number) { siglongjmp(back, number); }
APART int divide(char *at) {
    unsigned short result = 200;
#ifdef __x86_64__
    __asm__ volatile("divb %1" : "+a"(result) : "m"(*at));
#else
    result += *at;
#endif
    return result;
}
APART int left(char *at) { return !memchr(at, 0, 9); }
APART int right(char *at) { return 2 * !memchr(at, 0, 9); }
int main(int argc, char **argv) {
    static char *maps[20];
    static int sum, turns;
    sigaction(SIGFPE, &(struct sigaction){.sa_handler = go_back, .sa_flags = SA_NODEFER}, 0);
    for (int i = 0; i < 20; i++)
        maps[i] = mmap(0, 4096, 3, MAP_PRIVATE, open(argv[1 + i % 2], 0), i * 4096);
    for (int i = 0; i < 30; i++)
        maps[i % 5][30 * i] = 0;
    for (turns = 0; turns < 6000; turns++)
        if (!sigsetjmp(back, 0))
            sum += divide(maps[turns % (turns < 5000 ? 5 : 20)] + turns / 5);
    for (int turn = 0; turn < 3000; turn++)
        sum += (turn % 100 < 70 ? left : right)(maps[turn % 3] + turn);
    printf("%d", sum);
}
"""


def test_one_instruction_walks_many_mappings(data, tmp_path):
    (tmp_path / "second").write_bytes(data.read_bytes()[::-1])
    run("cc", "-g", "-O1", "-o", "streams", "-xc", "-", input=STREAMS)
    command, found = ["./streams", data, "second"], {}
    for mode in "step", "fast":
        done = run(READSCOPE, "record", "-o", mode, "--engine", "preload", "--loads", mode, "--",
                   *command)
        assert done.stdout == run(*command).stdout
        found[mode] = figures(mode, "file,site")
    assert found["fast"] == found["step"]
    assert len(found["fast"]) == 6


OVERWRITTEN = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
__asm__("first: xor %eax, %eax; 1: add 8(%rdi), %rax; changed: mov (%rsi), %r8b; mov %r8b, (%rdx);"
        "add $16, %rdi; inc %rsi; inc %rdx; dec %rcx; jnz 1b; ret; last:");
extern char first[], changed[], last[];
int main(int argc, char **argv) {
    static char image[4096];
    int fd = memfd_create("code", 0);
    memcpy(image + 2000, first, last - first);
    if (write(fd, image, 4096) != 4096)
        return 1;
    image[2000 + (changed - first) - 1] = 3;
    char *code = mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
    printf("%lx", ((long (*)(char *, char *, char *, long))(code + 2000))(
        mmap(0, 1 << 20, PROT_READ, MAP_SHARED, open(argv[1], O_RDONLY), 0), image,
        mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), 4096));
}
"""


@pytest.mark.skipif(PROCESSOR != "x86_64", reason="is for another processor")
def test_a_loop_that_walks_over_its_own_code_through_a_second_mapping(data):
    run("cc", "-O1", "-o", "overwritten", "-xc", "-", input=OVERWRITTEN)
    traced = run(READSCOPE, "record", "-o", "out.trace", *FAST, "--", "./overwritten", data)
    assert traced.stdout == run("./overwritten", data).stdout
    assert report("out.trace", "--include", data)["total"]["loads"] == 4096


LINES = """
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
int main(int argc, char **argv) {
    char *map = mmap(0, 16 << 20, PROT_READ, MAP_SHARED, open(argv[1], O_RDONLY), 0);
    for (char *at = map; (at = memchr(at, '\\n', map + (16 << 20) - at));)
        at++;
}
"""


def test_a_search_for_line_ends_leaves_a_small_trace(tmp_path):
    (tmp_path / "text").write_bytes(random.Random(1).randbytes(16 << 20))
    run("cc", "-O1", "-o", "lines", "-xc", "-", input=LINES)
    trace = record("./lines", "text", flags=FAST)
    total = report(trace)["total"]
    assert (total["unique_bytes"], total["ranges"]) == (16 << 20, 1)
    assert sum(part.stat().st_size for part in trace.iterdir()) < total["loads"]
