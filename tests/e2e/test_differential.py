"""Random instructions must do the same untraced, stepped and translated, and load the same.

READSCOPE_SEEDS=100 tries more programs than the usual few.
"""
import os
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest

from differential.arena import SEQUENCES
from support import PROCESSOR, READSCOPE, ROOT, events, make_data, merged, report, run

SOURCES = Path(__file__).parent / "differential"
SETTINGS = ["plain", "signals", "buffers", "writable"]
KINDS = ["x86_64", "x86_64_loops"] if PROCESSOR == "x86_64" else [PROCESSOR]


def loads_by_phase(trace, data):
    phases = defaultdict(list)
    for event in events(trace, data):
        if event["kind"] == "load":
            phases[event["phase"]].append(event)
    return {phase: (sum(load["count"] for load in loads), sum(load["bytes"] for load in loads),
                    merged((load["offset"], load["length"]) for load in loads))
            for phase, loads in phases.items()}


@pytest.mark.parametrize("seed", range(int(os.environ.get("READSCOPE_SEEDS", len(SETTINGS)))))
@pytest.mark.parametrize("kind", KINDS)
def test_random_instructions(kind, seed, tmp_path):
    source, program, data = tmp_path / "sequences.s", tmp_path / "harness", make_data(tmp_path)
    source.write_text(import_module(f"differential.{kind}").generate(seed))
    run("cc", "-O1", "-no-pie", "-D_GNU_SOURCE", "-o", program, SOURCES / "harness.c",
        SOURCES / f"registers_{PROCESSOR}.S", source)
    setting = SETTINGS[seed % len(SETTINGS)]
    command = [program, data, setting]
    untraced = run(*command).stdout.splitlines()
    assert len(untraced) == SEQUENCES

    loads = {}
    ways = {"step": ("preload", "step"), "fast": ("preload", "fast")}
    if setting == "plain" and not kind.endswith("loops"):
        ways["ptrace-step"] = ("ptrace", "step")
    if setting != "buffers" and (ROOT / "arch" / PROCESSOR / "runtime").exists():
        ways["ptrace-fast"] = ("ptrace", "fast")
    for way, (engine, mode) in ways.items():
        trace = tmp_path / f"{way}.trace"
        buffers = ["--buffers", "4k"] if setting == "buffers" else []
        traced = run(READSCOPE, "record", "-o", trace, "--engine", engine, "--loads", mode,
                     *buffers, "--", *command, timeout=600)
        assert traced.stdout.splitlines() == untraced, way
        summary = report(trace)
        assert summary["complete"] and not summary["approximate"], summary["warnings"]
        loads[way] = loads_by_phase(trace, data)
        assert loads[way] == loads["step"], way
    assert len(loads["step"]) == SEQUENCES
