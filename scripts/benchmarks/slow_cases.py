"""Where tracing loads costs most, in elapsed time, with exact loads and by page."""
import random
from functools import partial

from .harness import Bench, Command, execute, medians

SIZE = 16 << 20
CASES = [("`memchr` for line ends, 16 MiB", "lines", SIZE, "auto"),
         ("A sum of 100,000 words in generated code", "generated", 100_000, "auto"),
         ("A sum of 100,000 words under ptrace", "sequential", 100_000, "ptrace")]


def measure(bench: Bench) -> None:
    file = bench.scratch / "text"
    file.write_bytes(random.Random(1).randbytes(SIZE))

    def milliseconds(wrapper: Command, name: str, amount: int) -> float:
        command = [*wrapper, bench.program("load_workloads"), name, file, amount]
        return float(execute(command).output.split()[2]) / 1e6

    rows = []
    for title, name, amount, engine in CASES:
        record: Command = [bench.readscope, "record", "-o", bench.scratch / "t", "--engine", engine]
        ways: dict[str, Command] = {"untraced": [], "exact": [*record, "--"],
                                    "page": [*record, "--loads", "page", "--"]}
        times = medians({way: partial(milliseconds, wrapper, name, amount)
                         for way, wrapper in ways.items()}, 3)
        rows.append([title, f"{times['untraced']:.2f}",
                     *(f"{times[way] / times['untraced']:,.0f}x" for way in ("exact", "page"))])
    bench.table("Slow cases", ["Workload", "Untraced, ms", "Default", "`--loads page`"], rows)
