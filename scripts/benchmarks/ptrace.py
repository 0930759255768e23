"""What the ptrace engine costs, beside strace with a seccomp filter on the calls that read."""
import os
import shutil
from functools import partial

from .harness import Bench, Command, execute, medians

READS = 5_000
STARTS = 50
ROUNDS = 7
READ_CALLS = "read,pread64,readv,preadv,preadv2,sendfile,splice,copy_file_range"
# What a script needs beside the reads, to work out their files and offsets and see the markers.
CONTEXT_CALLS = "openat,close,dup,dup2,dup3,lseek,mmap,execve,access,newfstatat"


def strace(bench: Bench) -> Command:
    return ["strace", "-f", "--seccomp-bpf", "-e", f"trace={READ_CALLS},{CONTEXT_CALLS}", "-o",
            bench.scratch / "strace.log"]


def wall_seconds(command: Command) -> float:
    return execute(command, keep_output=False).wall_seconds


def cpu_seconds(command: Command) -> float:
    return execute(command, keep_output=False).cpu_seconds


def measure(bench: Bench) -> None:
    if not shutil.which("strace"):
        print("\nThe ptrace benchmark needs strace.")
        return
    data = bench.scratch / "data.bin"
    data.write_bytes(os.urandom(16 << 20))
    wrappers: dict[str, Command] = {
        "untraced": [],
        "readscope": [bench.readscope, "record", "-o", bench.scratch / "trace", "--engine",
                      "ptrace", "--"],
        "strace": strace(bench),
    }
    workloads: dict[str, Command] = {
        f"{READS:,} preads": [bench.program("read_loop"), "pread", data, READS],
        f"{READS:,} reads": [bench.program("read_loop"), "read", data, READS],
        f"{STARTS} starts of /bin/true": [bench.program("start_loop"), STARTS, "/bin/true"],
    }
    for unit, clock in ("elapsed", wall_seconds), ("of CPU, the tracer's included", cpu_seconds):
        times = {title: medians({name: partial(clock, [*wrapper, *command])
                                 for name, wrapper in wrappers.items()}, ROUNDS)
                 for title, command in workloads.items()}
        bench.table(f"The ptrace engine: ms {unit}", ["", *wrappers],
                    [[title, *(f"{seconds * 1e3:.1f}" for seconds in row.values())]
                     for title, row in times.items()])
        for title, row in times.items():
            bench.target(f"the ptrace engine against strace, for {title}",
                         row["readscope"] / row["strace"], at_most=1)
