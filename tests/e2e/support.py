"""What every end-to-end test needs: where things are, and ways to run readscope."""
import json
import mmap
import os
import platform
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("READSCOPE_BUILD", ROOT / "build")).resolve()
SHARED = ROOT.parent / "shared"
READSCOPE = BUILD / "readscope"
SHIM = BUILD / "libreadscope.so"
PROGRAMS = BUILD / "tests" / "programs"
CASES = BUILD / "tests" / "cases"
CONDA = Path(os.environ.get("READSCOPE_CONDA", ROOT / "build" / "conda"))
PROCESSOR = platform.machine()
HAS_RUNTIME = (ROOT / "arch" / PROCESSOR / "runtime").exists()  # or else ptrace always steps

DATA = random.Random(1).randbytes(256 * mmap.PAGESIZE + 123).replace(b"\0", b"\1")


def make_data(folder):
    path = folder / "data.bin"
    path.write_bytes(DATA)
    return path


def conda(name):
    """The prefix of the environment that tests/conda/NAME.txt lists."""
    if not (CONDA / name / "packages.txt").exists():
        assert not shutil.which("micromamba"), f"run scripts/install-conda {name}"
        pytest.skip("micromamba is absent")
    return CONDA / name


def run(*command, status=0, **options):
    """Run a command to its end; `status` is the one expected, or None for any."""
    options.setdefault("timeout", 120)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="surrogateescape", **options)
    assert status is None or done.returncode == status, f"{done.returncode}: {done.stderr[-2000:]}"
    return done


def readscope(*arguments, **options):
    return run(READSCOPE, *arguments, **options)


def readscope_json(*arguments, **options):
    return json.loads(readscope(*arguments, "--format", "json", **options).stdout)


def commands(*path):
    """Every command that runs, as a list of words."""
    listing = re.search(r"^Commands:\n(.*?)\n\n", readscope(*path, "--help").stdout, re.M | re.S)
    if not listing:
        return [list(path)]
    names = re.findall(r"^  (\S+)", listing[1], re.M)
    return [found for name in names for found in commands(*path, name)]


def record(*command, flags=(), trace="out.trace", **options):
    """Record a command, and return the trace's path."""
    readscope("record", "-o", trace, *flags, "--", *command, **options)
    return Path(trace).resolve()


def report(trace, *flags):
    return readscope_json("report", trace, *flags)


def rows(trace, *flags):
    return {row["name"]: row for row in report(trace, *flags)["rows"]}


def events(trace, path=None):
    lines = readscope("dump", trace, "--format", "jsonl").stdout.splitlines()
    return [event for event in map(json.loads, lines) if path is None or event["path"] == str(path)]


def reads(trace, path):
    return [(e["offset"], e["length"]) for e in events(trace, path) if e["kind"] == "read"]


def merged(spans):
    """Turn (offset, length) pairs into sorted, disjoint (start, end) pairs."""
    result = []
    for offset, length in sorted(spans):
        if result and offset <= result[-1][1]:
            result[-1] = (result[-1][0], max(result[-1][1], offset + length))
        else:
            result.append((offset, offset + length))
    return result
