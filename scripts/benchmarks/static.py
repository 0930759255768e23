"""Loads and reads in static and Go programs, beside --loads step and strace."""
import os
import shutil
from functools import partial
from pathlib import Path

from .harness import Bench, Command, execute, medians
from .ptrace import strace

ROUNDS = 3

GO = """package main
import ("fmt"; "os"; "strconv"; "syscall"; "time")
func main() {
    file, _ := os.Open(os.Args[2])
    count, _ := strconv.Atoi(os.Args[3])
    bytes, _ := syscall.Mmap(int(file.Fd()), 0, 16<<20, syscall.PROT_READ, syscall.MAP_SHARED)
    piece, sum, start := make([]byte, 64), 0, time.Now()
    if os.Args[1] == "sum" {
        for _, b := range bytes[:count] { sum += int(b) }
    } else {
        for i := 0; i < count; i++ { file.ReadAt(piece, int64(i*977%(15<<20))) }
    }
    fmt.Println(float64(time.Since(start).Nanoseconds())/float64(count), sum)
}"""


def measure(bench: Bench) -> None:
    data, go = bench.scratch / "data.bin", bench.scratch / "go"
    data.write_bytes(os.urandom(16 << 20))
    record: Command = [bench.readscope, "record", "-o", bench.scratch / "trace"]
    loader, reader = bench.program("static_load_loop"), bench.program("static_read_loop")
    loads = {"Static, in sequence": (loader, "sequential"), "Static, at random": (loader, "random")}
    reads = {"Static `pread`": (reader, "pread"), "Static `read`": (reader, "read")}
    if shutil.which("go"):
        go.with_suffix(".go").write_text(GO)
        execute(["go", "build", "-o", go, go.with_suffix(".go")], {"CGO_ENABLED": "0"})
        loads["Go, a sum of bytes"] = (go, "sum")
        reads["Go `ReadAt`"] = (go, "read")

    def nanoseconds(wrapper: Command, command: Command, count: int) -> float:
        return float(execute([*wrapper, *command, data, count]).output.split()[0])

    def compare(title: str, work: dict[str, tuple[Path, str]], count: int, peer: str,
                wrapper: Command, at_least: int) -> None:
        ways = {"untraced": ([], count), "readscope": ([*record, "--"], count),
                peer: (wrapper, 5000)}
        times = {name: medians({way: partial(nanoseconds, before, [program, word], amount)
                                for way, (before, amount) in ways.items()}, ROUNDS)
                 for name, (program, word) in work.items()}
        bench.table(f"Under ptrace: ns of elapsed time for {title}", ["", *ways],
                    [[name, *(f"{ns:,.1f}" for ns in row.values())] for name, row in times.items()])
        for name, row in times.items():
            bench.target(f"{name}: times faster than {peer}", row[peer] / row["readscope"],
                         at_least=at_least)

    compare("a load", loads, 16 << 20, "step", [*record, "--loads", "step", "--"], 500)
    if shutil.which("strace"):
        compare("a read of 64 bytes", reads, 300_000, "strace", strace(bench), 10)
