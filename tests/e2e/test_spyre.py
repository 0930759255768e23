import csv
import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from streams_support import (AVGMEM, DEVICE, HOST, PEAKMEM, PWR, RDMEM, RUNTIME, TEMPR, spyre_file,
                             spyre_types)
from support import READSCOPE, readscope, readscope_json

SECTIONS = [(DEVICE, {PWR: [267, 1], TEMPR: [455, 506], RDMEM: [2**64 - 1, 2], 0x99: [5]}),
            (0x77, {PWR: [1]}), (DEVICE, {PWR: [2]}), (RUNTIME, {AVGMEM: [1, 2, 2], PEAKMEM: []})]
METRICS = {"pwr": 26.7, "tempr": 50.6, "rdmem": (2**64 + 1) * 1024, "avgmem": (5 << 20) // 3}
GOOD = spyre_file(*SECTIONS)


def metrics(content, *flags):
    Path("metrics").write_bytes(content)
    return readscope_json("spyre", "metrics", *flags)["files"][0]["metrics"]


def watch(*arguments):
    return subprocess.Popen([READSCOPE, "spyre", "--watch", "1ms", *map(str, arguments)],
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_samples_give_the_librarys_answers(shared):
    for name, expected in json.loads((shared / "data/spyre/expected.json").read_text()).items():
        assert metrics((shared / "data/spyre" / name).read_bytes()) == expected


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("padding", [0, 24])
def test_values_in_either_byte_order(order, padding):
    assert metrics(spyre_file(*SECTIONS, order=order, padding=padding)) == METRICS
    assert metrics(spyre_file(order=order)) == {}


def test_filters():
    assert list(metrics(GOOD, "--filter", "0x11,18", "--filter", "runtime")) == [
        "tempr", "rdmem", "avgmem"]
    assert "'pwr'" in readscope("spyre", "metrics", "--filter", "pwrr", status=2).stderr
    readscope("spyre", "metrics", "--filter", "rxpci", status=1)


def test_sections_and_a_header_that_contradicts_the_table():
    content = bytearray(GOOD)
    content[32 + 8 * len(SECTIONS)] = 0x21
    Path("metrics").write_bytes(content)
    done = readscope("spyre", "metrics", "--sections", "--format", "json")
    assert [(s["name"], s["state"]) for s in json.loads(done.stdout)["files"][0]["sections"]] == [
        ("perf_counter", "mismatched"), (None, "unknown"), ("perf_counter", "read"),
        ("runtime", "read")]
    assert "warning" in done.stderr and "perf_counter" in done.stderr


def test_the_host_is_measured_only_on_request_and_where_the_file_is_silent():
    measured = metrics(GOOD, "--host")
    assert 0 <= measured["hostmem"] <= 100 and 0 <= measured["hostcpu"] <= 100 * os.cpu_count()
    assert metrics(spyre_file((HOST, {1: [7, 8]})), "--host") == {"hostcpu": 7}


def test_newer_types():
    Path("types").write_text(spyre_types(("cache", 0xa0, "GiB", "last"),
                                         ("busy", 0xa1, "float", "avg"),
                                         ("odd", 0xa2, "fdec9", "sum")))
    content = spyre_file((0x77, {0xa0: [1, 2], 0xa1: [1, 2], 0xa2: [1]}))
    assert metrics(content, "--types", "types") == {"cache": 2 << 30, "busy": 1.5}
    done = readscope("spyre", "metrics", "--types", "types", "--format", "prometheus")
    assert 'spyre_cache_bytes{spyre="metrics"} 2147483648' in done.stdout and "odd" in done.stderr
    Path("types").write_text(spyre_types(("cache", 0xa0, "GiB", "median")))
    assert "median" in readscope("spyre", "metrics", "--types", "types", status=2).stderr


@pytest.mark.parametrize("content, cause", [
    (GOOD[:100], "cut short: it has 100 of its"),
    (spyre_file(*SECTIONS, order=">")[:100], f"100 of its {len(GOOD)} bytes"),
    (spyre_file(version=(1, 1, 0, 0)), "version 1.1.0.0"),
    (bytes(4) + GOOD[4:], "not public. IBM's"),
    (b"!" + GOOD[1:], "updating"),
    (b"!\0\0\0" + GOOD[4:], "updating"),
    (b"!", "updating"),
    (b"pwr,tempr\n" * 8, "not a Spyre metric file"),
    (GOOD[:100] + b"\xff" * 4 + GOOD[104:], "do not fit"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_files_are_named(content, cause):
    Path("bad").write_bytes(content)
    done = readscope("spyre", "bad", status=2)
    assert "bad: " in done.stderr and cause in done.stderr and not done.stdout


@pytest.mark.parametrize("template", ["m.%BUSID", "%BUSID/m"])
@pytest.mark.parametrize("settings, expected", [
    ({"PCIDEVICE_IBM_COM_AIU_PF": "c,a", "AIU_WORLD_SIZE": "1", "AIU_WORLD_RANK_0": "b"}, "ca"),
    ({"AIU_WORLD_SIZE": "1", "AIU_WORLD_RANK_0": "b", "AIU_WORLD_RANK_1": "c"}, "b"),
    ({}, "abc"),
])
def test_bus_ids(template, settings, expected):
    for bus in "abc":
        Path(bus).mkdir()
        Path(template.replace("%BUSID", bus)).write_bytes(GOOD)
    files = readscope_json("spyre", env={"SPYRE_METRIC_PATH": template, **settings})["files"]
    assert "".join(file["device"] for file in files) == expected
    assert "no file matches" in readscope("spyre", "x%BUSID", env={}, status=2).stderr


def test_prometheus():
    for name in "metrics.0000:1a:00.0", 'a"b':
        Path(name).write_bytes(GOOD)
    assert readscope("spyre", "metrics.0000:1a:00.0", 'a"b', "--filter", "pwr", "--format",
                     "prometheus").stdout.splitlines()[1:] == [
        "# TYPE spyre_power_watts gauge", 'spyre_power_watts{spyre="0000:1a:00.0"} 26.7',
        r'spyre_power_watts{spyre="a\"b"} 26.7']


def test_watching_waits_for_the_file_and_stops_on_a_signal():
    watcher = watch("late", "--format", "csv")
    try:
        assert "waiting" in watcher.stderr.readline()
        Path("late").write_bytes(GOOD)
        rows = csv.DictReader(watcher.stdout)
        assert [next(rows)["pwr"] for _ in range(3)] == ["26.7"] * 3
    finally:
        watcher.send_signal(signal.SIGINT)
        watcher.communicate()
    assert watcher.returncode == 0


def test_watching_gives_up_on_the_old_format():
    Path("old").write_bytes(bytes(4) + GOOD[4:])
    assert "old (PF) format" in readscope("spyre", "old", "--watch", 1, status=2).stderr


def rewrite(stop):
    """Every version's words are equal, so that a torn reading shows."""
    number = 0
    while not stop.is_set():
        number += 1
        content = spyre_file((DEVICE, {PWR: [number] * 600, TEMPR: [number]}), sequence=number)
        if number % 7 == 0:
            Path("next").write_bytes(content)
            os.replace("next", "live")
        with open("live", "r+b", buffering=0) as file:
            if number % 5 == 0:
                file.truncate(40)
            file.write(b"!" + content[1:2000])
            file.write(content[2000:])
            os.pwrite(file.fileno(), b"A", 0)


def test_readings_are_never_torn_by_a_writer_that_rewrites_cuts_and_replaces():
    Path("live").touch()
    stop = threading.Event()
    writer = threading.Thread(target=rewrite, args=[stop])
    writer.start()
    try:
        lines = readscope("spyre", "live", "--watch", "1ms", "--count", 300, "--format",
                          "json").stdout.splitlines()
        results = [*map(json.loads, lines), *(readscope_json("spyre", "live") for _ in range(5))]
    finally:
        stop.set()
        writer.join()
    readings = [result["files"][0]["metrics"] for result in results]
    assert len(readings) == 305 and all(found["pwr"] == found["tempr"] for found in readings)
    assert len({found["pwr"] for found in readings}) > 1
