"""`pytest --readscope`, under Debian's pytest, and in the slow tests under the newest too."""
import json
import os
import re
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import h5py
import numpy
import pytest

from support import READSCOPE, ROOT, conda, rows, run

BASELINE = "--readscope", "--readscope-baseline", "reads.json"
HELPERS = """import os, pytest, subprocess, tempfile
def read(length, name="data.bin"):
    with open(name, "rb", 0) as file:
        return file.read(length)
MORE = int(os.environ.get("MORE", 0))
"""
ORDINARY = HELPERS + """
@pytest.fixture(scope="session")
def shared(): read(500)
@pytest.fixture
def own(shared):
    read(300)
    yield
    read(os.getpid() % 100)
@pytest.mark.limit_reads(reads=1, bytes=10)
def test_fixtures_are_apart(own, capfd):
    print("x" * (os.getpid() % 999))
    assert read(10) and capfd.readouterr().out
@pytest.mark.parametrize("case", ["a", "b.c=[*]"])
def test_with_a_name_too_long_for_its_folder(case, tmp_path, shared):
    (tmp_path / "data.bin").write_bytes(read(20))
    read(20 + MORE, tmp_path / "data.bin"), read(MORE * (case != "a") or 1)
def test_temporary_files_and_children():
    with tempfile.NamedTemporaryFile(suffix=".x") as file:
        read(1, file.name)
    subprocess.run(["head", "-c", "40", "data.bin"])
def test_markers_of_its_own():
    os.access("/dev/null/readscope/inner", 0)
    read(5 + MORE)
"""


def environment(**more):
    return {**os.environ, "PYTHONPATH": str(ROOT / "python"), "READSCOPE_PROGRAM": str(READSCOPE),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_XDIST_AUTO_NUM_WORKERS": "2",
            "PYTEST_ADDOPTS": "-p readscope.pytest_plugin -p xdist.plugin",
            "PYTEST_CURRENT_TEST": "", **more}


def outcomes(*flags, status=0, python=sys.executable, **variables):
    """Maps each test that was reported to its failure's text, or None."""
    done = run(python, "-m", "pytest", "--junitxml=out.xml", "--basetemp=temp", *flags,
               env=environment(**variables), status=None)
    assert done.returncode == status, done.stdout + done.stderr
    return {case.get("name"): next((fault.text for fault in case.iterfind("failure")), None)
            for case in ElementTree.parse("out.xml").iter("testcase")}


def failures(*flags, **options):
    return {name: text for name, text in outcomes(*flags, status=1, **options).items() if text}


@pytest.fixture(params=["debian", pytest.param("newest", marks=pytest.mark.slow)])
def python(request):
    return sys.executable if request.param == "debian" else conda("python") / "bin" / "python"


def test_a_test_that_starts_to_read_a_whole_dataset_is_told_where():
    Path("test_it.py").write_text(HELPERS + """import h5py, numpy
@pytest.fixture
def path(tmp_path):
    with h5py.File(tmp_path / "made.h5", "w") as file:
        file.create_dataset("heights", data=numpy.ones((100, 1000)), chunks=(1, 1000))
    return tmp_path / "made.h5"
@pytest.mark.limit_reads(bytes="50kB", requests=0)
def test_first_row(path):
    with h5py.File(path) as file:
        file["heights"][:MORE + 1]
def test_kept():
    h5py.File("kept.h5")["times"][:MORE + 1]
""")
    with h5py.File("kept.h5", "w") as file:
        file.create_dataset("times", data=numpy.ones((100, 1000)), chunks=(1, 1000))
    outcomes(*BASELINE, "--readscope-update")
    found = failures(*BASELINE, MORE="99")
    assert re.search(r"limit_reads bytes: .* file made.h5, object /heights, from .*test_it.py:15",
                     found["test_first_row"])
    assert re.search(r"file kept.h5, object /times: reads went from \d to 10\d.*test_it.py:17",
                     found["test_kept"])


def test_one_baseline_holds_however_the_tests_are_run(data, python):
    Path("test_it.py").write_text(ORDINARY)
    outcomes(*BASELINE, "--readscope-update", "--readscope-output=t.trace", python=python)
    written = Path("reads.json").read_text()
    assert {name: row["read_bytes"] for name, row in rows("t.trace").items()
            if "apart" in name and "teardown" not in name or "shared" in name} == {
        "test_it.py::test_fixtures_are_apart": 10, "test_it.py (fixture shared)": 500,
        "test_it.py::test_fixtures_are_apart (setup)": 300}
    assert len(outcomes(*BASELINE, "-k", "b.c", "-s", python=python)) == 1
    outcomes(*BASELINE, "-n2", "--readscope-update", python=python)
    outcomes(*BASELINE, "-k", "children", "--readscope-update", python=python)
    assert Path("reads.json").read_text() == written

    found = failures(*BASELINE, "-n2", MORE="3", python=python)
    assert sorted(found) == ["test_markers_of_its_own",
                             "test_with_a_name_too_long_for_its_folder[b.c=[*]]"]
    assert "read_bytes went from 5 B to 8 B" in found["test_markers_of_its_own"]
    assert len(outcomes(*BASELINE, "-x", MORE="3", status=1, python=python)) == 3


