import functools
import gzip
import json
import sqlite3
from pathlib import Path

import pytest

from rocprofv3_support import Rank, as_json, write_csv, write_database, write_json, write_views
from support import readscope, readscope_json

ADD = "add<4, run(int) const::{lambda()#1}>(float*, int)"
FORMS = {"json": (write_json, "results.json"),
         "sorted json": (functools.partial(write_json, sort_keys=True, indent=1), "results.json"),
         "csv": (write_csv, "kernel_trace.csv"),
         "tables": (write_database, "results.db"),
         "views": (write_views, "results.db")}
each_form = pytest.mark.parametrize("write, ending", FORMS.values(), ids=FORMS)


def rank(pid=50, late=0, host="node"):
    """Two launches that run out of order, a graph, a memset, and a launch that never ran."""
    def shifted(rows):
        return [(*row[:2], row[2] + late, row[3] + late) for row in rows]
    return Rank(pid, shifted([(3, "gemm", 5000, 5700), (2, ADD, 6000, 6050), (4, ADD, 7000, 7020),
                              (4, "gemm", 7100, 7400), (5, "fill", 8000, 8001)]),
                shifted([(1, "hipGetDevice", 900, 901), (2, "hipLaunchKernel", 1000, 1010),
                         (3, "hipLaunchKernel", 2000, 2020), (4, "hipGraphLaunch", 3000, 3040),
                         (5, "hipMemsetAsync", 4000, 4005), (6, "hipLaunchKernel", 4500, 4503)]),
                host)


def figures(path, *keys):
    return {row["name"]: tuple(row[key] for key in keys)
            for row in readscope_json("kernels", path, "all")["rows"]}


@each_form
def test_launches_join_executions_by_correlation_id(write, ending):
    write("50", rank())
    for path in f"50_{ending}", ".":
        assert figures(path, "launches", "launch_ns", "executions", "gpu_ns") == {
            ADD: (2, 50, 2, 70), "gemm": (2, 20, 2, 1000), "fill": (1, 5, 1, 1),
            "(unknown kernel)": (1, 3, 0, 0)}
    found = readscope_json("kernels", ".", "gemm")
    assert (found["profiler"], found["complete"], found["warnings"]) == ("rocprofv3", True, [])

    readscope("kernels", ".", "gemm", "out")
    assert Path("out.csv").read_text().split()[1:] == ["50,2000,0.020,2.000", "50,3000,0.000,3.000"]
    assert json.loads(Path("out.json").read_text())["traceEvents"][1] == {
        "ph": "X", "name": "hipLaunchKernel", "pid": 50, "tid": 51, "ts": 2, "dur": 0.02,
        "args": {"BeginNs": 2000, "EndNs": 2020, "pid": 50, "kernel": "gemm"}}


@each_form
@pytest.mark.parametrize("host, pid, skew_ns", [("node", 60, 300), ("other", 50, None)])
def test_a_file_for_each_rank(write, ending, host, pid, skew_ns):
    for each in rank(), rank(pid, 300, host):
        Path("run", each.host).mkdir(parents=True, exist_ok=True)
        write(f"run/{each.host}/{each.pid}", each)
    assert figures("run", "launches", "gpu_ns", "processes", "skew_ns")["gemm"] == (
        4, 2000, 2, skew_ns)


@each_form
def test_executions_alone(write, ending):
    for pid, late in (50, 0), (60, 7):
        write(pid, Rank(pid, rank(late=late).executions, []))
    assert figures(".", "launches", "executions", "gpu_ns", "processes", "skew_ns")["gemm"] == (
        0, 4, 2000, 2, 7)
    assert "--hip-trace" in readscope("kernels", ".", "all", "out", status=1).stderr


