"""IBTRACE1 as IB-Robot's own analyzer takes it, merged files, custom stages and slow requests."""
import json
from pathlib import Path

import pytest

from streams_support import MS, ros_line, span_lines, structured_line
from support import readscope, readscope_json

T = 1_780_000_000_000 * MS


def analyse(text):
    return readscope_json("ib-trace", "-", input=text)


def figures(text):
    request, = analyse(text)["requests"]
    return {key: value for key, value in request.items() if key != "request_id"}


def warned(found, words):
    return any(words in warning for warning in found["warnings"])


def test_the_shared_cases(shared):
    folder = shared / "data/ib-trace/structured-cases"
    for name, right in json.loads((folder / "expected.json").read_text()).items():
        request, = readscope_json("ib-trace", folder / name)["requests"]
        assert {key: request.get(key) for key in right} == right, name


@pytest.mark.parametrize("fields, built_in, custom", [
    ({}, True, False),
    ({"origin": "built-in", "component_id": "cloud_inference"}, True, False),
    ({"origin": "built-in", "component_id": "policy.inference", "status": None}, True, False),
    ({"origin": "built-in", "component_id": "camera"}, False, False),
    ({"origin": "user", "component_id": "policy.inference"}, False, True),
    ({"component_id": "camera"}, False, True),
])
def test_only_built_in_spans_of_the_right_component_feed_a_stage(fields, built_in, custom):
    found = analyse(span_lines("model_call", T, T + 9 * MS, **fields))
    assert (found["requests"][0].get("inference_ms") == 9) == built_in
    assert list(found["custom_stages"]) == ["model_call"] * custom


@pytest.mark.parametrize("other", [{"origin": "user"}, {"component_id": "camera"},
                                   {"status": "error"}, {"success": False}])
def test_events_likewise(other):
    text = (structured_line(T, "dispatch_request", request_id="a", **other)
            + structured_line(T, "_tracepoint_definition", request_id="b", key="k")
            + structured_line(T + MS, "dispatch_request", trace_id="a", request_id="other")
            + structured_line(T + 4 * MS, "obs_frame", inference_id="a",
                              component_id="policy.observation"))
    assert figures(text) == {"obs_frame_ms": 3}


@pytest.mark.parametrize("name, key", [("preprocess", "preprocess_ms"),
                                       ("cloud_roundtrip", "network_ms"),
                                       ("dispatch_decode", "dispatch_decode_ms")])
@pytest.mark.parametrize("end_ns", [T + 2500 * MS, T - 2500 * MS])
def test_a_spans_own_length_wins_over_its_stamps(name, key, end_ns):
    text = span_lines(name, T, end_ns, duration_ns=10 * MS)
    assert figures(text) == {key: 10} and warned(analyse(text), "clock was stepped")
    assert figures(span_lines(name, T, T + MS, duration_ns=-1)) == {}


def across(edge, cloud):
    return (structured_line(T, "dispatch_request", request_id="a", provenance=edge)
            + span_lines("model_call", T + 4000 * MS, T + 4010 * MS, provenance=cloud)
            + span_lines("first_action_execute", T + 29 * MS, T + 30 * MS, provenance=edge))


@pytest.mark.parametrize("edge, cloud, withheld", [
    ({"machine_id": "1", "host": "h"}, {"machine_id": "2", "host": "h"}, True),
    ({"host": "edge"}, {"host": "cloud"}, True),
    ({"machine_id": "1", "boot_id": "a"}, {"machine_id": "1", "boot_id": "b"}, True),
    ({"machine_id": "1", "host": "pod-a"}, {"machine_id": "1", "host": "pod-b"}, False),
    ({"machine_id": "1"}, None, False),
])
def test_figures_across_two_machines_are_withheld(edge, cloud, withheld):
    sound = {"inference_ms": 10, "total_ms": 30, "execute_publish_ms": 1}
    assert figures(across(edge, cloud)) == {**sound, **({} if withheld else
                                                        {"dispatch_to_infer_ms": 4000})}
    assert warned(analyse(across(edge, cloud)), "two machines") == withheld


def merged(**cloud_mapping):
    def record(ns, name, host, mapping, **fields):
        mapping = {"status": "calibrated", "reference_id": ["s", 0, "gm"], "uncertainty_ns": 900,
                   "calibration_sha256": host, "segment_id": 0, "original_timestamp_ns": 5,
                   "original_fields": {"request_id": "wrong"}, **mapping}
        return {"kind": "event" if mapping["status"] == "calibrated" else "uncalibrated_event",
                "event": {"timestamp_ns": ns, "name": name, "clock": "ptp_reference",
                          "fields": {"request_id": "a", **fields}, "time_mapping": mapping,
                          "origin": {"host": host, "machine_id": host}}}
    events = [record(T, "dispatch_request", "edge", {}),
              *(record(T + ms * MS, name, "cloud", cloud_mapping, span_id="n:1",
                       span_name="model_call")
                for ms, name in [(4, "span_begin"), (14, "span_end")])]
    count = sum(event["kind"] == "event" for event in events)
    return "".join(json.dumps(each, sort_keys=True) + "\n" for each in [
        {"kind": "ibrobot-merged-trace", "schema_version": 1, "definitions": [], "metadata": {}},
        *events, {"kind": "end", "event_count": count, "uncalibrated_event_count": 3 - count}])


def test_a_merged_file_gives_figures_across_machines():
    assert figures(merged()) == {"dispatch_to_infer_ms": 4, "inference_ms": 10}


