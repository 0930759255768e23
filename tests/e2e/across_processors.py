"""Records here and in the emulated AArch64 machine, and reads each trace on both.

Only scripts/test-ports runs this. READSCOPE_MACHINE_OPTIONS go to scripts/emulate-aarch64.
"""
import json
import os
import shlex
import sys

import pytest

from support import BUILD, READSCOPE, ROOT, events, merged, report, run

EXAMPLES = ROOT / "examples"
ENGINES = ["preload", "ptrace"]
PROGRAMS = {"hdf5": [EXAMPLES / "read_hdf5.py", "sample.h5", "/beam3/height"],
            "memmap": [EXAMPLES / "read_memmap.py", "matrix.bin"]}
RECORDINGS = {f"{name}-{engine}": ["--engine", engine, "--stacks", "--", "/usr/bin/python3", *words]
              for name, words in PROGRAMS.items() for engine in ENGINES}
RECORDINGS["pages"] = ["--loads", "page", "--", "/usr/bin/python3", *PROGRAMS["memmap"]]
DATA = ["--include", "sample.h5", "--include", "matrix.bin"]
READINGS = {"report": ["report", "--by", "phase,file,object", "--format", "json"],
            "callers": ["report", "--by", "caller", "--format", "csv", *DATA],
            "dump": ["dump", "--format", "csv", *DATA]}
READ_ON_BOTH = ["hdf5-preload", "memmap-ptrace", "pages"]
HELPED = {"audit": ["hdf5", "audit", "sample.h5", "--format", "json"],
          "verify": ["hdf5", "verify", "sample.h5", "sample.h5", "--format", "json"]}


def script(program, side):
    """What each side runs. `here` goes first, and so reads only its own traces."""
    lines = [[program, "record", "-o", f"{side}-{name}", *words]
             for name, words in RECORDINGS.items()]
    lines = [shlex.join(map(str, words)) for words in lines]
    outputs = {f"{side}.{name}": words for name, words in HELPED.items()}
    if side == "there":
        outputs |= {f"{origin}-{name}.{reading}": [*words, f"{origin}-{name}"]
                    for origin in ("here", "there") for name in READ_ON_BOTH
                    for reading, words in READINGS.items()}
    lines += [f"{shlex.join(map(str, [program, *words]))} >{name}"
              for name, words in outputs.items()]
    return "\n".join([f"export PYTHONPATH={shlex.quote(str(ROOT / 'python'))}", *lines,
                      f"getconf PAGESIZE >{side}.page"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The machine works on a copy under the same name, since its traces need a real disk."""
    folder = tmp_path_factory.mktemp("both")
    run(sys.executable, EXAMPLES / "make_samples.py", folder)
    for sample in folder.iterdir():
        os.utime(sample, (10**9, 10**9))
    run("sh", "-ec", script(READSCOPE, "here"), cwd=folder)
    carrier = tmp_path_factory.mktemp("carrier")
    run("cp", "-a", f"{folder}/.", carrier)
    options = os.environ.get("READSCOPE_MACHINE_OPTIONS", "").split()
    done = run(ROOT / "scripts/emulate-aarch64", *options, "--share", carrier, "--share", BUILD,
               "sh", "-c", f'mkdir -p "$2"; cd "$2"; cp -a "$1"/. .\n'
               f'{script(BUILD / "aarch64/readscope", "there")}\ncp -r there* here-*.* "$1"',
               "sh", carrier, folder, timeout=3000, status=None)
    assert done.returncode == 0, done.stdout + done.stderr
    print(done.stdout)
    run("cp", "-rn", f"{carrier}/.", folder)
    return folder


@pytest.fixture(autouse=True)
def in_that_folder(folder, monkeypatch, in_scratch_folder):
    monkeypatch.chdir(folder)


def counted(value):
    """All but times, what came from the disk, and where the programs were."""
    if isinstance(value, list):
        return [counted(item) for item in value]
    if isinstance(value, dict):
        return {key: counted(item) for key, item in value.items()
                if not key.endswith("_ns") and "disk" not in key and key != "command_line"}
    return value


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("rows", ["phase,object", "structure", "caller"])
def test_h5py_gives_the_same_report(engine, rows):
    here, there = (report(f"{side}-hdf5-{engine}", "--by", rows, *DATA)
                   for side in ("here", "there"))
    assert there["complete"] and there["total"]["reads"] > 100
    for part in "total", "rows":
        assert counted(there[part]) == counted(here[part])


@pytest.mark.parametrize("engine", ENGINES)
def test_h5py_makes_the_same_reads(engine, folder):
    here, there = ([(event["phase"], event["offset"], event["length"])
                    for event in events(f"{side}-hdf5-{engine}", folder / "sample.h5")]
                   for side in ("here", "there"))
    assert there == here


def loaded(trace, folder, phase):
    return merged((event["offset"], event["length"])
                  for event in events(trace, folder / "matrix.bin") if event["phase"] == phase)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_mapped_array_gives_exact_loads(engine, folder):
    trace = f"there-memmap-{engine}"
    assert report(trace)["complete"] and not report(trace)["approximate"]
    assert loaded(trace, folder, "column") == [(at, at + 8) for at in range(56, 4_000_000, 4000)]
    assert loaded(trace, folder, "row") == [(28000, 32000)]


def test_page_loads_have_the_machines_page_size(folder):
    page = int((folder / "there.page").read_text())
    for phase, start, end in ("row", 28000, 32000), ("column", 56, 3_996_064):
        assert loaded("there-pages", folder, phase) == [
            (start - start % page, min(end + -end % page, 4_000_000))]


@pytest.mark.parametrize("reading", READINGS)
@pytest.mark.parametrize("name", READ_ON_BOTH)
@pytest.mark.parametrize("origin", ["here", "there"])
def test_a_trace_reads_the_same_on_both(origin, name, reading, folder):
    ours = run(READSCOPE, *READINGS[reading], f"{origin}-{name}").stdout
    assert (folder / f"{origin}-{name}.{reading}").read_text().splitlines() == ours.splitlines()


@pytest.mark.parametrize("name", HELPED)
def test_libhdf5s_helpers_say_the_same(name, folder):
    here, there = (json.loads((folder / f"{side}.{name}").read_text())
                   for side in ("here", "there"))
    assert counted(there) == counted(here)
