"""Runs each program of tests/cases, which prints its own expected trace, under each engine."""
import itertools
import re
from collections import Counter

import pytest

from support import (CASES, HAS_RUNTIME, PROCESSOR, READSCOPE, ROOT, events, make_data, merged,
                     report, run)

EXIT_SKIP, EXIT_BROKEN = 77, 99
OVER_READ = 512
WAYS = {
    "fast": ["--engine", "preload", "--loads", "fast"],
    "step": ["--engine", "preload", "--loads", "step"],
    "ptrace": ["--engine", "ptrace"],
    "ptrace-step": ["--engine", "ptrace", "--loads", "step"],
    "ptrace-duration": ["--engine", "ptrace", "--duration", "999"],
    "auto": [],
    "buffers": ["--engine", "preload", "--loads", "fast", "--buffers", "16k"],
    "buffers-step": ["--engine", "preload", "--loads", "step", "--buffers", "16k"],
}


def every_case():
    folder = ROOT / "tests" / "cases"
    sources = sorted([*folder.glob("*.c*"), *(folder / PROCESSOR).glob("*.c*")])
    assert sources
    for source in sources:
        chosen = re.search(r"^/\* Run with: (.*) \*/$", source.read_text(), re.MULTILINE)
        ways = chosen[1].split() if chosen else ["fast", "step", "ptrace"]
        if "step" in ways and "ptrace" in ways and HAS_RUNTIME:
            ways.append("ptrace-step")
        cases = run(CASES / source.stem).stdout.split()
        assert cases and ways, f"{source.name} offers nothing to run"
        for case, way in itertools.product(cases, ways):
            yield pytest.param(source.stem, case, way, id=f"{source.stem}-{case}-{way}")


def run_in(folder, *command):
    folder.mkdir()
    data = make_data(folder)
    done = run(*command, data, cwd=folder, status=None, start_new_session=True)
    return done, data


def covers(outer, inner):
    return merged(inner + outer) == merged(outer)


@pytest.mark.parametrize("program, case, way", list(every_case()))
def test_case(program, case, way, tmp_path):
    untraced, _ = run_in(tmp_path / "untraced", CASES / program, case)
    if untraced.returncode == EXIT_SKIP:
        pytest.skip("this machine lacks what the case needs")
    assert untraced.returncode != EXIT_BROKEN, untraced.stderr

    trace = tmp_path / "out.trace"
    traced, data = run_in(tmp_path / "traced", READSCOPE, "record", "-o", trace, *WAYS[way], "--",
                          CASES / program, case)
    assert traced.returncode == untraced.returncode, traced.stderr
    assert traced.stdout.splitlines() == untraced.stdout.splitlines()

    said = {"read": [], "load": [], "near": [], "loads": []}
    for kind, *numbers in filter(None, map(str.split, untraced.stdout.splitlines())):
        if kind in said:
            said[kind].append(tuple(map(int, numbers)))
    seen = events(trace, data)

    wanted = Counter(said["read"])
    got = Counter((e["offset"], e["length"]) for e in seen if e["kind"] == "read")
    assert (list(wanted - got)[:5], list(got - wanted)[:5]) == ([], []), "missing, extra"

    loads = [e for e in seen if e["kind"] == "load"]
    touched = [(e["offset"], e["length"]) for e in loads]
    allowed = said["load"] + [(o - OVER_READ, n + 2 * OVER_READ) for o, n in said["near"]]
    assert covers(touched, said["load"] + said["near"]), merged(touched)[:5]
    assert covers(allowed, touched), merged(touched)[:5]
    if said["loads"]:
        assert sum(e["count"] for e in loads) == said["loads"][0][0]

    summary = report(trace)
    missing = re.search(r"^missing (\w+)$", untraced.stdout, re.MULTILINE)
    assert summary["complete"] == (not missing), summary["warnings"]
    assert not missing or [missing[1] in text for text in summary["warnings"]] == [True]
