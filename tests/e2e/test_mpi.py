"""Both ways of launching an MPI job give one trace. All ranks talk on this machine alone."""
import shutil

import pytest

from support import READSCOPE, ROOT, events, report, rows, run

RANKS, COLUMNS = 4, 1000
ROW_SIZE = 4 * COLUMNS
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", RANKS, "--mca", "plm",
          "isolated", "--mca", "oob_tcp_if_include", "lo", "--mca", "pml", "ob1", "--mca", "btl",
          "self,vader", "--mca", "mtl", "^ofi,psm,psm2", "--mca", "osc", "sm"]

pytestmark = pytest.mark.skipif(not (shutil.which("mpirun") and shutil.which("h5pcc")),
                                reason="Open MPI and parallel HDF5 are not installed")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """The program, its file, and where in that the rows start."""
    h5py = pytest.importorskip("h5py")
    folder = tmp_path_factory.mktemp("job")
    run("h5pcc", "-shlib", "-o", "reader", ROOT / "tests/programs/record/parallel_reader.c",
        cwd=folder)
    with h5py.File(folder / "grid.h5", "w") as file:
        grid = file.create_dataset("grid", (RANKS, COLUMNS), "i4", range(RANKS * COLUMNS))
        return folder / "reader", folder / "grid.h5", grid.id.get_offset()


@pytest.mark.parametrize("inside, engine", [(True, "auto"), (False, "auto"), (True, "ptrace")])
def test_one_trace_with_each_rank_named(job, inside, engine):
    program, path, start = job
    recorder = [READSCOPE, "record", "-o", "t", "--engine", engine, "--"]
    run(*recorder, "h5dump", "-H", path)
    run(*(MPIRUN + recorder if inside else recorder + MPIRUN), program, path)

    processes = rows("t", "--by", "process", "--include", path.name)
    assert sorted(row["rank"] for row in processes.values()) == list(range(RANKS))
    assert all(f"rank {row['rank']}" in name for name, row in processes.items())
    rank_of = {row["pid"]: row["rank"] for row in processes.values()}
    assert sorted((rank_of[event["pid"]], event["offset"], event["length"])
                  for event in events("t", path) if event["phase"] == "rows") == [
        (rank, start + rank * ROW_SIZE, ROW_SIZE) for rank in range(RANKS)]
    assert list(rows("t", "--by", "file")) == [str(path)]
    summary = report("t")
    assert (summary["complete"], summary["warnings"]) == (True, [])
