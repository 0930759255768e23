"""Recording HTTP requests, beside the server's own log and the untraced run; and mapping a URL."""
import json
import os
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Optional

from .harness import ROOT, Bench, Command, execute, medians

REQUESTS, DATASETS, ROUNDS = 2000, 500, 5
NCDUMP = Path(os.environ.get("READSCOPE_CONDA", ROOT / "build" / "conda"), "slow-http/bin/ncdump")

SPANS = "for i in range(int(sys.argv[2])):\n span = f'bytes={i * 99}-{i * 99 + 999}'\n "
PYTHON_CLIENTS = {
    "fsspec": "import fsspec\nf = fsspec.filesystem('http').open(url, cache_type='none')\n"
              f"{SPANS}f.seek(i * 99); f.read(1000)",
    "requests": f"import requests\ns = requests.Session()\n{SPANS}"
                "s.get(url, headers=dict(Range=span))",
    "urllib": "import urllib.request as u\nopener = u.build_opener(u.HTTPSHandler(context=ssl."
              f"create_default_context()))\n{SPANS}"
              "opener.open(u.Request(url, headers=dict(Range=span))).read()",
}

MAKE = f"""
import sys, h5py, numpy
with h5py.File(sys.argv[1], "w") as file:
    for i in range({DATASETS}):
        file.create_dataset(f"group{{i % 10}}/d{{i}}", data=numpy.ones((100, 125)),
                            chunks=(25, 125) if sys.argv[2] == "chunked" else None)
"""
LIST = """
import sys, fsspec, h5py
def visit(_, item):
    if isinstance(item, h5py.Dataset):
        item.id.get_num_chunks() if item.chunks else item.id.get_offset()
h5py.File(fsspec.filesystem("http").open(sys.argv[1], cache_type="none")).visititems(visit)
"""


def witness(name: str) -> Any:
    """The tests' own server, which keeps a log."""
    sys.path.append(str(ROOT / "tests" / "e2e"))
    return getattr(import_module("web_server"), name)


def clients(url: str, count: int) -> dict[str, Command]:
    found: dict[str, Command] = {
        name: [sys.executable, "-c", f"import ssl, sys\nurl = sys.argv[1]\n{code}", url, count]
        for name, code in PYTHON_CLIENTS.items()}
    found["curl"] = ["curl", "-s", "-r", "0-999", f"{url}?[1-{count}]"]
    return found


def recorded(bench: Bench, command: Command, *flags: str) -> Command:
    return [bench.readscope, "record", "-o", bench.scratch / "trace", *flags, "--", *command]


def compare_with_log(bench: Bench, identity: Optional[tuple[Path, Path]]) -> list[list[object]]:
    names = "SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"
    trust = {name: str(identity[0]) for name in names} if identity else {}
    if identity:
        (bench.scratch / "ncrc").write_text(f"HTTP.SSL.CAINFO={identity[0]}\n")
        trust["NCRCENV_RC"] = str(bench.scratch / "ncrc")
    rows: list[list[object]] = []
    with witness("web_server")(bench.scratch, identity) as server:
        commands = clients(f"{server.url}/chunked.h5", 100)
        if NCDUMP.exists():
            commands["netCDF-C"] = [NCDUMP, "-h", f"{server.url}/chunked.h5#mode=bytes"]
        for name, command in commands.items():
            server.log.clear()
            execute(recorded(bench, command, "--http"), trust, keep_output=False)
            dump = execute([bench.readscope, "dump", bench.scratch / "trace", "--kinds", "request"])
            seen = [(line["method"], line["path"].removeprefix(server.url), line["status"],
                     line["offset"], line["length"])
                    for line in map(json.loads, dump.output.splitlines())]
            rows.append([name, "TLS" if identity else "plain", len(server.log), len(seen),
                         "yes" if seen == server.log else "no"])
    return rows


def wall_seconds(command: Command) -> float:
    return execute(command, keep_output=False).wall_seconds


def measure_cost(bench: Bench) -> None:
    rows: list[list[object]] = []
    ratios = []
    with witness("web_server")(bench.scratch) as server:
        commands = clients(f"{server.url}/chunked.h5", REQUESTS)
        for name in "fsspec", "curl":
            command = commands[name]
            ways = {"untraced": command, "http": recorded(bench, command, "--http")}
            times = medians({way: partial(wall_seconds, words) for way, words in ways.items()},
                            ROUNDS)
            ratios.append(times["http"] / times["untraced"])
            rows.append([name, f"{times['untraced']:.2f}", f"{ratios[-1]:.2f}"])
    bench.table(f"{REQUESTS:,} small requests on loopback",
                ["Client", "Untraced seconds", "record --http"], rows)
    bench.target("the slowest with --http against untraced", max(ratios), at_most=1.1)


def measure_mapping(bench: Bench, storage: str) -> None:
    size = (bench.scratch / f"{storage}.h5").stat().st_size
    ways: dict[str, tuple[str, Command]] = {
        "h5py with no cache": ("", [sys.executable, "-c", LIST]),
        "hdf5 map": ("", [bench.readscope, "hdf5", "map"]),
        "hdf5 map, one range to a request": ("single/", [bench.readscope, "hdf5", "map"])}
    costs = []
    for path, command in ways.values():
        with witness("web_server")(bench.scratch) as server:
            execute([*command, f"{server.url}/{path}{storage}.h5"], keep_output=False)
            fetched = sum(line.length for line in server.log if line.status == 206)
            costs.append((server.requests, fetched / size))
    bench.table(f"Mapping a URL with {DATASETS} {storage} datasets of 100 kB",
                ["", "Requests", "Of the file"],
                [[name, requests, f"{share:.1%}"]
                 for name, (requests, share) in zip(ways, costs)])
    bench.target("its requests against h5py's", costs[1][0] / costs[0][0], at_most=0.1)
    bench.target("its share of the file", costs[1][1], at_most=0.1)


def measure(bench: Bench) -> None:
    for storage in "contiguous", "chunked":
        execute([sys.executable, "-c", MAKE, bench.scratch / f"{storage}.h5", storage])
        measure_mapping(bench, storage)
    identity = witness("make_certificate")(bench.scratch)
    rows = compare_with_log(bench, None) + compare_with_log(bench, identity)
    bench.table("Requests recorded by --http",
                ["Client", "", "Server's log", "Trace", "Identical"], rows)
    bench.target("the number that differ", sum(row[-1] == "no" for row in rows), at_most=0)
    measure_cost(bench)
