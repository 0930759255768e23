"""Mapping a wide Parquet footer beside pyarrow, and model files of 10 GiB from their headers."""
import json
import os
import re
import struct
from functools import partial
from pathlib import Path

from .harness import ROOT, Bench, Command, execute, medians

PYTHON = Path(os.environ.get("READSCOPE_CONDA", ROOT / "build" / "conda"), "formats/bin/python")
TENSORS, TENSOR_BYTES, WORDS = 1024, 10 << 20, 150_000

MAKE = """
import sys, numpy, pyarrow, pyarrow.parquet
random = numpy.random.default_rng(0)
table = pyarrow.table({f"column {i}": random.random(1000) for i in range(1000)})
pyarrow.parquet.write_table(table, sys.argv[1], row_group_size=10)
"""

# Only the call is timed, where readscope's figure is that of its whole process.
READ = """
import sys, time, pyarrow.parquet
start = time.process_time()
metadata = pyarrow.parquet.read_metadata(sys.argv[1])
print(time.process_time() - start)
"""


def cpu_seconds(command: Command) -> float:
    return execute(command, keep_output=False).cpu_seconds


def measure_footer(bench: Bench) -> None:
    path = bench.scratch / "wide.parquet"
    execute([PYTHON, "-c", MAKE, path])
    times = medians({
        "pyarrow's read_metadata": lambda: float(execute([PYTHON, "-c", READ, path]).output),
        "map": partial(cpu_seconds, [bench.readscope, "map", path]),
        "map as JSON": partial(cpu_seconds, [bench.readscope, "map", path, "--format", "json"]),
    }, rounds=7)
    peer = times["pyarrow's read_metadata"]
    bench.table("A Parquet footer of 100,000 column chunks", ["", "CPU seconds", "Ratio"],
                [[name, f"{seconds:.3f}", f"{seconds / peer:.2f}"] for name,
                 seconds in times.items()])
    bench.target("map against pyarrow", times["map"] / peer, at_most=1)
    bench.target("map as JSON against pyarrow", times["map as JSON"] / peer, at_most=1)


def safetensors_header() -> bytes:
    text = json.dumps({f"layer.{i}": {"dtype": "U8", "shape": [TENSOR_BYTES],
                                      "data_offsets": [i * TENSOR_BYTES, (i + 1) * TENSOR_BYTES]}
                       for i in range(TENSORS)}).encode()
    return struct.pack("<Q", len(text)) + text


def gguf_header() -> bytes:
    def text(words: str) -> bytes:
        return struct.pack("<Q", len(words)) + words.encode()
    header = b"".join([
        b"GGUF", struct.pack("<IQQ", 3, TENSORS, 1),
        text("tokenizer.ggml.tokens"), struct.pack("<IIQ", 9, 8, WORDS),
        *(text(f"word {i}") for i in range(WORDS)),
        *(text(f"layer.{i}") + struct.pack("<IQIQ", 1, TENSOR_BYTES // 4, 0, i * TENSOR_BYTES)
          for i in range(TENSORS))])
    return header + bytes(-len(header) % 32)


def measure_models(bench: Bench) -> None:
    rows: list[list[object]] = []
    beyond = peak = 0.0
    for name, header in ("safetensors", safetensors_header()), ("GGUF", gguf_header()):
        path, trace = bench.scratch / name, bench.scratch / "map.trace"
        path.write_bytes(header)
        os.truncate(path, len(header) + TENSORS * TENSOR_BYTES)
        usage = execute([bench.readscope, "map", path])
        assert re.search(r"10.0 GiB raw data in 1,024 objects", usage.output), usage.output
        execute([bench.readscope, "record", "-o", trace, "--", bench.readscope, "map", path])
        total = json.loads(execute([bench.readscope, "report", trace, "--include", path,
                                    "--format", "json"]).output)["total"]
        rows.append([name, f"{len(header):,}", total["reads"], f"{total['raw_bytes']:,}",
                     f"{usage.cpu_seconds:.3f}", f"{usage.peak_bytes / 2 ** 20:.1f}"])
        beyond, peak = max(beyond, total["raw_bytes"]), max(peak, usage.peak_bytes / 2 ** 20)
    bench.table("Mapping a sparse model of 10 GiB",
                ["", "Header bytes", "Reads", "Bytes read past it", "CPU seconds", "Peak MiB"],
                rows)
    bench.target("the most bytes read past a header", beyond, at_most=4096)
    bench.target("the largest peak in MiB", peak, at_most=64)


def measure(bench: Bench) -> None:
    if PYTHON.exists():
        measure_footer(bench)
    else:
        print("Parquet is left out: `scripts/install-conda formats` installs pyarrow.")
    measure_models(bench)
