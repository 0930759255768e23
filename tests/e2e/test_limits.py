"""Past each limit of docs/limits.md, the refusal comes under caps on memory and processor time."""
import itertools
import json
import resource
import subprocess
from contextlib import suppress
from pathlib import Path

import h5py
import pytest

from streams_support import spyre_types
from support import READSCOPE, ROOT, run

SAMPLE = ROOT / "tests/data/trace-format-1"
MEMORY_CAP, SECONDS_CAP = 1 << 30, 20
RANGES = "simulate --ranges - --size 1M"
EXTENTS = "report @ --extents /dev/stdin"
RESULT = "check /dev/stdin --max total.reads=1"
BASELINE = "check @ --baseline /dev/stdin"
KERNELS = "kernels - all out"
TYPES = "spyre x --types /dev/stdin"


def endless(start, unit):
    return lambda: itertools.chain([start], itertools.repeat(unit * (1 + (1 << 16) // len(unit))))


def numbered(start, form):
    return lambda: itertools.chain([start], (form % n for n in itertools.count()))


def whole(text):
    return lambda: [text]


MANY_FIGURES = json.dumps({"schema": 1, "by": "phase", "rows": [], "total": {
    name: 1 for name in ["reads", *(f"n{number}" for number in range(256))]}})

# A name, the command that reads standard input, that input, and part of the message.
REFUSALS = [
    *((f"line of {line.split()[0]}", line, endless("", "7"), "16 MiB")
      for line in ("ib-trace -", RANGES, EXTENTS)),
    *((f"nesting in {name}", line, whole('{"traceEvents":' + "[" * 100_000), "256")
      for name, line in [("kernels", KERNELS), ("result", RESULT), ("baseline", BASELINE),
                         ("types", TYPES)]),
    ("string", KERNELS, endless('{"traceEvents":[{"name":"', "x"), "16 MiB"),
    ("event", KERNELS, endless('{"traceEvents":[{"args":[', '"' + "x" * 999 + '",'), "64 MiB"),
    ("blanks", BASELINE, endless("{", " "), "16 MiB"),
    ("document", BASELINE, endless("[", f'"{"x" * 1000}",'), "256 MiB"),
    ("values", RESULT, whole("[" + "0," * (8 << 20) + "0]"), "8388608"),
    ("figures", RESULT, whole(MANY_FIGURES), "256 kinds"),
    ("phases", RANGES, numbered("offset,length,phase\n", "0,1,p%d\n"), "100000 phases"),
    ("titles", RANGES, endless("", "a title\n"), "offset"),
    ("extents", EXTENTS, endless("", "0 1\n"), "33,554,432"),
    ("types", TYPES, lambda: [spyre_types(*[(f"m{n}", n + 1, "int", "sum") for n in range(4097)])],
     "4096"),
    ("blocks", f"{RANGES} --cache blockcache --max-blocks 1048577", whole(""), "1048576"),
    ("job", "record --job " + "j" * 257 + " true", whole(""), "256 bytes"),
]


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


@pytest.mark.parametrize("line, pieces, message",
                         [pytest.param(*case, id=name) for name, *case in REFUSALS])
def test_text_past_a_limit(line, pieces, message):
    words = [str(SAMPLE) if word == "@" else word for word in line.split()]
    with subprocess.Popen([READSCOPE, *words], stdin=subprocess.PIPE, stderr=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, text=True, preexec_fn=capped) as process:
        with suppress(BrokenPipeError):
            process.stdin.writelines(pieces())
        said = process.communicate()[1]
    assert process.returncode == 2 and message in said, said


@pytest.mark.parametrize("line, message", [
    ("spyre huge", "16 MiB"), ("hdf5 map huge", "HDF5"), ("report huge", "trace"),
    ("inventory huge", "ELF"), ("ib-trace huge", "16 MiB"), ("kernels huge all", "huge"),
    ("diff huge huge", "huge")])
def test_a_huge_file_of_the_wrong_kind(line, message):
    with open("huge", "wb") as file:
        file.truncate(1 << 36)
    assert message in run(READSCOPE, *line.split(), status=2, preexec_fn=capped).stderr
    Path("huge").unlink()


def test_hdf5_types_nest_no_further_than_the_limit():
    kind = h5py.h5t.NATIVE_INT32
    for _ in range(130):
        kind = h5py.h5t.array_create(kind, (1,))
    with h5py.File("deep.h5", "w") as file:
        h5py.h5d.create(file.id, b"x", kind, h5py.h5s.create_simple((1,)))
    assert "deep.h5" in run(READSCOPE, "hdf5", "map", "deep.h5", status=2, preexec_fn=capped).stderr
