import csv
import gzip
import io
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from streams_support import MS, ros_line, span_lines, structured_line
from support import ROOT, readscope, readscope_json, run

sys.path.append(str(ROOT / "scripts"))
from benchmarks.ctf import EVENTS_PER_PACKET, write_ctf  # noqa: E402

T = 1_712_361_599_990 * MS  # 10 ms before midnight, UTC
BEGIN, END = "[inference_begin] request_id=a", "[inference_end] request_id=a shape=[6]"
TWENTY = [{"request_id": "a", "inference_ms": 20.0}]
CLEAN = ros_line(T, BEGIN) + ros_line(T + 20 * MS, END)


def analyse(text, **options):
    done = readscope("ib-trace", "-", "--format", "json", input=text, **options)
    return json.loads(done.stdout), done.stderr


def babeltrace_line(stamp, message, logger="ib_trace.policy"):
    return (f'[{stamp}] (+0.1) robot lttng_python:event: {{ cpu_id = 0 }}, {{ asctime = '
            f'"2024-04-05 23:59:59,990", msg = "{message}", logger_name = "{logger}", '
            f'threadName = "pool[0]" }}\n')


def in_zone(zone):
    return {**os.environ, "TZ": zone}


@pytest.mark.parametrize("style", ["ros", "tsns", "bt"])
def test_clean_logs_match_the_script(shared, style):
    Path("log").write_text(run(sys.executable, shared / "generators/make_ib_log.py", 150, 3,
                               style).stdout)
    script = [sys.executable, shared / "reference/analyze_trace.py", "--log-file", "log"]
    ours, theirs = readscope("ib-trace", "--log-file", "log"), run(*script)
    assert ours.stdout.startswith(theirs.stdout) and ours.stderr.startswith(theirs.stderr)
    found = readscope_json("ib-trace", "--log-file", "log")
    for key, expected in json.loads(run(*script, "--format", "json").stdout).items():
        # As text, so that 2.0 is not 2.
        assert json.dumps(found[key], sort_keys=True) == json.dumps(expected, sort_keys=True)


@pytest.mark.parametrize("path, answer", [("ctf", "ctf"), ("structured.log", "structured")])
def test_samples_give_their_answers(shared, path, answer):
    folder = shared / "data/ib-trace"
    found = readscope_json("ib-trace", folder / path)
    for key, expected in json.loads((folder / f"{answer}.expected.json").read_text()).items():
        assert found[key] == expected


def test_rounding_and_percentiles_are_pythons():
    values = [0.125, 0.135, 2.675, 1.005, 1e-9, 12345.678, 0.5, 7]
    found, _ = analyse("".join(ros_line(T, f"[dispatch_decode] request_id={i} decode_ms={value}")
                               for i, value in enumerate(values)))
    rounded = [round(value, 2) for value in values]
    assert [row["dispatch_decode_ms"] for row in found["requests"]] == rounded
    stage, = found["stages"]
    assert (stage["p50_ms"], stage["p95_ms"]) == (sorted(rounded)[3], sorted(rounded)[6])


@pytest.mark.parametrize("form", [
    "{time},{ms} ib_trace.policy INFO {message}",
    "{time},{ms} - ib_trace.policy - INFO - {message}",
    "{time},{ms} [INFO] ib_trace.policy: {message}",
    "{time},{ms} ib_trace.policy [INFO] {message}",
    "[{time},{ms}] [ib_trace.policy] [MainThread] {message}",
    "{time}.{ms} | INFO | ib_trace.policy | node.py:12 | {message}",
    "{time}.{ms}+02:00 robot ib_trace.policy[41]: {message}",
    "INFO {time},{ms} ib_trace.policy:12 {message}",
    "INFO:ib_trace.policy:{message} _ts_ns={ns}",
    "{message} _ts_ns={ns}",
    "Apr  5 robot ros2[9]: [node-3] [INFO] [{seconds}.{ms}] [ib_trace.policy]: {message}",
    "[node-3] \033[0m[INFO] [{seconds}.{ms}] [ib_trace.policy]: {message}\033[0m",
])
def test_log_formats(form):
    lines = [form.format(time=time, ms=f"{ns // MS % 1000:03}", ns=ns, seconds=ns // 10**9,
                         message=message) + "\n"
             for time, ns, message in [("2024-04-05 23:59:59", T, BEGIN),
                                       ("2024-04-06 00:00:00", T + 20 * MS, END)]]
    assert analyse("".join(lines))[0]["requests"] == TWENTY


