"""What a load from a mapped file costs under --loads fast, beside step and Valgrind's lackey."""
import json
import random
import shutil
import sqlite3
import zlib
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Optional

from .harness import Bench, Command, execute, medians

ROUNDS = 3
GIB = 1 << 30
LACKEY = ["valgrind", "--tool=lackey", "--trace-mem=yes", "--log-file=/dev/null"]


@dataclass
class Workload:
    title: str
    name: str
    file: Path
    amount: int  # for the untraced run and fast
    slow_amount: int  # for step and lackey, which would take hours over the whole
    faster_than_step: int
    faster_than_lackey: Optional[int] = 20


def make_inputs(folder: Path) -> tuple[Path, Path, Path]:
    chance = random.Random(1)
    words, database, stream = folder / "words", folder / "table.db", folder / "text.z"
    words.write_bytes(chance.randbytes(16 << 20))
    vocabulary = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(5000)]
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("CREATE TABLE t(number, name)")
        names = (" ".join(chance.choices(vocabulary, k=4)) for _ in range(500_000))
        connection.executemany("INSERT INTO t VALUES (?, ?)",
                               ((chance.randrange(1 << 30), name) for name in names))
    stream.write_bytes(zlib.compress(" ".join(chance.choices(vocabulary, k=4_000_000)).encode()))
    return words, database, stream


def trace_of(bench: Bench) -> Path:
    return bench.scratch / "loads.trace"


def recording(bench: Bench, mode: str) -> Command:
    return [bench.readscope, "record", "-o", trace_of(bench), "--loads", mode, "--"]


def nanoseconds(bench: Bench, wrapper: Command, name: str, file: Path, amount: int) -> float:
    command = [*wrapper, bench.program("load_workloads"), name, file, amount]
    return float(execute(command).output.split()[0])


def loads_recorded(bench: Bench) -> int:
    report = execute([bench.readscope, "report", trace_of(bench), "--format", "json"])
    return int(json.loads(report.output)["total"]["loads"])


def ns_per_load(bench: Bench, work: Workload) -> dict[str, float]:
    def run(wrapper: Command, amount: int) -> float:
        return nanoseconds(bench, wrapper, work.name, work.file, amount)

    loads = {}
    for amount in work.amount, work.slow_amount:
        run(recording(bench, "fast"), amount)
        loads[amount] = loads_recorded(bench)
    ways: dict[str, tuple[Command, int]] = {
        "untraced": ([], work.amount),
        "fast": (recording(bench, "fast"), work.amount),
        "step": (recording(bench, "step"), work.slow_amount),
    }
    if work.faster_than_lackey and shutil.which("valgrind"):
        ways["lackey"] = (LACKEY, work.slow_amount)
    times = medians({way: partial(run, *how) for way, how in ways.items()}, ROUNDS)
    return {way: times[way] / loads[amount] for way, (_, amount) in ways.items()}


def without_the_work_between(costs: dict[str, float]) -> dict[str, float]:
    return {way: cost - costs["untraced"] for way, cost in costs.items() if way != "untraced"}


def compare_modes(bench: Bench, workloads: list[Workload]) -> None:
    results = [ns_per_load(bench, work) for work in workloads]
    results[-1] = without_the_work_between(results[-1])
    ways = ["untraced", "fast", "step", "lackey"]
    bench.table("Processor time per load, in ns", ["Workload", *ways],
                [[work.title, *(f"{costs[way]:,.1f}" if way in costs else "-" for way in ways)]
                 for work, costs in zip(workloads, results)])
    for work, costs in zip(workloads, results):
        bench.target(f"{work.title}: step over fast", costs["step"] / costs["fast"],
                     at_least=work.faster_than_step)
        if "lackey" in costs:
            bench.target(f"{work.title}: lackey over fast", costs["lackey"] / costs["fast"],
                         at_least=work.faster_than_lackey)


def beside_untraced(bench: Bench, name: str, file: Path, amount: int) -> dict[str, float]:
    return medians({way: partial(nanoseconds, bench, wrapper, name, file, amount)
                    for way, wrapper in [("untraced", []), ("fast", recording(bench, "fast"))]},
                   ROUNDS)


def checksum(bench: Bench, block: bytes) -> None:
    file = bench.scratch / "gigabyte"
    with file.open("wb") as output:
        for _ in range(GIB // len(block)):
            output.write(block)
    times = beside_untraced(bench, "sequential", file, GIB // 8)
    size = sum(part.stat().st_size for part in trace_of(bench).iterdir())
    bench.table("A checksum of a 1 GiB mapping", ["Untraced, s", "Fast, s", "Loads", "Trace, KiB"],
                [[f"{times['untraced'] / 1e9:.2f}", f"{times['fast'] / 1e9:.2f}",
                  f"{loads_recorded(bench):,}", size >> 10]])
    bench.target("the trace's size in KiB", size / 1024, at_most=100)


def measure(bench: Bench) -> None:
    words, database, stream = make_inputs(bench.scratch)
    compare_modes(bench, [
        Workload("A sequential loop", "sequential", words, 100_000_000, 50_000, 2000),
        Workload("Random loads through a function", "random", words, 4_000_000, 50_000, 200),
        Workload("An SQLite scan", "sqlite", database, 500_000, 4000, 200),
        Workload("zlib inflating", "zlib", stream, stream.stat().st_size, 50_000, 200),
        Workload("One isolated load, beyond the work between", "isolated", words, 20_000, 20_000, 4,
                 None),
    ])
    times = beside_untraced(bench, "afterwards", words, 200_000_000)
    bench.target("code that has stopped loading: fast over untraced",
                 times["fast"] / times["untraced"], at_most=1.05)
    checksum(bench, words.read_bytes())
