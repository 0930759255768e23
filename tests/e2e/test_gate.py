"""diff and check, on traces and on saved results."""
import json
import os
import shutil
import socket
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import h5py
import numpy
import pytest

from support import SHIM, readscope, readscope_json, record, rows, run

READER = """import os, h5py
os.access("/dev/null/readscope/open", os.F_OK)
file = h5py.File("data.h5")
os.access("/dev/null/readscope/list", os.F_OK)
file.visititems(lambda name, item: item.shape and None)
os.access("/dev/null/readscope/read", os.F_OK)
for name in file:
    file[name][()]
"""


def record_hdf5(folder, chunk, **options):
    folder.mkdir(exist_ok=True)
    with h5py.File(folder / "data.h5", "w", **options) as file:
        for name, length in [("altitude", 5000), ("heights", chunk), ("latitude", 5000)]:
            file.create_dataset(name, data=numpy.arange(20000.0), chunks=(length,))
    return record(sys.executable, "-c", READER, trace=folder / "run.trace", cwd=folder)


def record_reads(*steps, trace="out.trace", then="", **options):
    """Each step is a phase's name, or a file's name and how many bytes of it to read one by one."""
    lines = []
    for step in steps:
        if isinstance(step, str):
            lines.append(f"[ -e '/dev/null/readscope/{step}' ]")
        else:
            Path(step[0]).write_bytes(b"x" * 1000)
            lines.append(f"dd if='{step[0]}' of=/dev/null bs=1 count={step[1]} status=none")
    return record("sh", "-c", "\n".join([*lines, then or "true"]), trace=trace, **options)


def check(trace, *flags, status=0):
    return readscope("check", trace, "--baseline", "base.json", *flags, status=status)


def breaches(trace, *flags):
    result = json.loads(readscope("check", trace, *flags, "--format", "json", status=1).stdout)
    assert result["passed"] is False
    return [(item["keys"], item["metric"], item["before"], item["after"])
            for item in result["breaches"]]


def save(path, *command):
    Path(path).write_text(readscope(*command, "--format", "json").stdout)
    return path


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_a_rechunked_dataset_fails_and_is_named_but_not_its_neighbours(tmp_path, libver):
    before = record_hdf5(tmp_path / "before", 5000, libver=libver)
    after = record_hdf5(tmp_path / "after", 50, libver=libver)
    check(before, "--update")
    for form in ("text", "markdown", "json", "csv"):
        output = check(after, "--format", form, "--junit", "out.xml", status=1).stdout
        for text in (output, Path("out.xml").read_text()):
            assert "heights" in text and "altitude" not in text and "latitude" not in text
    place = {"phase": "read", "file": "data.h5", "object": "/heights"}
    assert any(keys == place and metric == "reads" and new >= old + 396
               for keys, metric, old, new in breaches(after, "--baseline", "base.json"))
    changes = readscope_json("diff", before, after)["changes"]
    assert next(change for change in changes if "object" in change["keys"]
                )["keys"]["object"] == "/heights"


def test_twenty_repeats_pass_and_write_the_same_portable_baseline(tmp_path):
    check(record_hdf5(tmp_path / "first", 5000), "--update")
    baseline = Path("base.json").read_text()
    for private in (str(tmp_path), "first", f'"{socket.gethostname()}"', "pid", "seconds", "_ns"):
        assert private not in baseline
    for repeat in range(20):
        trace = record_hdf5(tmp_path / f"repeat{repeat}", 5000)
        assert "passed" in check(trace).stdout
        check(trace, "--update")
        assert Path("base.json").read_text() == baseline


def test_tolerance_and_improvement():
    check(record_reads("p", ("a", 100)), "--update")
    more = record_reads("p", ("a", 105))
    check(more, "--tolerance", "5%")
    place = {"phase": "p", "file": "a"}
    assert breaches(more, "--baseline", "base.json", "--tolerance", "5%", "--tolerance",
                    "reads=4%") == [(place, "reads", 100, 105)]
    assert len(breaches(more, "--baseline", "base.json")) == 3
    assert "--update" in check(record_reads("p", ("a", 50))).stdout


def test_a_new_file_is_growth_and_what_vanished_fails():
    check(record_reads("p", ("a", 5), ("b", 5), "idle"), "--update")
    found = breaches(record_reads("p", ("a", 5), ("c", 1)), "--baseline", "base.json")
    assert found[:2] == [({"phase": "idle"}, "present", 1, 0), ({"file": "b"}, "present", 1, 0)]
    assert ({"phase": "p", "file": "c"}, "reads", 0, 1) in found
    assert "vanished" in check("out.trace", status=1).stdout