@pytest.mark.parametrize("zone", ["UTC0", "EST5EDT,M3.2.0,M11.1.0"])
@pytest.mark.parametrize("first, second", [
    ("23:59:59.990000000", "00:00:00.010000000"),
    ("2024-04-05 23:59:59.990000000", "2024-04-06 00:00:00.010000000"),
    ("1712361599.990000000", "1712361600.010000000"),
    ("2024-03-10 01:59:59.990000000", "2024-03-10 03:00:00.010000000"),
    ("01:59:59.990000000", "01:00:00.010000000"),
])
def test_babeltrace_text_over_midnight_and_clock_changes(first, second, zone):
    text = babeltrace_line(first, BEGIN) + babeltrace_line(second, END)
    assert analyse(text, env=in_zone(zone))[0]["requests"] == TWENTY


def test_babeltrace_escapes_and_both_forms_on_one_clock():
    structured = json.dumps({"schema_version": 1, "event": "dispatch_request", "timestamp_ns": T,
                             "fields": {"request_id": "a"}})
    found, _ = analyse(
        babeltrace_line("08:59:59.990000000", "IBTRACE1 " + structured.replace('"', r'\"'))
        + babeltrace_line("08:59:59.993000000", "[obs_frame] request_id=a")
        + babeltrace_line("08:59:59.994000000", r'[obs_receive] key=\"left cam\" transport_ms=1.5')
        + babeltrace_line("08:59:59.995000000", "[obs_frame] request_id="))
    assert found["requests"] == [{"request_id": "a", "obs_frame_ms": 3.0}]
    assert found["observations"] == {"left cam": {"transport_ms": [1.5], "age_ms": []}}


@pytest.mark.parametrize("line", [
    ros_line(T, "handler for ib_trace.policy attached [ok] request_id=z", "tracing"),
    ros_line(T, "ib_trace.policy: [obs_frame] request_id=z", "tracing"),
    ros_line(T, "attached [ok] request_id=z"),
    ros_line(T, "[obs_frame] request_id=z", "lib_trace.policy"),
    "2024-04-05 23:59:59,990 tracing INFO handler for ib_trace.policy [ok] request_id=z\n",
    "2024-04-05 23:59:59,990 ib_trace.policy INFO attached [ok] request_id=z\n",
    "INFO:ib_trace.policy:note: [ok] request_id=z _ts_ns=5\n",
    "INFO:other:[obs_frame] request_id=z _ts_ns=5\n",
    babeltrace_line("10:00:00.000000000", "[ok] request_id=z ib_trace.policy", "tracing"),
    ros_line(T, 'IBTRACE1 {"schema_version": 1, "event": "cut'),
    structured_line(T, "obs_frame", request_id="z").replace('version": 1', 'version": 2'),
    "INFO:ib_trace.policy:[obs_frame] request_id=z _ts_ns=1.7e18\n",
    "serial \udcff\udcfe\0\n",
])
def test_other_lines_are_skipped_and_counted(line):
    found, errors = analyse(CLEAN + line)
    assert found["requests"] == TWENTY and "Skipped 1 line" in errors


def test_structured_messages_of_any_logger_and_from_babeltrace_1():
    first, second = (structured_line(ns, name, request_id="a").split("]: ")[1].strip()
                     for ns, name in [(T, "inference_begin"), (T + 20 * MS, "inference_end")])
    stamp = "10:00:00.000000000"
    for line in [f"INFO:server:{first}\n", babeltrace_line(stamp, first),
                 babeltrace_line(stamp, first.replace('"', r'\"'), "server")]:
        assert analyse(line + ros_line(T, second))[0]["requests"] == TWENTY
    write_ctf(Path("ctf"), [(T, "server", first), (T, "server", second)])
    assert readscope_json("ib-trace", "ctf")["requests"] == TWENTY


def test_bad_values_and_reversed_stages_are_dropped_with_warnings():
    found, errors = analyse(ros_line(T + MS, BEGIN) + ros_line(T, END)
                            + ros_line(T, "[dispatch_decode] request_id=b decode_ms=nan")
                            + ros_line(T, "[obs_sample] key=k ready=1 age_ms=-1"))
    assert found["requests"] == [{"request_id": "a"}, {"request_id": "b"}]
    assert found["observations"]["k"]["age_ms"] == []
    assert "inference_ms of request a" in errors and "finite (line 3 of standard input)" in errors


def test_the_earliest_event_counts_and_values_hide_no_fields():
    found, _ = analyse(ros_line(T + 90 * MS, END) + CLEAN
                       + ros_line(T, '[x] note="request_id=z" url=?request_id=z old_request_id=z'))
    assert found["requests"] == TWENTY


