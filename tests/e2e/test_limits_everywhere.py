"""Each limit on a text input holds, and is named, in every command that reads that input."""
import functools
import gzip
import json
import sys
from pathlib import Path

import pytest

from streams_support import ros_line, spyre_types
from support import ROOT, readscope

sys.path.insert(0, str(ROOT / "scripts"))
from benchmarks.ctf import write_ctf  # noqa: E402

SAMPLE = ROOT / "tests/data/trace-format-1"
MIB = 1 << 20

# IN is the input, and @ a trace.
READERS = {
    "log": ["ib-trace IN", "ib-trace --log-file IN", "report @ --ib-trace IN",
            "dump @ --format perfetto --ib-trace IN"],
    "kernels": ["kernels IN all", "kernels IN all out", "kernels IN absent",
                "report @ --kernels IN", "dump @ --format perfetto --kernels IN"],
    "ranges": ["simulate --size 1M --ranges IN", "simulate --size 1M --sweep --ranges IN"],
    "extents": ["report @ --extents IN"],
    "result": ["check IN --max total.reads=1", "diff IN @", "diff @ IN"],
    "baseline": ["check @ --baseline IN"],
    "types": ["spyre x --types IN"],
}
TREES = "result baseline types"
FIGURES = {name: 1 for name in ["reads", *(f"n{number}" for number in range(256))]}


def result(**members):
    return json.dumps({"schema": 1, "by": "phase", "rows": [], "total": {"reads": 1}, **members})


def baseline(**members):
    return json.dumps({"readscope_baseline": 1, "kind": "reads", "by": ["phase"],
                       "metrics": ["reads"], "rows": [{"keys": {}, "reads": 1}], **members})


def types(**lists):
    return json.dumps({**json.loads(spyre_types(("m", 1, "int", "sum"))), **lists})


# The kinds of input, what is said, and the text in pieces, each with how often it repeats.
LIMITS = {
    "line": ("log ranges extents", "limit of 16 MiB", [("7" * MIB, 16), ("7\n", 1)]),
    "quoted row": ("ranges extents", "limit of 16 MiB",
                   [('offset,length,note\n0,8,"', 1), ("x" * MIB + "\n", 17)]),
    "titles": ("ranges extents", "limit is 100", [("a title\n", 101), ("offset,length\n0,8\n", 1)]),
    "number": ("ranges extents", "2^63 - 1", [(f"{1 << 63},1\n", 1)]),
    "phases": ("ranges", "limit of 100000", [
        ("offset,length,phase\n" + "".join(f"0,1,p{n}\n" for n in range(100_001)), 1)]),
    "nesting": (f"kernels {TREES}", "limit of 256", [("[" * 257 + "]" * 257, 1)]),
    "string": (f"kernels {TREES}", "limit of 16 MiB", [('["', 1), ("x" * MIB, 16), ('x"]', 1)]),
    "event": ("kernels", "limit of 64 MiB",
              [('[{"args":[', 1), (" " * MIB + "0,", 64), ("0]}]", 1)]),
    "document": (TREES, "limit of 256 MiB", [("[", 1), (" " * MIB + "0,", 256), ("0]", 1)]),
    "values": (TREES, "limit of 8388608", [("[", 1), ("0," * MIB, 8), ("0]", 1)]),
    "figures of a result": ("result", "limit of 256", [(result(total=FIGURES), 1)]),
    "figure": ("result", "limit is 1e+30", [(result(total={"reads": 2e30}), 1)]),
    "figures of a baseline": ("baseline", "limit of 256",
                              [(baseline(rows=[{"keys": {}, **FIGURES}]), 1)]),
    "metrics": ("baseline", "limit of 256", [(baseline(metrics=list(FIGURES)), 1)]),
    "folds": ("baseline", "limit of 256", [(baseline(fold=list(FIGURES)), 1)]),
    "entries": ("types", "limit of 4096", [(types(value_type=[{"name": "int"}] * 4097), 1)]),
    "blocks": ("baseline", "1048576",
               [(baseline(client="--cache blockcache --max-blocks 1048577"), 1)]),
}


@functools.lru_cache(maxsize=1)
def packed(limit):
    return b"".join(gzip.compress(text.encode(), 1) * count for text, count in LIMITS[limit][2])


def words(line, name):
    return [{"IN": name, "@": SAMPLE}.get(word, word) for word in line.split()]


@pytest.mark.parametrize("limit, line", [(limit, line) for limit, (kinds, *_) in LIMITS.items()
                                         for kind in kinds.split() for line in READERS[kind]])
def test_a_gzipped_file_past_a_limit(limit, line):
    Path("in.gz").write_bytes(packed(limit))
    said = readscope(*words(line, "in.gz"), status=2).stderr
    assert LIMITS[limit][1] in said and "in.gz" in said


@pytest.mark.parametrize("kind, line", [(kind, line) for kind in READERS for line in READERS[kind]])
def test_a_pipe_past_a_limit(kind, line):
    _, message, pieces = LIMITS["nesting" if kind in LIMITS["nesting"][0] else "line"]
    text = "".join(text * count for text, count in pieces)
    assert message in readscope(*words(line, "-"), input=text, status=2).stderr


@pytest.mark.parametrize("option, limit", [
    ("--ib-trace", "line"), ("--kernels", "event"), ("--extents", "titles")])
def test_run_names_the_limit_as_its_own_failure(option, limit):
    Path("in.gz").write_bytes(packed(limit))
    done = readscope("run", "-o", "t", option, "in.gz", "--", "true", status=125)
    assert LIMITS[limit][1] in done.stderr


def test_input_at_a_limit_is_read():
    Path("r.csv").write_text("a title\n" * 100 + "offset,length\n0,8\n")
    readscope("simulate", "--size", "1M", "--ranges", "r.csv")
    Path("r.json").write_text(result(complete=True, note="x" * 16 * MIB)[:-1] + ', "a":'
                              + "[" * 255 + "]" * 255 + "}")
    readscope("check", "r.json", "--max", "total.reads=1")


def test_no_baseline_is_written_that_could_not_be_read():
    folds = [f"--fold=*.{number}" for number in range(257)]
    done = readscope("check", SAMPLE, "--baseline", "b.json", "--update", *folds, status=2)
    assert "limit of 256" in done.stderr and not Path("b.json").exists()


def test_a_message_nested_too_deep_is_skipped_by_name():
    deep = 'IBTRACE1 {"schema_version": 1, "event": "x", "a": ' + "[" * 256 + "]" * 256 + "}"
    log = ros_line(10**18, deep) + ros_line(10**18, "[inference_begin] request_id=a")
    assert "limit of 256" in readscope("ib-trace", "-", input=log).stderr


@pytest.mark.parametrize("line", ["ib-trace IN", "ib-trace --trace-dir IN",
                                  "report @ --ib-trace IN"])
def test_ctf_limits(line):
    write_ctf(Path("deep" + "/d" * 17), [(10**18, "ib_trace.policy", "[x] request_id=a")])
    assert "limit of 16 folders" in readscope(*words(line, "deep"), status=2).stderr
    write_ctf(Path("long"), [(10**18, "ib_trace.policy", "[x] a=" + "x" * 16 * MIB)])
    assert "limit of 16 MiB" in readscope(*words(line, "long"), status=2).stderr
