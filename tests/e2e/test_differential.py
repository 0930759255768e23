"""Random instructions must do the same untraced, stepped and translated, and load the same.

READSCOPE_SEEDS=100 tries more programs than the usual few.
"""
import os
from collections import defaultdict
from pathlib import Path

import pytest

from differential.generator import generate
from support import READSCOPE, events, make_data, merged, report, run

SOURCES = Path(__file__).parent / "differential"
SEQUENCES = 60
SETTINGS = ["plain", "signals", "buffers", "writable"]


def loads_by_phase(trace, data):
    phases = defaultdict(list)
    for event in events(trace, data):
        if event["kind"] == "load":
            phases[event["phase"]].append(event)
    return {phase: (sum(load["count"] for load in loads), sum(load["bytes"] for load in loads),
                    merged((load["offset"], load["length"]) for load in loads))
            for phase, loads in phases.items()}


@pytest.mark.parametrize("seed", range(int(os.environ.get("READSCOPE_SEEDS", len(SETTINGS)))))
def test_random_instructions(seed, tmp_path):
    source, program, data = tmp_path / "sequences.s", tmp_path / "harness", make_data(tmp_path)
    source.write_text(generate(seed, SEQUENCES))
    run("cc", "-O1", "-no-pie", "-D_GNU_SOURCE", "-o", program, SOURCES / "harness.c",
        SOURCES / "registers.S", source)
    setting = SETTINGS[seed % len(SETTINGS)]
    command = [program, data, setting]
    untraced = run(*command).stdout.splitlines()
    assert len(untraced) == SEQUENCES

    loads = {}
    for mode in "step", "fast":
        trace = tmp_path / f"{mode}.trace"
        buffers = ["--buffers", "4k"] if setting == "buffers" else []
        traced = run(READSCOPE, "record", "-o", trace, "--engine", "preload", "--loads", mode,
                     *buffers, "--", *command)
        assert traced.stdout.splitlines() == untraced, mode
        assert report(trace)["complete"], report(trace)["warnings"]
        loads[mode] = loads_by_phase(trace, data)
    assert len(loads["step"]) == SEQUENCES
    assert loads["fast"] == loads["step"]