@each_form
@pytest.mark.parametrize("end", [4999, 10**18])
def test_an_impossible_duration(write, ending, end):
    damaged = rank()
    damaged.executions[0] = (3, "gemm", 5000, end)
    write("50", damaged)
    found = readscope_json("kernels", ".", "gemm")
    assert (found["total"]["launches"], found["total"]["gpu_ns"]) == (2, 300)
    assert not found["complete"] and "1 impossible duration" in found["warnings"][0]


def test_ranks_in_one_file():
    ranks = [rank(), rank(60, 300)]
    Path("both.json").write_text(json.dumps({"rocprofiler-sdk-tool": list(map(as_json, ranks))}))
    for each in ranks:
        write_database("both", each)
    for path in "both.json", "both_results.db":
        assert figures(path, "launch_ns", "processes", "skew_ns")["gemm"] == (40, 2, 300)


def test_a_rank_counts_once_in_however_many_forms():
    for write in write_json, write_csv, write_database:
        write("50", rank())
    Path("50_results.json.gz").write_bytes(gzip.compress(Path("50_results.json").read_bytes()))
    readscope("kernels", ".", "all", "out")
    write_csv("merged", rank())
    write_database("60", rank(60))
    found = readscope_json("kernels", ".", "gemm")
    assert found["total"]["gpu_ns"] == 2000 and "merged_kernel_trace.csv" in found["warnings"][0]


@pytest.mark.parametrize("output", ["50_kernel_trace", "50_hip_api_trace"])
def test_no_file_of_a_folder_is_overwritten(output):
    write_csv("50", rank())
    assert "overwrite" in readscope("kernels", ".", "all", output, status=2).stderr


@pytest.mark.parametrize("change", [
    lambda text: text.replace('",', '";').replace(',"', ';"').replace(",", ";").replace("; ", ", "),
    lambda text: "Run 7\n\n" + text.replace("\n", "\r\n,,\r\n"),
    lambda text: text.replace("Start_Timestamp", "start timestamp").replace("5700", "5700.0"),
    lambda text: text.replace("8001", "8.001E+03") + text.splitlines()[0],
    lambda text: text + "Total,,,9,33100,34171,\n",
])
def test_csv_as_people_save_it(change):
    write_csv("50", rank())
    expected = figures(".", "launches", "gpu_ns")
    path = Path("50_kernel_trace.csv")
    path.write_text(change(path.read_text()))
    assert figures(".", "launches", "gpu_ns") == expected


@pytest.mark.parametrize("old, new, cause", [
    ("5700", "5.7E+03", "50_kernel_trace.csv:2: End_Timestamp is '5.7E+03'"),
    (",8001,64\n", "", "50_kernel_trace.csv:6: the row is cut short"),
    ("5700", "5,700", "fields"),
    ('"fill"', "", "has no Kernel_Name"),
    ("Grid_Size_X", "Counter_Name", "each counter"),
    ("Kernel_Name", "Direction", "no column Kernel_Name"),
])
def test_bad_csv_is_named(old, new, cause):
    write_csv("50", rank())
    path = Path("50_kernel_trace.csv")
    path.write_text(path.read_text().replace(old, new))
    assert cause in readscope("kernels", ".", "all", status=2).stderr


def test_bad_databases_and_folders_are_named():
    assert "no *.db" in readscope("kernels", ".", "all", status=2).stderr
    write_database("50", rank())
    whole = Path("50_results.db").read_bytes()
    Path("cut").write_bytes(whole[:len(whole) // 2])
    Path("packed").write_bytes(gzip.compress(whole))
    sqlite3.connect("foreign").execute("CREATE TABLE t (x)")
    sqlite3.connect("endless").execute(
        "CREATE VIEW kernels AS WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) "
        "SELECT x name, x start, x end, x stack_id, x pid, x agent_type_index FROM n WHERE x > 1")
    for path, cause in [("cut", "malformed"), ("packed", "plain file"), ("endless", "limit"),
                        ("foreign", "no such table")]:
        errors = readscope("kernels", path, "all", status=2).stderr
        assert f"{path}: " in errors and cause in errors
