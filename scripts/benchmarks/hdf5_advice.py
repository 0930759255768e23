"""Predicted requests, beside those that h5py and fsspec make of the repacked file over HTTP."""
import json
import shlex
import sys
from pathlib import Path
from typing import Any

from .harness import ROOT, Bench, Command, execute

MAKE = """
import sys, h5py, numpy as np
random = np.random.default_rng(1)
t, y, x = np.ogrid[:730, :120, :180]
field = 15 * np.cos(y / 40) + 8 * np.sin(t / 58) + np.sin(x / 9)
field += random.normal(size=field.shape)
with h5py.File(sys.argv[1] + "/cube.h5", "w") as file:
    file.create_dataset("x", data=field.round(1).astype("f4"), chunks=(1, 120, 180), shuffle=True,
                        compression=1)
with h5py.File(sys.argv[1] + "/table.h5", "w") as file:
    file["x"] = random.random((1500, 4000))
with h5py.File(sys.argv[1] + "/granule.h5", "w") as file:
    for beam in range(40):
        made = file.create_dataset(f"beam{beam}/h" if beam else "x", chunks=(1000,), compression=1,
                                   data=random.random(100_000 if beam else 1_500_000).round(3))
        made.attrs["description"] = "height " * 300
"""

# Prints the requests that the server saw, and their bytes, for each program.
READ = """
import json, sys, fsspec, h5py
from pathlib import Path
sys.path.append(sys.argv[1])
from range_server import serving
path, cache, block, *programs = sys.argv[2:]
cache = cache if cache in fsspec.caching.caches else "block"
for program in programs:
    with serving(Path(path)) as (url, seen):
        f = h5py.File(fsspec.filesystem("http").open(url, cache_type=cache, block_size=int(block)))
        exec(program if "f." in program else "f['x']" + program[1:])
    print(json.dumps([len(seen), sum(length for _, length in seen)]))
"""

RECORDED = "import sys, h5py\nf = h5py.File(open(sys.argv[1], 'rb', 0))\n"
LIST_AND_READ = "f.visititems(lambda name, item: None); f['x'][()]"
HTTP, XARRAY, SMALL, NONE = ("bytes", 5 << 20), ("blockcache", 4 << 20), ("blockcache", 1 << 18), \
    ("none", 1)

# The file, the client's cache, and what is read: selections, or one program to record.
CASES: list[tuple[str, tuple[str, int], list[str]]] = [
    ("cube.h5", HTTP, ["x[:, 60, 90]"]),
    ("cube.h5", XARRAY, ["x[:, 60, 90]", "x[300:330, 40:60, 40:60]"]),
    ("cube.h5", SMALL, ["x[:, 60, 90]", "x[400]"]),
    ("table.h5", NONE, ["x[:, 7]", "x[200:400, 1000:1200]"]),
    ("table.h5", HTTP, ["x[:, 7]"]),
    ("granule.h5", SMALL, [LIST_AND_READ]),
    ("granule.h5", NONE, ["x = f.get('x')\nfor i in range(0, 900_000, 3000): x[i:i + 3000]"]),
]


def result_of(bench: Bench, *words: Any) -> tuple[Any, float]:
    usage = execute([bench.readscope, "hdf5", *words, "--format", "json"])
    return json.loads(usage.output), usage.cpu_seconds


def read_result(bench: Bench, command: str, client: tuple[str, int],
                programs: list[str]) -> list[list[int]]:
    words = shlex.split(command)
    execute([bench.readscope, *words[1:]])
    lines = execute([sys.executable, "-B", "-c", READ, ROOT / "tests" / "e2e", words[4], *client,
                     *programs]).output.splitlines()
    Path(words[4]).unlink()
    return [json.loads(line) for line in lines]


def row_of(name: str, before: Any, after: Any, real: list[int], seconds: float) -> list[Any]:
    return [name, before["requests"], after["requests"], real[0],
            f"{after['fetched_bytes'] / real[1]:.3f}", f"{seconds:.1f}"]


def measure(bench: Bench) -> None:
    execute([sys.executable, "-c", MAKE, bench.scratch])
    is_old = execute([sys.executable, "-c", "import fsspec; print(*fsspec.caching.caches)"])
    version = "2022.11" if "block" in is_old.output.split() else "2026.9"
    rows = []
    for name, (cache, block), reads in CASES:
        path, trace, is_program = bench.scratch / name, bench.scratch / "trace", "f." in reads[0]
        if is_program:
            execute([bench.readscope, "record", "-o", trace, "--", sys.executable, "-c",
                     RECORDED + reads[0], path])
        asked: Command = ["--trace", trace] if is_program else [f"--select={it}" for it in reads]
        advice, seconds = result_of(bench, "advise", path, *asked, "--cache", cache, "--block",
                                    block, "--fsspec", version)
        assert advice["command"], f"no repack is advised for {reads}"
        real = read_result(bench, advice["command"], (cache, block), reads)
        for row, seen in zip([advice["total"]] if is_program else advice["selections"], real):
            what = "a trace" if is_program else f"`{row['selection']}`"
            client = cache if block == 1 else f"{cache} of {block >> 10} KiB"
            rows.append(row_of(f"{name}, {what}, {client}", row["before"], row["after"], seen,
                               seconds))
    audit, seconds = result_of(bench, "audit", bench.scratch / "granule.h5")
    [seen] = read_result(bench, audit["command"], HTTP, [LIST_AND_READ])
    rows.append(row_of("granule.h5, the audit's line", audit["cost"], audit["predicted"], seen,
                       seconds))
    bench.table("Predicted requests, and those that a server saw",
                ["", "Before", "Predicted", "Seen", "Bytes, predicted to seen",
                 "CPU seconds to advise"], rows)
    bench.target("the largest error in predicted requests",
                 max(abs(row[2] / row[3] - 1) for row in rows), at_most=0.1)
