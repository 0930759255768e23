"""What a baseline remembers, budgets with globs, and runs of only some phases."""
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import readscope, readscope_json, record
from test_gate import breaches, check, record_reads

SUITE = """
import subprocess
def test_reads(capfd):
    print("x" * (id(capfd) % 5000))
    assert open("data.bin", "rb").read(10) and capfd.readouterr()
def test_a_child_prints():
    subprocess.run(["date", "+%N%N"])
"""


def stored():
    return json.loads(Path("base.json").read_text())


def stored_reads():
    return {tuple(row["keys"].values()): row["reads"] for row in stored()["rows"]}


@pytest.mark.parametrize("has_tmpfile", [True, False])
def test_pytest_wrapped_by_hand_raises_no_alarm(data, monkeypatch, has_tmpfile):
    command = sys.executable, "-c", (
        f"import pytest, tempfile; tempfile._O_TMPFILE_WORKS = {has_tmpfile}; exit(pytest.main())")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    Path("test_it.py").write_text(SUITE)
    check(record(*command), "--update")
    assert set(stored_reads()) == {(), ("main",), ("main", "data.bin")}
    assert "Nothing grew" in check(record(*command)).stdout


def test_an_old_baseline_may_name_what_is_now_a_runtime_file():
    os.mkdir(".pytest_cache")
    trace = record_reads((".pytest_cache/nodeids", 2), ("a", 1))
    check(trace, "--update", "--include", "nodeids", "--include", "a")
    Path("base.json").write_text(json.dumps({key: value for key, value in stored().items()
                                             if key != "include"}))
    assert "nodeids is a runtime file" in check(trace).stderr


def test_a_baseline_remembers_its_files_and_moves_with_them(tmp_path, monkeypatch):
    def record_in(folder, noise):
        monkeypatch.chdir(folder)
        return record_reads(("in/a.h", 2), ("in/skip.h", noise), ("other", noise),
                            (f"in/tmp{noise}.h", 1))

    (tmp_path / "first[1]/in").mkdir(parents=True)
    here = str(tmp_path / "first\\[1]")
    check(record_in(tmp_path / "first[1]", 1), "--update", "--include", f"{here}/in/*",
          "--exclude", "skip*", "--fold", f"{here}/in/tmp*")
    assert str(tmp_path) not in Path("base.json").read_text()
    before = stored()
    trace = record_in(shutil.copytree(tmp_path / "first[1]", tmp_path / "second"), 9)
    check(trace)
    check(trace, "--update")
    assert stored() == before
    check(trace, "--exclude", "nothing", status=1)
    check(trace, "--update", "--include", "other")
    assert stored()["include"] == ["other"] and ("main", "other") in stored_reads()


def test_budgets_take_globs_for_phases_and_files():
    trace = record_reads("e[1]", ("a.x", 1), "e 1", ("a.x", 3), ("b.x", 4), ("c", 50),
                         "e/2", ("a.x", 9), "me@home", ("c", 1))
    assert breaches(trace, "--max", "e*.reads=8") == [
        ({"phase": "e 1"}, "reads", 8, 57), ({"phase": "e/2"}, "reads", 8, 9)]
    assert breaches(trace, "--max", "e*@*.x.reads=7") == [({"phase": "e/2"}, "reads", 7, 9)]
    assert breaches(trace, "--max", "total@a.x.unique_bytes=8") == [
        ({"phase": "total"}, "unique_bytes", 8, 9)]
    passed = readscope_json("check", trace, "--max", "e[1].reads=1", "--max", "*.reads=57",
                            "--max", "me@home.reads=1", "--max", "total@secret*.reads=0")
    assert [(budget["name"], budget["value"]) for budget in passed["budgets"]] == [
        ("e[1].reads", 1), ("e 1.reads", 57), ("me@home.reads", 1), ("total@secret*.reads", 0)]
    assert "no phase 'x*'" in readscope("check", trace, "--max", "x*.reads=1", status=2).stderr
    assert "no file" in readscope("check", trace, "--max", "*@*.y.reads=1", status=2).stderr