def test_temporary_names_fold_and_the_baseline_remembers_how():
    check(record_reads(("tmp1.x", 3), ("tmp2.x", 3)), "--update", "--fold", "tmp*.x")
    assert "tmp1" not in Path("base.json").read_text()
    check(record_reads(("tmp8.x", 2), ("tmp9.x", 4), then="rm tmp*.x"))
    assert ({"phase": "main", "file": "tmp*.x"}, "reads", 6, 7) in breaches(
        record_reads(("tmp5.x", 7)), "--baseline", "base.json")


def test_budgets():
    trace = record_reads("v1.2", ("small", 2), ("large", 10), "idle")
    readscope("check", trace, "--max", "v1.2.reads=12", "--max", "total.bytes=1k",
              "--max", "idle.reads=0", "--max", "total.reread_factor=1",
              "--max", "v1.2.time_ns=1h")
    assert breaches(trace, "--max", "v1.2.reads=11", "--max", "total.unique_bytes=5") == [
        ({"phase": "v1.2"}, "reads", 11, 12), ({"phase": "total"}, "unique_bytes", 5, 12)]
    assert "file large" in readscope("check", trace, "--max", "v1.2.reads=1", status=1).stdout
    for budget, cause in [("idel.reads=1", "'idle'"), ("idle.raeds=1", "'reads'"),
                          ("total.requests=1", "--client"), ("reads=1", "PHASE.KEY=N")]:
        assert cause in readscope("check", trace, "--max", budget, status=2).stderr
    assert "nothing to check" in readscope("check", trace, status=2).stderr
    readscope("check", trace, "--max", "total.reads=1", "--include", "absent", status=1)


def test_a_client_gates_requests_even_where_reads_do_not_grow(data):
    def record_order(first, second):
        script = "; ".join(f"os.pread(d, 8, {offset})" for offset in (first, second))
        return record(sys.executable, "-c", f"import os; d = os.open('data.bin', 0); {script}")

    check(record_order(0, 5000), "--update", "--client", "s3fs")
    check("out.trace", "--client", "s3fs")
    assert "--update" in check("out.trace", "--client", "xarray", status=2).stderr
    assert ({"phase": "main", "file": "data.bin"}, "requests", 1, 2) in breaches(
        record_order(5000, 0), "--baseline", "base.json")


def test_time_is_gated_only_on_request():
    quick = record_reads("p", ("a", 1), trace="quick.trace")
    check(quick, "--update", "--time")
    stored = json.loads(Path("base.json").read_text())
    for row in stored["rows"]:
        row.update({"time_ns": 1} if "time_ns" in row else {})
    Path("base.json").write_text(json.dumps(stored))
    assert {metric for _, metric, _, _ in breaches(quick, "--baseline", "base.json")} == {"time_ns"}

    os.remove("base.json")
    check(quick, "--update")
    slow = record_reads("p", ("a", 1), then="sleep 0.05")
    check(slow)
    assert "--update" in check(slow, "--time", status=2).stderr
    assert readscope_json("diff", quick, slow)["changes"] == []
    assert readscope_json("diff", quick, slow, "--time")["changes"][0]["metric"] == "time_ns"


def test_it_never_passes_by_accident():
    good = record_reads(("a", 5), trace="good.trace")
    assert "base.json" in check(good, status=2).stderr
    check(good, "--update")
    baseline = Path("base.json").read_text()

    cut = Path(shutil.copytree(good, "cut.trace"))
    for events in cut.glob("*.events"):
        os.truncate(events, events.stat().st_size - 1)
    failed = record_reads(("a", 5), then="exit 3", trace="failed.trace", status=3)
    killed = record_reads(("a", 5), then="kill -9 $$", trace="killed.trace", status=None)
    run("sh", "-c", "cat a; kill -9 $$", status=None,
        env={**os.environ, "LD_PRELOAD": str(SHIM), "READSCOPE_OUTPUT": "bare.trace"})
    for trace, cause in [(cut, "incomplete"), (failed, "status 3"), (killed, "killed"),
                         ("bare.trace", "killed")]:
        saved = save("saved.json", "report", trace, "--by", "phase,file,object")
        for source in (trace, saved):
            for flags in ([], ["--update"]):
                assert cause in check(source, *flags, "--junit", "out.xml", status=2).stderr
                assert cause in ElementTree.parse("out.xml").find(".//error").get("message")
    assert Path("base.json").read_text() == baseline

    for damaged in ("", "{}", "[1]", baseline[:-30], "<<<<<<< HEAD\n" + baseline):
        Path("base.json").write_text(damaged)
        assert "base.json" in check(good, status=2).stderr
    check(good, "--update")
    assert Path("base.json").read_text() == baseline


