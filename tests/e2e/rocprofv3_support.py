"""Writes one rank of a rocprofv3 run in each of its forms."""
import csv
import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path

FUNCTIONS = ["hipGetDevice", "hipLaunchKernel", "hipGraphLaunch", "hipMemsetAsync"]


@dataclass
class Rank:
    pid: int
    executions: list  # (correlation, kernel, start, end)
    calls: list  # (correlation, function, start, end)
    host: str = "node"

    @property
    def kernels(self):
        return sorted({kernel for _, kernel, _, _ in self.executions})


def as_json(rank):
    def record(correlation, start, end, **more):
        return {"thread_id": rank.pid + 1, "start_timestamp": start, "end_timestamp": end,
                "correlation_id": {"internal": correlation, "external": 0}, **more}
    return {
        "metadata": {"node": {"hostname": rank.host}, "pid": rank.pid},
        "agents": [{"id": {"handle": 70}, "gpu_index": -1}, {"id": {"handle": 71}, "gpu_index": 3}],
        "strings": {"buffer_records": [{"kind": "NONE", "operations": []},
                                       {"kind": "HIP_RUNTIME_API", "operations": FUNCTIONS}]},
        "kernel_symbols": [{"kernel_id": number, "kernel_name": "_Z.kd",
                            "formatted_kernel_name": name}
                           for number, name in enumerate(["0", *rank.kernels])],
        "buffer_records": {
            "kernel_dispatch": [
                record(correlation, start, end, dispatch_info={
                    "agent_id": {"handle": 71}, "kernel_id": rank.kernels.index(kernel) + 1})
                for correlation, kernel, start, end in rank.executions],
            "hip_api": [record(correlation, start, end, kind=1, operation=FUNCTIONS.index(function))
                        for correlation, function, start, end in rank.calls]}}


def write_json(prefix, rank, **options):
    Path(f"{prefix}_results.json").write_text(
        json.dumps({"rocprofiler-sdk-tool": [as_json(rank)]}, **options))


def write_csv(prefix, rank):
    times = ["Correlation_Id", "Start_Timestamp", "End_Timestamp"]
    tables = {
        "kernel": [["Kind", "Agent_Id", "Kernel_Name", *times, "Grid_Size_X"]] + [
            ["KERNEL_DISPATCH", "Agent 3", kernel, correlation, start, end, 64]
            for correlation, kernel, start, end in rank.executions],
        "hip_api": [["Domain", "Function", "Process_Id", "Thread_Id", *times]] + [
            ["HIP_RUNTIME_API", function, rank.pid, rank.pid + 1, correlation, start, end]
            for correlation, function, start, end in rank.calls]}
    for name, rows in tables.items():
        if rows[1:]:
            with open(f"{prefix}_{name}_trace.csv", "w") as stream:
                writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
                writer.writerows(rows)


def write_tables(prefix, tables):
    database = sqlite3.connect(f"{prefix}_results.db")
    database.execute("PRAGMA page_size = 512")
    for name, (columns, rows) in tables.items():
        database.execute(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, {columns})")
        marks = ", ?" * len(columns.split())
        database.executemany(f"INSERT INTO {name} VALUES (NULL{marks})", rows)
    database.commit()
    database.close()


def write_database(prefix, rank):
    """The columns that matter of schema 3. Adds to a database that is there, as a merge does."""
    first_call = len(rank.executions) + 1
    tables = {
        "info_node": ("hostname", [[rank.host]]),
        "info_process": ("pid", [[rank.pid]]),
        "info_thread": ("tid", [[rank.pid + 1]]),
        "info_agent": ("type_index", [[3]]),
        "info_kernel_symbol": ("kernel_name, display_name", [["_Z.kd", k] for k in rank.kernels]),
        "string": ("string", [[function] for function in FUNCTIONS]),
        "event": ("stack_id, correlation_id",
                  [[row[0], 0] for row in rank.executions + rank.calls]),
        "kernel_dispatch": ("pid, agent_id, kernel_id, start, end, event_id", [
            [1, 1, rank.kernels.index(kernel) + 1, start, end, number]
            for number, (_, kernel, start, end) in enumerate(rank.executions, 1)]),
        "region": ("pid, tid, name_id, start, end, event_id", [
            [1, 1, FUNCTIONS.index(function) + 1, start, end, number]
            for number, (_, function, start, end) in enumerate(rank.calls, first_call)])}
    write_tables(prefix, {f"rocpd_{name}_0{rank.pid}": table for name, table in tables.items()})


def write_views(prefix, rank):
    """What every schema's views give, beside tables of another shape."""
    write_tables(prefix, {
        "rocpd_kernel_dispatch_0": ("track_id", []),
        "processes": ("hostname", [[rank.host]]),
        "kernels": ("stack_id, name, start, end, pid, agent_type_index",
                    [[*row, rank.pid, 3] for row in rank.executions]),
        "regions": ("stack_id, name, start, end, pid, tid",
                    [[*row, rank.pid, rank.pid + 1] for row in rank.calls])})
