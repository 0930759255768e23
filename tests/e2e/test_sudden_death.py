"""Every read that returned to the program is in the trace, whoever is killed and whenever."""
import os
import random
import select
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from support import PROGRAMS, READSCOPE, report


def reads_returned():
    return struct.unpack("Q", Path("counter").read_bytes())[0]


def wait_until_gone(handle):
    assert select.select([handle], [], [], 30)[0]
    os.close(handle)


def start(data, engine):
    Path("counter").write_bytes(bytes(8))
    recorder = subprocess.Popen([READSCOPE, "record", "-o", "t", "--engine", engine, "--",
                                 PROGRAMS / "read_until_killed", data, "counter"],
                                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with recorder.stdout:
        return recorder, os.pidfd_open(int(recorder.stdout.readline()))


@pytest.mark.parametrize("engine, rounds", [("preload", 240), ("ptrace", 60)])
def test_kills_at_random_moments(data, engine, rounds):
    chance = random.Random(engine)
    for _ in range(rounds):
        recorder, program = start(data, engine)
        recorder_first = chance.random() < 0.5
        if recorder_first:
            time.sleep(chance.uniform(0, 0.003))
            recorder.kill()
        time.sleep(chance.uniform(0, 0.005))
        try:
            signal.pidfd_send_signal(program, signal.SIGKILL)
        except ProcessLookupError:
            assert recorder_first
        recorder.wait()
        wait_until_gone(program)

        summary = report("t")
        assert summary["total"]["reads"] - reads_returned() in (0, 1)
        assert summary["total"]["ranges"] <= 1
        assert summary["complete"] or recorder_first


def test_the_program_runs_on_when_record_is_killed(data):
    recorder, program = start(data, "preload")
    recorder.kill()
    recorder.wait()
    before = reads_returned()
    while reads_returned() < before + 1000:
        assert not select.select([program], [], [], 0.001)[0]
    signal.pidfd_send_signal(program, signal.SIGKILL)
    wait_until_gone(program)
    summary = report("t")
    assert summary["total"]["reads"] >= before + 1000
    assert not summary["complete"] and any("killed" in text for text in summary["warnings"])
