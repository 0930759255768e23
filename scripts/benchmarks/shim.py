"""What the shim costs a read and a process start, beside strace and any other preload library."""
import os
import shutil
from functools import partial
from pathlib import Path

from .harness import Bench, Command, execute, medians

READS = 300_000
READS_UNDER_STRACE = 10_000
STARTS = 200
ROUNDS = 11

UNTRACED, READSCOPE, STRACE = "untraced", "readscope", "strace"


def wrappers(bench: Bench) -> dict[str, Command]:
    found: dict[str, Command] = {
        UNTRACED: [],
        READSCOPE: [bench.readscope, "record", "-o", bench.scratch / "trace", "--"],
    }
    for library in bench.peer_libraries:
        found[library.name] = ["env", f"LD_PRELOAD={library}"]
    if shutil.which("strace"):
        found[STRACE] = ["strace", "-f", "--seccomp-bpf", "-e", "trace=read,pread64", "-o",
                         bench.scratch / "strace.log"]
    return found


def printed_time(command: Command) -> float:
    return float(execute(command).output)


def compare(bench: Bench, title: str, commands: dict[str, Command]) -> dict[str, float]:
    times = medians({name: partial(printed_time, command) for name, command in commands.items()},
                    ROUNDS)
    base = times[UNTRACED]
    bench.table(title, ["", "ns", "Extra ns", "Ratio"],
                [[name, f"{ns:,.0f}", f"{ns - base:,.0f}", f"{ns / base:.2f}"]
                 for name, ns in times.items()])
    return times


def read_loops(bench: Bench, call: str, data: Path) -> dict[str, Command]:
    return {name: [*wrapper, bench.program("read_loop"), call, data,
                   READS_UNDER_STRACE if name == STRACE else READS]
            for name, wrapper in wrappers(bench).items()}


def bytes_on_disk(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in [folder, *folder.iterdir()])


def measure_memory(bench: Bench, data: Path) -> None:
    shim = {"LD_PRELOAD": str(bench.build / "libreadscope.so"),
            "READSCOPE_OUTPUT": str(bench.scratch / "bare")}
    few, many = (execute([bench.program("read_loop"), "pread", data, count], shim).peak_bytes
                 for count in (READS, 20 * READS))
    bench.target("peak memory with 20 times the reads, as a ratio", many / few, at_most=1.1)


def measure(bench: Bench) -> None:
    data = bench.scratch / "data.bin"
    data.write_bytes(os.urandom(16 << 20))

    times = compare(bench, "A cached 64-byte pread at a random offset",
                    read_loops(bench, "pread", data))
    bench.target("a traced pread against an untraced one", times[READSCOPE] / times[UNTRACED],
                 at_most=1.15)
    bench.target("bytes of trace for each read", bytes_on_disk(bench.scratch / "trace") / READS,
                 at_most=12)
    measure_memory(bench, data)

    times = compare(bench, "A cached 64-byte read from the current offset",
                    read_loops(bench, "read", data))
    bench.target("a traced read against an untraced one", times[READSCOPE] / times[UNTRACED],
                 at_most=1.15)

    idle: Command = ["env", f"LD_PRELOAD={bench.build / 'libreadscope.so'}"]
    times = compare(bench, "Starting /bin/true",
                    {name: [*wrapper, bench.program("start_loop"), STARTS, "/bin/true"]
                     for name, wrapper in {**wrappers(bench), "shim, only loaded": idle}.items()})
    bench.target("ms added to a process start", (times[READSCOPE] - times[UNTRACED]) / 1e6,
                 at_most=0.6)
