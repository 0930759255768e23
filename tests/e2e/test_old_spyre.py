"""The route through IBM's closed library, against stand-ins for it."""
import json
import os
import sys
import threading
from pathlib import Path

import pytest

from streams_support import DEVICE, PWR, spyre_file
from support import readscope, readscope_json, record, report, rows

VALUES = {"pwr": 42.5, "tempr": 61.0, "rdmem": 2**60 + 1, "wrmem": 4, "rxpci": 5, "txpci": 6,
          "rdrdma": 7, "wrrdma": 8}

# Its old format is JSON after the four zeros.
LIBAIUMONITOR = """
import json
print("a banner", flush=True)
def Snapshot(path):
    return json.loads(open(path, "rb").read()[4:])
class Counter:
    def value(self, snapshot):
        return snapshot
class DcrHelper:
    setupCounters = staticmethod(lambda _: [Counter()])
    calculate = staticmethod(lambda values, _: values)
"""
SPYREMETRICS = """
import types
class MetricFile:
    def __init__(self, path):
        pass
    def read_metrics(self):
        for name, value in ("pwr", 7.5), ("tempr", float("nan")), ("newer", 1):
            yield types.SimpleNamespace(name=name), value
"""


def install(module, source):
    Path("site").mkdir(exist_ok=True)
    Path(f"site/{module}.py").write_text(source)
    Path("old").write_bytes(bytes(4) + json.dumps(list(VALUES.values())).encode())
    return {**os.environ, "PYTHONPATH": "site", "READSCOPE_PYTHON": sys.executable}


def test_values_come_through_the_library():
    env = install("libaiumonitor", LIBAIUMONITOR)
    file, = readscope_json("spyre", "old", env=env)["files"]
    assert (file["metrics"], file["version"], file["byte_order"]) == (VALUES, "old", None)
    lines = readscope("spyre", "old", "--filter", "pwr", "--watch", "1ms", "--count", 3, "--format",
                      "json", env=env).stdout.splitlines()
    assert [json.loads(line)["files"][0]["metrics"] for line in lines] == [{"pwr": 42.5}] * 3


def test_ibms_own_wrapper_goes_first():
    install("libaiumonitor", LIBAIUMONITOR)
    found = readscope_json("spyre", "old", env=install("spyremetrics", SPYREMETRICS))
    assert found["files"][0]["metrics"] == {"pwr": 7.5}


@pytest.mark.parametrize("engine", ["preload", "ptrace"])
def test_a_run_samples_an_old_file(engine):
    trace = record("sleep", 1.5, flags=["--spyre", "old", "--engine", engine],
                   env=install("libaiumonitor", LIBAIUMONITOR))
    found = report(trace)
    assert found["complete"] and found["power"][-1]["mean_watts"] == 42.5


@pytest.mark.parametrize("module, source, python, cause", [
    ("other", "", sys.executable, "No module named 'libaiumonitor'"),
    ("other", "", "./absent", "No such file"),
    ("libaiumonitor", "import os; os._exit(3)", sys.executable, "crashed"),
    ("libaiumonitor", "raise OSError('no\\ndevice')", sys.executable, "OSError: no device"),
])
def test_without_values_the_cause_and_the_package_are_named(module, source, python, cause):
    env = {**install(module, source), "READSCOPE_PYTHON": python}
    Path("libaiumonitor.py").write_text(LIBAIUMONITOR)  # the working directory is not searched
    Path("new").write_bytes(spyre_file((DEVICE, {PWR: [10]})))
    done = readscope("spyre", "old", "new", env=env, status=2)
    assert cause in done.stderr and "ibm-aiu-monitor" in done.stderr and "1 W" in done.stdout


def test_any_file_that_starts_with_the_mark_is_waited_for():
    whole = spyre_file((DEVICE, {PWR: [10]}))
    Path("m").write_bytes(b"!!!!" + whole[4:])
    Path("archive").write_bytes(b"!<arch>\n" * 8)
    trace = record("cat", "m", "archive")
    writer = threading.Timer(0.6, Path("m").write_bytes, [whole])
    writer.start()
    assert "pwr" in rows(trace, "--by", "structure")
    writer.join()
    assert report(trace, "--by", "structure")["warnings"] == []
