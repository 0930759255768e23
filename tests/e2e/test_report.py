"""`report` and `dump`, mostly on a stored trace of format version 1, which must stay readable."""
import csv
import fcntl
import io
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from support import READSCOPE, ROOT, events, readscope, record, report, rows, run

SAMPLE = ROOT / "tests" / "data" / "trace-format-1"
MANUAL = (ROOT / "docs" / "reports.md").read_text()
COUNTS = ["reads", "distinct_reads", "read_bytes", "loads", "load_bytes", "unique_bytes", "ranges"]


def counts(row):
    return [row[key] for key in COUNTS]


def test_by_phase():
    result = report(SAMPLE)
    assert (result["schema"], result["by"]) == (1, "phase")
    assert result["complete"] and not result["warnings"]
    assert [(row["name"], row["time_ns"], counts(row)) for row in result["rows"]] == [
        ("open", 3000, [4, 3, 1032, 0, 0, 512, 1]),
        ("read", 4000, [1, 1, 4096, 167, 7312, 11344, 24])]
    assert counts(result["total"]) == [5, 4, 5128, 167, 7312, 11856, 25]
    assert result["exit"]["status"] == 0
    assert list(result["runtime"].items())[:4] == [
        ("files", 1), ("reads", 1), ("loads", 0), ("bytes", 100)]
    assert result["buffers"] == [{"path": "/data/whole.bin", "read_bytes": 4096, "used_bytes": 64}]


def test_by_several_keys():
    result = report(SAMPLE, "--by", "process,file")
    assert [(row["keys"], row["reads"], row["loads"]) for row in result["rows"]] == [
        ({"process": "reader (pid 11)", "file": "/data/whole.bin"}, 1, 8),
        ({"process": "reader (pid 11)", "file": "/data/sample.bin"}, 4, 0),
        ({"process": "reader (pid 12)", "file": "/data/sample.bin"}, 0, 159)]
    assert result["rows"][0]["name"] == "reader (pid 11) / /data/whole.bin"


@pytest.mark.parametrize("flags, files", [
    ([], {"/data/sample.bin", "/data/whole.bin"}),
    (["--all"], {"/data/sample.bin", "/data/whole.bin", "/etc/hosts"}),
    (["--include", "hosts", "--include", "/data/w*"], {"/data/whole.bin", "/etc/hosts"}),
    (["--all", "--exclude", "*.bin"], {"/etc/hosts"}),
    (["--phase", "open"], {"/data/sample.bin"}),
    (["--pid", "12"], {"/data/sample.bin"}),
    (["--top", "1"], {"/data/sample.bin"}),
])
def test_filters(flags, files):
    assert set(rows(SAMPLE, "--by", "file", *flags)) == files


def test_top_keeps_the_whole_total():
    assert report(SAMPLE, "--top", "1")["total"] == report(SAMPLE)["total"]


@pytest.mark.parametrize("command", ["report", "dump"])
@pytest.mark.parametrize("flags, message", [
    (["--phase", "opne"], "did you mean 'open'?"),
    (["--pid", "99"], "no process has pid 99"),
    (["--include", "*.h5"], "no file matches '*.h5'"),
])
def test_a_filter_that_matches_nothing(command, flags, message):
    assert message in readscope(command, SAMPLE, *flags, status=1).stderr


def test_extents_split_raw_data_from_metadata():
    Path("extents").write_text("500 100\n30000 2500\n")
    flags = ["--extents", "extents", "--include", "sample.bin"]
    split = [(row["metadata_bytes"], row["raw_bytes"], row["unattributed_bytes"])
             for row in report(SAMPLE, *flags)["rows"]]
    assert split == [(1008, 24, 0), (4748, 2500, 0)]


def test_text_fits_a_screen():
    text = readscope("report", SAMPLE).stdout
    assert len(text.splitlines()) <= 24 and "\033" not in text
    assert re.search(r"^open +3\.00 µs +4 +3 +1\.01 KiB +0 +0 B +512 B +1 +2\.02x$", text, re.M)
    assert "▂▁▁▆···▁··▁▒▆···········" in text
    assert "read 4,096 bytes, used 64" in text
    assert "1 runtime file" in text


def on_terminal(*arguments, columns=80, **settings):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    subprocess.run([READSCOPE, *arguments], stdout=theirs, check=True,
                   env={"TERM": "xterm", **settings})
    os.close(theirs)
    with open(ours, "rb", buffering=0) as screen:
        return b"".join(iter(lambda: read_until_hangup(screen), b"")).decode()


def read_until_hangup(screen):
    try:
        return screen.read(4096)
    except OSError:
        return b""


def test_colour_and_width_on_a_terminal():
    assert "\033[1m" in on_terminal("report", SAMPLE)
    plain = on_terminal("report", SAMPLE, "--by", "process,file", NO_COLOR="1")
    assert "\033" not in plain
    assert max(map(len, plain.splitlines())) <= 80


def test_csv_has_the_json_rows():
    table = list(csv.DictReader(io.StringIO(readscope("report", SAMPLE, "--format", "csv").stdout)))
    result = report(SAMPLE)
    assert [list(map(int, counts(row))) for row in table] == list(
        map(counts, result["rows"] + [result["total"]]))