@pytest.mark.slow
def test_twenty_identical_runs_raise_no_alarm(data):
    Path("test_it.py").write_text(ORDINARY)
    outcomes(*BASELINE, "--readscope-update")
    for repeat in range(20):
        assert list(outcomes(*BASELINE, f"-n{repeat % 2 * 2}").values()) == [None] * 5


def test_a_large_suite_is_judged_in_batches_and_each_test_reported_once(data, python):
    Path("test_it.py").write_text(HELPERS + """
pytestmark = pytest.mark.limit_reads(bytes=10, files="*.bin")
@pytest.mark.parametrize("n", range(120))
def test(n): read(11 if n in (7, 119) else 10)
@pytest.mark.limit_reads(bytes="a lot")
def test_bad_size(): pass
@pytest.mark.limit_reads(10)
def test_bad_marker(): pass
@pytest.mark.xfail(strict=True)
def test_known(): read(99)
""")
    for flags in [], ["-n2"]:
        found = outcomes("--readscope", *flags, status=1, python=python)
        assert len(found) == 123 and {name for name in found if found[name]} == {
            "test[7]", "test[119]", "test_bad_size", "test_bad_marker"}
    assert "a lot" in found["test_bad_size"] and "keywords" in found["test_bad_marker"]
    assert len(outcomes("--readscope", "-x", status=1, python=python)) == 8


def test_an_update_leaves_out_what_did_not_pass(data):
    Path("test_it.py").write_text(HELPERS + """
def test_fails(): read(1 + MORE); assert not MORE
def test_skips(): MORE and pytest.skip(); read(2)
def test_passes(): read(3 + MORE)
""")
    outcomes(*BASELINE, "--readscope-update")
    failures(*BASELINE, "--readscope-update", MORE="10")
    assert [row["read_bytes"] for row in json.loads(Path("reads.json").read_text())["rows"]
            if "file" in row["keys"]] == [1, 13, 2]
    Path("reads.json").write_text("{")
    assert "reads.json" in failures(*BASELINE)["test_passes"]


def test_it_does_nothing_unasked_and_never_passes_by_accident(data):
    Path("test_it.py").write_text(HELPERS + """import sys
@pytest.mark.limit_reads(reads=0)
def test():
    read(1)
    assert "libreadscope" not in open("/proc/self/maps").read()
    assert "readscope.command" not in sys.modules
@pytest.mark.limit_reads(reads=0)
def test_static(): subprocess.run(["./static"])
""")
    outcomes("--strict-markers", "-k", "not static")
    for flags, cause in [(BASELINE, "no such baseline"), (["--readscope-update"], "needs")]:
        assert cause in run(sys.executable, "-m", "pytest", *flags, env=environment(),
                            status=4).stderr
    run("cc", "-static", "-xc", "-", "-o", "static", input="int main(void) { return 0; }")
    text = run(sys.executable, "-m", "pytest", "--readscope", "-kstatic", env=environment(),
               status=1).stdout
    outcomes("--readscope", "-kstatic", re.search(r"add (--readscope-record\S+)\.", text)[1])


def test_a_program_that_calls_pytest_goes_on_afterwards(data):
    Path("test_it.py").write_text(
        HELPERS + "@pytest.mark.limit_reads(reads=0)\ndef test(): read(1)")
    text = run(sys.executable, "-c", "import pytest; print('before');"
               "print('after', int(pytest.main(['--readscope'])))", env=environment()).stdout
    assert text.count("before") == 1 and "1 failed" in text and text.endswith("after 1\n")


@pytest.mark.parametrize("plugin, starts", [
    ("", 1), ("import _thread, time; _thread.start_new_thread(time.sleep, (99,))", 2)])
def test_the_shim_is_loaded_in_place_only_where_no_thread_runs(data, plugin, starts):
    Path("early.py").write_text(f"open('starts', 'a').write('x'); {plugin}")
    Path("test_it.py").write_text(HELPERS + """import mmap, signal
@pytest.mark.limit_reads(loads=2)
def test_loads():
    with open("data.bin") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as view:
        view[1], view[5000], view[9]
def test_signals():
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    assert "READSCOPE_OUTPUT" not in subprocess.getoutput("env")
""")
    found = failures("--readscope", "-p", "early")
    assert list(found) == ["test_loads"] and "3 is more than 2" in found["test_loads"]
    assert Path("starts").read_text() == "x" * starts