def test_spans():
    found, _ = analyse(
        span_lines("model_call", T, T + 9 * MS, status="error")
        + span_lines("model_call", T + 10 * MS, T + 40 * MS) * 2
        + "".join(reversed(span_lines("cloud_roundtrip", T, T + 7 * MS).splitlines(True)))
        + span_lines("preprocess", T, T + MS) + span_lines("preprocess", T + MS, T + 3 * MS)
        + span_lines("first_action_execute", T + 50 * MS, T + 52 * MS)
        + structured_line(T, "dispatch_request", request_id="a"))
    assert found["requests"] == [{"request_id": "a", "dispatch_to_infer_ms": 10, "inference_ms": 30,
                                  "network_ms": 7, "total_ms": 52, "execute_publish_ms": 2}]
    assert found["failed"] == []


def test_the_structured_form_wins_and_nothing_counts_twice():
    found, _ = analyse(CLEAN + span_lines("model_call", T + MS, T + 19 * MS)
                       + ros_line(T, "[obs_receive] key=k transport_ms=1")
                       + structured_line(T + 9000, "obs_receive", key="k", transport_ms=1.25)
                       + ros_line(T + 60_000 * MS, "[obs_receive] key=k transport_ms=3"))
    assert found["requests"] == [{"request_id": "a", "inference_ms": 18}]
    assert found["observations"]["k"]["transport_ms"] == [1.25, 3]


def test_slowest_failed_and_unfinished_in_every_format():
    Path("log").write_text(CLEAN + "".join(
        ros_line(T, f"[dispatch_request] request_id={name}")
        + ros_line(T + ms * MS, f"[action_execute] request_id={name}")
        for name, ms in [("quick", 5), ("=slow|", 90)])
        + ros_line(T, "[dispatch_result] request_id=bad success=False"))
    found = readscope_json("ib-trace", "log", "--top", 1)
    assert found["slowest"] == [{"request_id": "=slow|", "total_ms": 90}]
    assert [row["request_id"] for row in found["failed"] + found["unfinished"]] == ["bad", "a"]
    rows = csv.DictReader(io.StringIO(readscope("ib-trace", "log", "--format", "csv").stdout))
    assert {row["request_id"]: row["outcome"] for row in rows} == {
        "a": "unfinished", "quick": "completed", "'=slow|": "completed", "bad": "failed"}
    assert r"slow\|" in readscope("ib-trace", "log", "--format", "markdown").stdout
    assert "1 of 4 requests failed" in readscope("ib-trace", "log").stdout


def test_several_files_in_any_encoding_are_one_run():
    Path("a.gz").write_bytes(gzip.compress(ros_line(T + 20 * MS, END).encode()))
    Path("b").write_bytes(ros_line(T, BEGIN).replace("\n", "\r\n").encode("utf-16"))
    assert readscope_json("ib-trace", "a.gz", "b")["requests"] == TWENTY


def test_exit_statuses():
    assert "No ib_trace events" in readscope("ib-trace", "-", input="hello\n", status=1).stderr
    assert "absent: No such file" in readscope("ib-trace", "--trace-dir", "absent", status=2).stderr
    assert "no metadata" in readscope("ib-trace", ".", status=2).stderr
    assert "--log-file" in readscope("ib-trace", status=2).stderr


@pytest.mark.parametrize("zone", ["UTC0", "JST-9"])
def test_ctf_traces_are_merged(zone):
    write_ctf(Path("ctf/one"), [(T, "ib_trace.policy", BEGIN), (T, "other", "[x] request_id=z")])
    write_ctf(Path("ctf/two"), [(T + 20 * MS, "ib_trace.policy", END)])
    assert readscope_json("ib-trace", "ctf", env=in_zone(zone))["requests"] == TWENTY


def test_ctf_that_lost_events_or_is_damaged():
    events = [(T + i, "ib_trace.policy", BEGIN) for i in range(2 * EVENTS_PER_PACKET + 1)]
    write_ctf(Path("ctf"), events, discarded_per_packet=17)
    assert "discarded 17 events" in readscope("ib-trace", "ctf").stderr
    assert "trace's folder" in readscope("ib-trace", "ctf/channel_0", status=2).stderr
    shutil.copytree("ctf", "cut")
    os.truncate("cut/channel_1", 1000)
    assert "cut short" in readscope("ib-trace", "cut", status=2).stderr
    os.truncate("ctf/metadata", 300)
    assert "damaged" in readscope("ib-trace", "ctf", status=2).stderr
