"""Real programs over mapped files, start to end: with the defaults, and with --loads auto."""
import json
import os
import random
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Callable

from .harness import ROOT, Bench, Command, execute, medians

PYTHON = Path(os.environ.get("READSCOPE_CONDA", ROOT / "build" / "conda"), "slow-torch/bin/python")
SIZE = 32 << 20

TORCH = """import sys, torch
weights = torch.from_file(sys.argv[1], size=4096 * 4096, dtype=torch.bfloat16).view(4096, 4096)
for _ in range(20):
    result = torch.nn.functional.linear(torch.ones(16, 4096, dtype=torch.bfloat16), weights)
print(result.view(torch.int16).sum())"""

NUMBA = """import numba, numpy, sys
@numba.njit
def total(values):
    result = 0
    for value in values:
        result = result * 31 + value
    return result
print([total(numpy.memmap(sys.argv[1], 'i8', 'r')) for _ in range(20)])"""

JAVA = """import java.nio.channels.FileChannel;
public class Sum {
    public static void main(String[] words) throws Exception {
        var file = FileChannel.open(java.nio.file.Path.of(words[0]));
        var bytes = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
        long sum = 0;
        for (int round = 0; round < 20; round++)
            for (int i = 0; i < bytes.limit(); i += 8) sum = sum * 31 + bytes.getLong(i);
        System.out.println(sum);
    }
}"""

GO = """package main
import ("fmt"; "os"; "syscall")
func main() {
    file, _ := os.Open(os.Args[1])
    bytes, _ := syscall.Mmap(int(file.Fd()), 0, 1<<20, syscall.PROT_READ, syscall.MAP_SHARED)
    sum := 0
    for _, b := range bytes { sum += int(b) }
    fmt.Println(sum)
}"""

SERVICE = """import mmap, os, sys, zlib
data = memoryview(mmap.mmap(os.open(sys.argv[1], 0), 0, prot=mmap.PROT_READ))
for line in sys.stdin:
    print(zlib.adler32(data[:int(line)]), flush=True)"""

# Given the flags of `record`, or None for no tracing: the seconds that it took, and its result.
Workload = Callable[[list[str] | None], tuple[float, str]]


def launched(bench: Bench, command: Command, engine: str = "auto") -> Workload:
    def once(flags: list[str] | None) -> tuple[float, str]:
        record: Command = [bench.readscope, "record", "-o", bench.scratch / "trace", "--engine",
                           engine, *(flags or []), "--"]
        usage = execute(command if flags is None else [*record, *command])
        return usage.wall_seconds, usage.output
    return once


def attached(bench: Bench, data: Path, flags: list[str] | None) -> tuple[float, str]:
    with subprocess.Popen([sys.executable, "-c", SERVICE, data], text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
        def ask(size: int) -> str:
            assert service.stdin and service.stdout
            print(size, file=service.stdin)
            return service.stdout.readline()
        ask(1)
        record = [str(bench.readscope), "record", "-o", str(bench.scratch / "trace"), "-p"]
        recorder = None if flags is None else subprocess.Popen([*record, str(service.pid), *flags])
        while recorder and "---s" not in Path(f"/proc/{service.pid}/maps").read_text():
            time.sleep(0.001)
        start = time.perf_counter()
        answers = "".join(ask(4 << 20) for _ in range(30))
        seconds = time.perf_counter() - start
    if recorder:
        recorder.wait()
    return seconds, answers


def make_repository(folder: Path) -> None:
    commits = "".join(f"commit refs/heads/main\ncommitter a <a@b> {i} +0000\ndata 0\n"
                      f"M 100644 inline f{i % 300}\ndata <<E\n{str(i) * 200}\nE\n"
                      for i in range(3000))
    execute(["git", "init", "-q", "-b", "main", folder])
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=commits.encode(),
                   check=True)


def make_database(folder: Path) -> None:
    folder.mkdir()
    header = "VERSION=3\nformat=print\ntype=btree\nmapsize=268435456\nHEADER=END\n"
    rows = "".join(f" key{i:08}\n {str(i) * 10}\n" for i in range(200_000))
    subprocess.run(["mdb_load", folder], input=f"{header}{rows}DATA=END\n".encode(), check=True)


def workloads(bench: Bench) -> dict[str, Workload]:
    scratch, data = bench.scratch, bench.scratch / "data.bin"
    finite_numbers = bytes(byte & 0x3f for byte in random.Random(1).randbytes(1 << 16))
    data.write_bytes(finite_numbers * (SIZE >> 16))
    (scratch / "Sum.java").write_text(JAVA)
    execute(["javac", scratch / "Sum.java"])
    (scratch / "sum.go").write_text(GO)
    execute(["go", "build", "-o", scratch / "sum", scratch / "sum.go"], {"CGO_ENABLED": "0"})
    make_repository(scratch / "repository")
    make_database(scratch / "database")
    found: dict[str, Workload] = {
        "Java": launched(bench, ["java", "-cp", scratch, "Sum", data]),
        "Go": launched(bench, [scratch / "sum", data]),
        "`git log --stat`, ptrace":
            launched(bench, ["git", "-C", scratch / "repository", "log", "--stat"], "ptrace"),
        "`mdb_dump`, ptrace": launched(bench, ["mdb_dump", scratch / "database"], "ptrace"),
        "30 requests to a service, attached": partial(attached, bench, data),
    }
    if not PYTHON.exists():
        print("PyTorch and Numba are left out: `scripts/install-conda slow-torch` installs them.")
        return found
    return {"PyTorch, a bf16 layer": launched(bench, [PYTHON, "-c", TORCH, data]),
            "Numba": launched(bench, [PYTHON, "-c", NUMBA, data]), **found}


def compare(bench: Bench, title: str, workload: Workload) -> list[str]:
    results, estimates = set(), []

    def seconds(flags: list[str] | None) -> float:
        took, result = workload(flags)
        results.add(result)
        if flags == []:
            report = execute([bench.readscope, "report", bench.scratch / "trace", "--format=json"])
            estimates.append(json.loads(report.output)["overhead_ns"] / 1e9)
        return took

    times = medians({"untraced": partial(seconds, None), "default": partial(seconds, []),
                     "auto": partial(seconds, ["--loads", "auto"])}, 3)
    if len(results) > 1:
        raise SystemExit(f"{title} gave another result when it was traced")
    bench.target(f"{title}: seconds with --loads auto, beyond twice the untraced",
                 times["auto"] - 2 * times["untraced"], at_most=0.3)
    return [title, *(f"{times[way]:.2f}" for way in times), f"{sorted(estimates)[1]:.2f}"]


def measure(bench: Bench) -> None:
    rows = [compare(bench, title, workload) for title, workload in workloads(bench).items()]
    bench.table("Whole programs, in seconds",
                ["Program", "Untraced", "Default", "`--loads auto`", "Default's `overhead_ns`"],
                rows)
