"""Opens, stats, listings and failed lookups; and the names and folders of files."""
import json
import sys

import pytest

from support import events, readscope, record, report, rows

ENGINES = pytest.mark.parametrize("engine", ["preload", "ptrace"])
KEYS = ("opens", "stats", "listings", "failed_lookups")


def run_script(body, *flags):
    script = "import os\nos.access('/dev/null/readscope/work', os.F_OK)\n" + body
    return record(sys.executable, "-I", "-c", script, flags=flags)


def lookups(row):
    return tuple(row[key] for key in KEYS)


def dumped(trace, kinds):
    lines = readscope("dump", trace, "--kinds", kinds, "--phase", "work", "--no-runtime").stdout
    return [json.loads(line) for line in lines.splitlines()]


@pytest.fixture
def tree(tmp_path):
    for name in ("a/one", "a/two", "b/three"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"x" * 100)
    return tmp_path


@ENGINES
def test_each_kind_is_counted_by_phase_file_and_folder(tree, engine):
    trace = run_script("""
for _ in range(3):
    with open('a/one', 'rb') as file: file.read()
for _ in range(5): os.stat('a/two')
os.access('a/one', os.R_OK)
for _ in range(2): os.listdir('b')
for n in range(7): os.path.exists(f'b/missing{n}')
try: open('b/missing0')
except OSError: pass""", "--engine", engine)
    assert lookups(rows(trace)["work"]) == (3, 6, 2, 8)
    assert list(rows(trace, "--by", "file")) == [str(tree / "a/one")]
    files = rows(trace, "--by", "file", "--lookups", "--phase", "work")
    assert lookups(files[str(tree / "a/two")]) == (0, 5, 0, 0)
    assert lookups(files[str(tree / "b/missing0")]) == (0, 0, 0, 2)
    assert lookups(files[str(tree / "b")]) == (0, 0, 2, 0)
    folders = rows(trace, "--by", "dir", "--lookups", "--phase", "work")
    assert lookups(folders[str(tree / "a")]) == (3, 6, 0, 0)
    assert lookups(folders[str(tree / "b")]) == (0, 0, 0, 8)
    assert {event["kind"] for event in events(trace)} == {"read"}
    assert [line["status"] for line in dumped(trace, "open")] == [0, 0, 0, 2]
    assert "1 file read" in readscope("report", trace).stdout


@ENGINES
def test_paths_are_resolved_from_any_folder_through_any_link(tree, engine):
    (tree / "b/up").symlink_to("../a")
    (tree / "b/last").symlink_to(tree / "b/up/two")
    (tree / "loop").symlink_to("loop")
    trace = run_script("""
folder = os.open('b', os.O_RDONLY | os.O_DIRECTORY)
os.stat('up/one', dir_fd=folder)
os.stat('last', dir_fd=folder)
os.lstat('b/last')
os.stat('b/up/../b/./three')
os.path.exists('b/up/no/such')
os.path.exists('loop')
os.chdir('a')
os.stat('two')
os.fstat(folder)""", "--engine", engine)
    assert [line["path"] for line in dumped(trace, "open,stat")] == [
        str(tree / name)
        for name in ("a/one", "a/two", "b/last", "b/three", "a/no/such", "loop", "a/two")]


@ENGINES
def test_a_long_listing_is_one(tmp_path, engine):
    for number in range(3000):
        (tmp_path / f"a-name-long-enough-to-take-several-calls-{number}").touch()
    assert rows(run_script("os.listdir('.')", "--engine", engine))["work"]["listings"] == 1


@ENGINES
def test_a_file_is_known_by_the_name_that_opened_it(tmp_path, engine):
    blob, link = tmp_path / "blobs/9f86d081", tmp_path / "snapshot/model.safetensors"
    for path in (blob, link):
        path.parent.mkdir()
    blob.write_bytes(b"weights")
    link.symlink_to("../blobs/9f86d081")
    trace = run_script("os.read(os.open('snapshot/model.safetensors', 0), 7)", "--engine", engine)
    for glob in ("*.safetensors", "9f86*", "*/snapshot/*"):
        row, = report(trace, "--by", "file", "--include", glob)["rows"]
        assert (row["name"], row["opened_as"], row["read_bytes"]) == (str(blob), str(link), 7)
    assert report(trace, "--exclude", "*.safetensors")["total"]["reads"] == 0
    assert events(trace, blob)[0]["opened_as"] == str(link)
    assert "model.safetensors" in readscope("report", trace).stdout
    assert list(rows(trace, "--by", "file", "--fold", "*.safetensors")) == ["*.safetensors"]


def test_folders_and_folds_gather_files(tree):
    trace = run_script("for name in 'a/one', 'a/two', 'b/three', 'a/one':\n"
                       " os.read(os.open(name, 0), 60)")
    folders = rows(trace, "--by", "dir")
    assert {name: (row["reads"], row["unique_bytes"]) for name, row in folders.items()} == {
        str(tree / "a"): (3, 120), str(tree / "b"): (1, 60)}
    folded = rows(trace, "--by", "file", "--fold", "t*")
    assert {name: row["distinct_reads"] for name, row in folded.items()} == {
        "t*": 2, str(tree / "a/one"): 1}


def test_a_glob_that_only_a_lookup_matches_needs_lookups(tree):
    trace = run_script("os.stat('a/two')")
    readscope("report", trace, "--include", "two", status=1)
    assert report(trace, "--include", "two", "--lookups")["total"]["stats"] == 1


@ENGINES
def test_the_runtimes_lookups_stay_out_of_the_total(engine, monkeypatch, tmp_path):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    result = report(run_script("import numpy", "--engine", engine), "--phase", "work")
    assert lookups(result["total"]) == (0, 0, 0, 0)
    assert result["runtime"]["stats"] > 100 and result["runtime"]["failed_lookups"] > 0


def test_settings_of_an_environment_and_shared_memory_are_runtime_files(tmp_path):
    names = ["env/lib/python3.12/os.py", "env/ssl/openssl.cnf", "env/etc/dask/cluster.yaml",
             "env/lib/python3.12/site-packages/dask/dask.yaml", "data.db-shm", "work/etc/run.yaml"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    assert list(rows(record("cat", *names), "--by", "file")) == [str(tmp_path / names[-1])]