def test_dump_lines():
    lines = events(SAMPLE)
    assert lines[1] == {"kind": "read", "time_ns": 2001, "host": "node", "pid": 11, "tid": 11,
                        "phase": "open", "path": "/data/sample.bin", "offset": 0, "length": 8,
                        "count": 1, "bytes": 8, "call": "read", "duration_ns": None,
                        "disk_bytes": None}
    assert lines[0]["runtime"] and lines == sorted(lines, key=lambda line: line["time_ns"])
    loads = [line for line in lines if line["kind"] == "load"]
    assert [sum(line[key] for line in loads) for key in ["count", "bytes"]] == [167, 7312]

    table = csv.DictReader(io.StringIO(readscope("dump", SAMPLE, "--format", "csv").stdout))
    shared = ["kind", "time_ns", "host", "pid", "tid", "phase", "path", "offset", "length", "bytes"]
    assert [[row[key] for key in shared] for row in table] == [
        [str(line[key]) for key in shared] for line in lines]


def test_dump_for_perfetto():
    items = json.loads(readscope("dump", SAMPLE, "--format", "perfetto").stdout)["traceEvents"]
    phases = [(item["pid"], item["name"], item["ts"], item["dur"])
              for item in items if item.get("cat") == "phase"]
    assert phases[:3] == [(11, "main", 1, 1), (11, "open", 2, 3), (11, "read", 5, 4)]
    assert [item["ts"] for item in items if item["name"] == "read" and item["ph"] == "i"][:2] == [
        1.001, 2.001]


def damaged(name, content):
    shutil.copytree(SAMPLE, "copy")
    for path in Path("copy").glob(name):
        path.write_bytes(content)
    return "copy"


@pytest.mark.parametrize("command", ["report", "dump"])
@pytest.mark.parametrize("make, message", [
    (lambda: "absent", "absent: No such file"),
    (lambda: ".", "not a trace"),
    (lambda: SAMPLE / "0.events", "a trace is a folder"),
    (lambda: damaged("manifest", b"\x89junk"), "damaged"),
    (lambda: damaged("*.events", b"junk" * 1000), "damaged"),
    (lambda: damaged("manifest", b"readscope trace 12\nid a\n"), "format version 12"),
])
def test_what_is_not_a_trace(command, make, message):
    done = readscope(command, make(), status=2)
    assert message in done.stderr and not done.stdout


def test_a_cut_trace_opens_as_incomplete():
    trace = damaged("1.events", (SAMPLE / "1.events").read_bytes()[:600])
    result = report(trace)
    assert not result["complete"] and "1.events is cut short" in result["warnings"][0]
    assert result["total"]["reads"] == 5
    assert "incomplete" in readscope("dump", trace).stderr


def test_a_trace_that_lost_any_file_is_incomplete(data):
    trace = record("sh", "-c", f"head -c 5 {data}; head -c 7 {data}")
    files = list(trace.glob("*.events"))
    assert len(files) >= 4 and report(trace)["complete"]
    for lost in files:
        lost.rename("aside")
        result = report(trace)
        assert not result["complete"] and "is missing 1 of" in " ".join(result["warnings"])
        Path("aside").rename(lost)


ODD_NAMES = [b"a b", b"line\nbreak", b"\x1b[2J", b"\xff\xfe", b"\xff\xfd", b'q"uo,te', b"a|b<i>"]
READ_EACH = """
import os, sys
for name in sys.argv[1:]:
    os.access("/dev/null/readscope/=" + name, os.F_OK)
    os.read(os.open(name, os.O_RDONLY), 1)
os.access("/dev/null/readscope/total", os.F_OK)
"""


def test_odd_names_stay_text(tmp_path):
    names = list(map(os.fsdecode, ODD_NAMES))
    for name in names:
        Path(name).write_text("x")
    trace = record(sys.executable, "-I", "-S", "-c", READ_EACH, *names)
    shown = [name.decode(errors="backslashreplace") for name in ODD_NAMES]

    assert set(rows(trace, "--by", "file")) == {f"{tmp_path}/{name}" for name in shown}
    assert list(rows(trace)) == [f"={name}" for name in shown] + ["total (phase)"]
    for command, formats in [("report", ["text", "markdown", "csv"]),
                             ("dump", ["jsonl", "csv", "perfetto"])]:
        for name in formats:
            output = readscope(command, trace, "--format", name).stdout
            assert "\033" not in output and output.encode()
            if name == "csv":
                table = list(csv.reader(io.StringIO(output)))
                assert len({len(row) for row in table}) == 1
                assert not any(field.startswith("=") for row in table for field in row)


def test_the_manual_shows_real_output():
    shown = re.search(r"```text\n(.*?)```", MANUAL, re.S)[1]
    assert readscope("report", SAMPLE).stdout == shown
    assert re.search(r"```json\n(.*?)```", MANUAL, re.S)[1] in readscope("dump", SAMPLE).stdout


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="sqlite3 is absent")
def test_the_manuals_sqlite_query():
    Path("app.trace").symlink_to(SAMPLE)
    script = re.search(r"## Querying a dump.*?```sh\n(.*?)```", MANUAL, re.S)[1]
    done = run("sh", "-ec", script, env={"PATH": f"{READSCOPE.parent}:{os.environ['PATH']}"})
    assert done.stdout == "/data/sample.bin|0|512|2\n"