def test_loads_are_gated_and_cannot_be_hidden(data):
    def record_loads(count, *flags):
        return record(sys.executable, "-c", "import mmap; f = open('data.bin', 'rb'); f.read(1); "
                      "m = mmap.mmap(f.fileno(), 0, prot=mmap.PROT_READ); "
                      f"[m[0] for _ in range({count})]", flags=flags)

    check(record_loads(3), "--update")
    assert ({"phase": "main", "file": "data.bin"}, "loads", 3, 4) in breaches(
        record_loads(4), "--baseline", "base.json")
    blind = record_loads(4, "--loads", "off")
    assert "--loads" in check(blind, status=2).stderr
    for source in (blind, save("blind.json", "report", blind)):
        readscope("check", source, "--max", "total.loads=1", status=2)
    paged = record_loads(4, "--loads", "page")
    assert "approximate" in readscope("check", paged, "--max", "total.loads=1").stderr
    assert "--loads" in readscope_json("diff", "blind.json", paged)["warnings"][0]
    assert readscope_json("simulate", paged)["approximate"]


def test_outputs_replace_nothing_that_they_should_not():
    trace = record_reads(("a", 5))
    assert "left alone" in readscope("check", trace, "--baseline", "a", "--update", status=2).stderr
    assert Path("a").read_bytes() == b"x" * 1000
    check(trace, "--update")
    check(trace, "--junit", "base.json", status=2)
    check(trace)


def test_odd_names_stay_text():
    name = os.fsdecode(b"<b>|&\"\x1b\xff.bin")
    check(record_reads("<p>", (name, 1)), "--update")
    check(record_reads("<p>", (name, 1)))
    trace = record_reads("<p>", (name, 2))
    assert "\x1b" not in check(trace, "--junit", "out.xml", status=1).stdout
    assert "<b>" not in check(trace, "--format", "markdown", status=1).stdout.replace("\\<", "")
    suite = ElementTree.parse("out.xml").find("testsuite")
    failed = [case for case in suite if case.find("failure") is not None]
    assert [case.get("name") for case in failed] == ["phase <p>"]
    assert (suite.get("tests"), suite.get("failures")) == (str(len(suite)), "1")


def test_diff_of_traces_and_saved_reports():
    before = record_reads("p", ("a", 10), ("b", 50), "q", ("a", 1), trace="before.trace")
    after = record_reads("p", ("a", 13), ("b", 20), "q", ("a", 1), trace="after.trace")

    def changed_reads(*sides):
        return [(change["keys"], change["before"], change["after"])
                for change in readscope_json("diff", *sides)["changes"]
                if change["metric"] == "reads"]

    expected = [({"phase": "p", "file": "b"}, 50, 20), ({"phase": "p", "file": "a"}, 10, 13)]
    assert changed_reads(before, after) == expected
    for keys in ("phase,file", "file,phase", "phase,file,object"):
        assert changed_reads(save("b.json", "report", before, "--by", keys), after) == expected
    by_phase = [({"phase": "p"}, 60, 33)]
    assert changed_reads(before, after, "--by", "phase") == by_phase
    assert changed_reads("b.json", save("a.json", "report", after)) == by_phase
    assert readscope_json("diff", "a.json", after)["changes"] == []
    assert "No change" in readscope("diff", after, after).stdout
    assert "--by" in readscope("diff", "a.json", save("f.json", "report", after, "--by", "file"),
                               status=2).stderr
    save("top.json", "report", after, "--top", "1")
    assert "--top" in readscope("check", "top.json", "--max", "total.reads=99", status=2).stderr


def test_the_programs_own_source_is_not_gated(data):
    Path("helper.py").write_text("def read(): open('data.bin', 'rb').read(1)\n")
    Path("job.py").write_text("import helper; helper.read()\n")
    check(record(sys.executable, "job.py"), "--update")
    Path("job.py").write_text("import helper; helper.read()  # now with a comment\n")
    check(record(sys.executable, "job.py"))
    assert "job.py" in readscope("report", "out.trace", "--by", "file", "--all").stdout
    assert breaches(record("cat", "job.py"), "--max", "total.reads=0")


def test_a_script_needs_no_suffix_to_be_left_out(data):
    Path("tool").write_text('#!/bin/sh\nread -r line < "$1"\n')
    Path("tool").chmod(0o755)
    for command in (["./tool", data], ["sh", "-c", f"read -r line < {data}"]):
        assert list(rows(record(*command), "--by", "file")) == [str(data)]
