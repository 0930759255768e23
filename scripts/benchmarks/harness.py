"""Finds the benchmarks, and gives them ways to measure and to report.

A benchmark is a module of this package with a function `measure(bench: Bench) -> None`.
"""
import argparse
import importlib
import os
import pkgutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Mapping, Optional, Sequence, Union

ROOT = Path(__file__).resolve().parents[2]

Command = Sequence[Union[str, int, Path]]


@dataclass
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


def execute(command: Command, environment: Optional[Mapping[str, str]] = None,
            keep_output: bool = True) -> Usage:
    """Run a command that must succeed. GNU time gives a peak that leaves out this process's."""
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as output, \
            tempfile.TemporaryFile("w+") as errors:
        settings = [f"{name}={value}" for name, value in (environment or {}).items()]
        words = ["time", "-f", "%M", "-o", peak.name, *(["env", *settings] if settings else []),
                 *map(str, command)]
        start = time.perf_counter()
        child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stderr=errors,
                                 stdout=output if keep_output else subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = status
        output.seek(0)
        errors.seek(0)
        if status != 0:
            raise SystemExit(f"{' '.join(words[5:])} failed:\n{errors.read()[-2000:]}")
        return Usage(wall, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024, output.read())


def medians(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """The first contender's median, and for each other its median ratio to the first, times that.

    They take turns, and ratios are taken within a round, so that a slow spell falls on all alike.
    """
    results = [[contender() for contender in contenders.values()] for _ in range(rounds)]
    base = statistics.median(row[0] for row in results)
    return {name: base * statistics.median(row[index] / row[0] for row in results)
            for index, name in enumerate(contenders)}


@dataclass
class Bench:
    build: Path
    scratch: Path
    peer_libraries: list[Path]
    huge: bool
    misses: int = 0

    @property
    def readscope(self) -> Path:
        return self.build / "readscope"

    @property
    def shared(self) -> Optional[Path]:
        folder = ROOT.parent / "shared"
        return folder if folder.is_dir() else None

    def program(self, name: str) -> Path:
        return self.build / "scripts" / "benchmarks" / "programs" / name

    def table(self, title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        print(f"\n## {title}\n")
        for row in [header, ["---"] * len(header), *rows]:
            print("| " + " | ".join(map(str, row)) + " |")
        print(flush=True)

    def target(self, what: str, value: float, at_most: Optional[float] = None,
               at_least: Optional[float] = None) -> None:
        met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
        self.misses += not met
        bound = f"at most {at_most:g}" if at_least is None else f"at least {at_least:g}"
        print(f"- {'met' if met else 'MISSED'}: {what} is {value:.4g}, {bound}", flush=True)


def main(description: str) -> int:
    modules = {info.name: importlib.import_module(f"{__package__}.{info.name}")
               for info in pkgutil.iter_modules([str(Path(__file__).parent)])}
    known = [name for name, module in modules.items() if hasattr(module, "measure")]

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(known)}")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--peer", type=Path, action="append", default=[], metavar="LIBRARY",
                        help="another preload library to put beside the shim, such as Darshan's")
    parser.add_argument("--huge", action="store_true", help="add the sizes that take minutes")
    options = parser.parse_args()
    for name in set(options.names) - set(known):
        parser.error(f"no benchmark is named {name}; there are: {', '.join(known)}")
    if not (options.build / "scripts" / "benchmarks" / "programs").is_dir():
        parser.error(f"{options.build} has no benchmark programs; run scripts/test first")

    misses = 0
    for name in options.names or known:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(options.build.resolve(), Path(scratch).resolve(),
                          [path.resolve() for path in options.peer], options.huge)
            modules[name].measure(bench)
            misses += bench.misses
    return 1 if misses else 0