@pytest.mark.parametrize("mapping, cause", [
    ({"status": "uncalibrated", "uncertainty_ns": None}, "two machines"),
    ({"reference_id": ["s", 1, "gm"]}, "two machines"),
    ({"calibration_sha256": "edge", "segment_id": 1}, "breaks off"),
    ({"uncertainty_ns": 99_101}, "100 µs"),
])
def test_unless_the_calibration_does_not_hold(mapping, cause):
    assert "dispatch_to_infer_ms" not in figures(merged(**mapping))
    assert warned(analyse(merged(**mapping)), cause)


@pytest.mark.parametrize("text, cause", [
    ("".join(merged().splitlines(True)[:-1]), "cut short"),
    (merged()[:-9], "cut short"),
    (merged().replace('"event_count": 3', '"event_count": 4'), "3 events"),
    (merged().replace('version": 1', 'version": 2'), "schema_version 1"),
    (merged() * 2, "more follows"),
], ids=range(5))
def test_a_damaged_merged_file_is_refused(text, cause):
    Path("run.ibtrace").write_text(text)
    errors = readscope("ib-trace", "run.ibtrace", status=2).stderr
    assert "run.ibtrace:" in errors and cause in errors


def pair(name, start_ms, end_ms, request="a"):
    return (ros_line(T + start_ms * MS, f"[{name}_begin] request_id={request}")
            + ros_line(T + end_ms * MS, f"[{name}_end] request_id={request}"))


def test_pairs_and_user_spans_are_stages():
    found = analyse(
        pair("tokenize", 0, 3) * 2 + pair("tokenize", 1, 6, "b") + pair("warm_up", 0, 7, "")
        + pair("layer", 10, 30) + pair("layer", 12, 13) + pair("layer", 40, 42)
        + pair("decode", 50, 60) + span_lines("decode", T + 50 * MS, T + 59 * MS, origin="user")
        + span_lines("send", T, T + MS, "c", "error", origin="user")
        + pair("tokenize", 0, 1, "d") + ros_line(T, "[layer_begin] request_id=d")
        + ros_line(T, "[episode_end] request_id=a"))
    assert {name: [(sample["request_id"], sample["ms"]) for sample in stage["samples"]]
            for name, stage in found["custom_stages"].items()} == {
        "tokenize": [("a", 3), ("b", 5), ("d", 1)], "warm_up": [(None, 7)], "decode": [("a", 9)],
        "layer": [("a", 20), ("a", 1), ("a", 2)], "send": []}
    layer = found["custom_stages"]["layer"]
    assert (layer["count"], layer["p50_ms"], layer["max_ms"]) == (3, 2, 20)
    assert found["custom_stages"]["send"]["failed"] == 1
    assert found["requests"] == [{"request_id": name} for name in "abcd"] and found["stages"] == []
    assert [row["request_id"] for row in found["failed"] + found["unfinished"]] == ["c", "d"]
    assert warned(found, "1 event left out, for a _begin or _end that has no partner (layer of")


def test_custom_stages_in_every_format_and_in_a_gate():
    Path("log").write_text(pair("tokenize", 0, 3) + pair("total", 0, 5))
    for flags in [], ["--format", "markdown"], ["--format", "csv", "--table", "custom"]:
        assert "tokenize" in readscope("ib-trace", "log", *flags).stdout
    Path("saved").write_text(json.dumps(readscope_json("ib-trace", "log")))
    readscope("check", "saved", "--max", "tokenize.p95_ms=3", "--max", "custom:total.max_ms=5")
    readscope("check", "saved", "--max", "tokenize.p95_ms=2", status=1)


def test_names_past_the_limit_are_left_out():
    found = analyse("".join(pair(f"s{number}", 0, 1) for number in range(1001)))
    assert len(found["custom_stages"]) == 1000 and warned(found, "limit of 1000")


@pytest.mark.parametrize("count, words", [(19, "p95 and p99"), (20, "percentile p99"),
                                          (99, "inference_ms has 99"), (100, None)])
def test_percentiles_of_too_few_requests(count, words):
    done = readscope("ib-trace", "-",
                     input="".join(pair("inference", 0, 1, n) for n in range(count)))
    assert words in done.stderr if words else "warning" not in done.stderr


def request(name, before=0, inference=30, reload=0, after=0):
    """The network holds the inference, which holds any reload."""
    end = 20 + before + inference + reload
    return (ros_line(T, f"[dispatch_request] request_id={name}")
            + pair("preprocess", 1, 10 + before, name)
            + ros_line(T + (15 + before) * MS, f"[edge_publish] request_id={name}")
            + pair("inference", 20 + before, end, name)
            + (pair("reload", 21, 21 + reload, name) if reload else "")
            + ros_line(T + (end + 5) * MS, f"[edge_receive] request_id={name}")
            + ros_line(T + (end + 10 + after) * MS, f"[action_execute] request_id={name}"))


def test_the_innermost_stage_that_grew_explains_a_slow_request():
    found = analyse("".join(map(request, range(76))) + request("w", before=60, inference=70)
                    + request("x", inference=120) + request("y", reload=80)
                    + request("z", inference=31, after=69))
    assert [list(row.values()) for row in found["slow_requests"]] == [
        ["w", 160, 60, "preprocess_ms", 69, 9], ["x", 150, 60, "inference_ms", 120, 30],
        ["y", 140, 60, "reload", 80, 0], ["z", 130, 60, "total_ms", 130, 60]]
