"""`hdf5 audit FOLDER`, its shards, and the examples that spread them over machines."""
import csv
import io
import json
import os
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import BUILD, ROOT, readscope, readscope_json, run

WITH_READSCOPE = {**os.environ, "PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}
ODD = "=it's\n<odd>.h5"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    (folder / "2024" / "05").mkdir(parents=True)
    with h5py.File(folder / "small.h5", "w") as file:
        file.create_dataset("x", data=np.arange(30_000.0), chunks=(100,))
    with h5py.File(folder / "no extension", "w") as file:
        file["x"] = [1, 2]
    shutil.copy(folder / "small.h5", folder / "2024" / "05" / ODD)
    (folder / "cut.nc").write_bytes((folder / "small.h5").read_bytes()[:50_000])
    (folder / "empty.H5").touch()
    (folder / "notes.txt").write_text("not HDF5")
    os.mkfifo(folder / "pipe.h5")
    (folder / "gone.h5").symlink_to("nowhere")
    (folder / "2024" / "loop").symlink_to(folder)
    return folder


@pytest.fixture(scope="module")
def whole(archive):
    return readscope_json("hdf5", "audit", archive)


def by_name(result):
    return {Path(row["path"]).name: row for row in result["files"]}


def save_shards(archive, numbers, count, *flags):
    for number in numbers:
        Path(f"{number}.json").write_text(readscope(
            "hdf5", "audit", archive, "--shard", f"{number}/{count}", "--format", "json",
            *flags).stdout)
    return [f"{number}.json" for number in numbers]


def test_each_file_has_its_own_findings_or_its_error(archive, whole):
    files = by_name(whole)
    assert len(whole["files"]) == 7 and not whole["complete"]
    for name in "small.h5", "no extension", ODD:
        alone = readscope_json("hdf5", "audit", files[name]["path"])
        assert "error" not in files[name]
        for key in "findings", "cost", "command", "predicted":
            assert files[name][key] == alone[key]
    for name, cause in [("cut.nc", "damaged.*offset"), ("empty.H5", "it is empty"),
                        ("pipe.h5", "pipe"), ("gone.h5", "No such file")]:
        assert set(files[name]) == {"path", "error"} and name not in files[name]["error"]
        assert all(part in files[name]["error"] for part in cause.split(".*"))
    group = {group["kind"]: group for group in whole["groups"]}["small-chunks"]
    assert (group["files"], group["bytes"]) == (2, 2 * (archive / "small.h5").stat().st_size)


def test_people_and_spreadsheets_get_a_row_for_each_file(archive):
    done = readscope("hdf5", "audit", archive, "--quick")
    assert "7 files, 2 with findings, 4 not audited" in done.stdout
    assert done.stdout.count("not audited") == 5 and done.stderr.count("warning") == 4
    table = readscope("hdf5", "audit", archive, "--quick", "--format", "csv").stdout
    rows = {Path(row["path"]).name: row for row in csv.DictReader(io.StringIO(table))}
    assert len(rows) == 7 and "small-chunks" in rows[ODD]["findings"].split()
    assert "empty" in rows["empty.H5"]["error"]


def test_options_reach_each_file(archive):
    result = readscope_json("hdf5", "audit", archive, "x", "--min-chunk", "100", "--quick",
                            "--include", "*.h5", "--exclude", "*/2024/*", "--exclude", "[gp]*")
    [row] = result["files"]
    assert result["complete"] and row["command"] is None
    assert "small-chunks" not in [finding["kind"] for finding in row["findings"]]


@pytest.mark.parametrize("numbers", [[0, 1, 2], [3, 1, 2]])
def test_merged_shards_equal_the_whole(archive, whole, numbers):
    results = save_shards(archive, numbers, 3)
    assert sorted(len(json.loads(Path(name).read_text())["files"]) for name in results) == [2, 2, 3]
    merged = readscope_json("hdf5", "audit", "--merge", *results)
    assert json.dumps({**merged, "shards": [0], "shard_count": 1}) == json.dumps(whole)
    Path("two.json").write_text(readscope("hdf5", "audit", "--merge", *results[:2], "--format",
                                          "json").stdout)
    assert readscope_json("hdf5", "audit", archive, "--merge", "two.json", results[2]) == merged


def test_a_merge_never_passes_for_whole_when_it_is_not(archive):
    flags = ["--quick", "--include", "small.h5"]
    results = save_shards(archive, [1, 2], 2, *flags)
    assert readscope_json("hdf5", "audit", "--merge", *results)["complete"]
    part = readscope_json("hdf5", "audit", "--merge", "2.json")
    assert not part["complete"] and "1 of 2 shards is missing: 1" in part["warnings"][0]
    save_shards(archive, [3], 3, *flags)
    save_shards(archive, [0], 2, "--include", "empty.H5")
    Path("cut.json").write_text(Path("2.json").read_text()[:200])
    Path("none.json").touch()
    Path("other.json").write_text('{"schema": 1, "files": []}')
    Path("row.json").write_text(Path("2.json").read_text().replace('"path"', '"name"'))
    for name, cause in [("1.json", "also in 1.json"), ("3.json", "one of 3 shards"),
                        ("0.json", "other files"), ("cut.json", ""), ("none.json", ""),
                        ("other.json", "not a result"), ("row.json", "lacks a path")]:
        done = readscope("hdf5", "audit", "--merge", "1.json", name, status=2)
        assert f"error: {name}" in done.stderr and cause in done.stderr and not done.stdout


def test_bad_usage(archive, tmp_path):
    for arguments, cause in [(["--shard", "4/3"], "not I/N"), (["--shard", "0/0"], "not I/N"),
                             (["--shard", "2"], "not I/N"), (["-o", "t"], "one file"),
                             (["--libhdf5", "nothing"], "--libhdf5 nothing"),
                             (["--merge"], "needs the shards' results")]:
        assert cause in readscope("hdf5", "audit", archive, *arguments, status=2).stderr
    assert "no folder" in readscope("hdf5", "audit", archive / "small.h5", "--shard", "1/2",
                                    status=2).stderr
    assert "no HDF5 file" in readscope("hdf5", "audit", tmp_path, status=1).stderr


def test_the_slurm_example(archive, whole):
    for task in 1, 2:
        run("sh", ROOT / "examples" / "audit_archive.sbatch", archive,
            env={**WITH_READSCOPE, "SLURM_ARRAY_TASK_ID": str(task), "SLURM_ARRAY_TASK_COUNT": "2",
                 "SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_NTASKS": "4",
                 "SLURM_PROCID": "1"})
    merged = readscope_json("hdf5", "audit", "--merge", "audit-1.json", "audit-2.json")
    assert merged["files"] == whole["files"]


def test_the_dask_example(archive, whole):
    program = """if 1:
        import subprocess, sys, distributed
        with distributed.LocalCluster(n_workers=2, processes=False, protocol="tcp://",
                                      host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
            subprocess.run([sys.executable, sys.argv[1], cluster.scheduler_address, *sys.argv[2:]],
                           check=True)"""
    done = run(sys.executable, "-c", program, ROOT / "examples" / "audit_archive.py", archive, 3,
               "--format", "json", env=WITH_READSCOPE)
    assert json.loads(done.stdout)["files"] == whole["files"]