def test_a_partial_run_is_held_to_its_own_phases():
    for folder in "xy":
        os.mkdir(folder)
    check(record_reads("p", ("x/a", 5), ("b", 1), "q", ("y/a", 7)), "--update")
    same = record_reads("p", ("x/a", 5), ("b", 1))
    check(same, status=1)
    assert "1 phase of base.json did not run" in check(same, "--partial", "--max",
                                                       "q.reads=7").stdout
    flags = "--baseline", "base.json", "--partial"
    assert ({"phase": "q", "file": "y/a"}, "reads", 7, 8) in breaches(
        record_reads("q", ("y/a", 8)), *flags)
    check("out.trace", "--partial", "--ignore-phase", "[pq]")
    assert breaches(record_reads("p", ("x/a", 5)), *flags) == [({"file": "b"}, "present", 1, 0)]


def test_a_partial_update_keeps_the_other_phases():
    for folder in ("x", "y", "run1", "run2"):
        os.mkdir(folder)
    check(record_reads("p", ("x/a", 5), "q", ("y/a", 7)), "--update")
    check(record_reads("q", ("y/a", 9), ("run1/a", 1), "idle"), "--update", "--partial",
          "--fold", "run*/")
    assert stored_reads() == {(): 15, ("main",): 0, ("p",): 5, ("p", "x/a"): 5, ("q",): 10,
                              ("q", "y/a"): 9, ("q", "run*/a"): 1}
    check(record_reads("p", ("x/a", 5), "q", ("y/a", 9), ("run2/a", 1)))
    few = record_reads("p", ("x/a", 1))
    assert "ranges" in check(few, "--update", "--partial", "--gate", "ranges", status=2).stderr
    Path("base.json").write_text(Path("base.json").read_text()[:-30])
    check(few, "--update", "--partial", status=2)


def test_a_renamed_file_brings_a_hint():
    before = record_reads(("run-19.bin", 5), trace="before.trace")
    after = record_reads(("run-29.bin", 5))
    check(before, "--update")
    for text in (readscope("diff", before, after).stdout, check(after, status=1).stdout):
        assert "--fold 'run-*.bin'" in text and "-100" not in text.split("Improvements")[0]
    assert "No change" in readscope("diff", before, after, "--fold", "run-*.bin").stdout


def record_python(lines, trace="out.trace"):
    Path("job.py").write_text("import os\nfile = open('data.bin', 'rb', 0)\n" + lines)
    return record(sys.executable, "job.py", flags=["--stacks"], trace=trace)


def test_breaches_and_changes_name_the_line(data):
    before = record_python("file.read(900)\nfile.read(1)\n", "before.trace")
    check(before, "--update")
    after = record_python("file.read(900)\nfor _ in range(5): file.read(1)\n")
    result = readscope_json("check", after, "--baseline", "base.json", "--max", "total.reads=1",
                            "--max", "main@*.bin.bytes=1", status=1)
    lines = {(breach["cause"], breach["metric"]): re.search(r"job.py:(\d)", breach["caller"])[1]
             for breach in result["breaches"]}
    assert lines["growth", "reads"] == lines["budget", "reads"] == "4"
    assert lines["budget", "bytes"] == "3"
    assert "job.py:4" in check(after, "--junit", "out.xml", status=1).stdout
    assert "job.py:4" in Path("out.xml").read_text()
    for flags in [], ["--by", "caller"]:
        change, = [change for change in readscope_json("diff", before, after, *flags)["changes"]
                   if change["metric"] == "reads"]
        assert "job.py:4" in {**change, **change["keys"]}["caller"]


def test_lookups_are_gated_only_on_request(data):
    before = record_python("os.path.exists('gone')", "before.trace")
    after = record_python("for _ in range(3): os.path.exists('gone')")
    check(before, "--update", "--max", "total@gone.failed_lookups=1")
    assert "gone" not in Path("base.json").read_text()
    check(after)
    assert readscope_json("diff", before, after)["changes"] == []
    growth = {"phase": "main", "file": "gone"}, "failed_lookups", 1, 3
    change, = readscope_json("diff", before, after, "--lookups")["changes"]
    assert (change["keys"], change["metric"], change["before"], change["after"]) == growth
    assert "file gone, from" in readscope_json("check", after, "--max", "main.failed_lookups=2",
                                               status=1)["messages"][0]
    check(before, "--update", "--gate", "failed_lookups")
    assert breaches(after, "--baseline", "base.json") == [growth]


def test_a_fold_matches_the_name_that_a_file_was_opened_by():
    for blob in "1f", "2e":
        os.symlink(blob, f"{blob}.model")
    check(record_reads(("1f.model", 2)), "--update", "--fold", "*.model")
    assert "Nothing grew" in check(record_reads(("2e.model", 2))).stdout
