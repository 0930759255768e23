"""Asks `readscope check` about tests, and fails those that it finds in breach."""
from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Sequence

import pytest

from ..command import Error, Result
from .marking import NOT_GATED, phase_of
from .settings import Settings

# What tempfile and tmp_path call their files and folders differs from run to run.
_FOLDS = ["tmp????????", "tmp????????.*", "tmp????????/", "test*[0-9]/"]
_MOST_LINES = 12


@dataclass
class Case:
    """A test that has passed so far."""
    item: pytest.Item
    report: pytest.TestReport
    phases: Sequence[str]
    budgets: Sequence[str]
    breaches: list[str] = field(default_factory=list)


def budgets_of(item: pytest.Item) -> list[str]:
    """The nearest marker wins for each figure. Raises Error for one that limits nothing."""
    limits: dict[str, Any] = {}
    for marker in item.iter_markers("limit_reads"):
        given = {key: value for key, value in marker.kwargs.items() if value is not None}
        files = given.pop("files", None)
        if marker.args or not given:
            raise Error('limit_reads takes keywords, as in limit_reads(reads=100, bytes="1MB")')
        for key, value in given.items():
            limits.setdefault(f"@{files}.{key}" if files else f".{key}", value)
    return [f"{phase_of(item)}{figure}={value}" for figure, value in limits.items()]


def check(trace: str, settings: Settings, options: Sequence[str]) -> Result:
    return Result(["check", trace, "--running", "--partial", "--max=total.reads=1e30", *options,
                   *settings.check, *(f"--fold={glob}" for glob in _FOLDS),
                   *(f"--ignore-phase={glob}" for glob in NOT_GATED)], (0, 1, 2))


def fail(report: pytest.TestReport, text: str) -> None:
    if hasattr(report, "wasxfail") or str(report.longrepr).startswith("[XPASS(strict)]"):
        report.outcome = "skipped"
        vars(report).setdefault("wasxfail", "")
    else:
        report.outcome = "failed"
    report.longrepr = text


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _find_breaches(cases: Sequence[Case], result: Result) -> set[str]:
    """Returns the tests that grew past the baseline."""
    owners = {phase: case for case in cases for phase in case.phases}
    grown = set()
    for breach, message in sorted(zip(result["breaches"], result["messages"]),
                                  key=lambda pair: bool(pair[0]["cause"] != "budget")):
        case = owners.get(breach["keys"].get("phase"))
        if not case:
            continue
        name = phase_of(case.item)
        message = message.replace(f"phase {name}, ", "").replace(f"budget {name}.", "limit_reads ")
        case.breaches.append(printable(message.replace(f"budget {name}@", "limit_reads ")))
        if breach["cause"] != "budget":
            grown.add(case.item.nodeid)
    return grown


def judge(cases: Sequence[Case], trace: str, settings: Settings) -> Result | None:
    options = [f"--max={budget}" for case in cases for budget in case.budgets]
    if settings.baseline and not settings.updates:
        options.append(f"--baseline={settings.baseline}")
    try:
        result = check(trace, settings, options)
    except Error as error:
        # One test's bad marker is no fault of the others.
        culprits = [case for case in cases
                    if any(f"--max {budget}:" in str(error) for budget in case.budgets)]
        for case in culprits or cases:
            fail(case.report, f"readscope cannot judge this test: {error}")
        rest = [case for case in cases if culprits and case not in culprits]
        return judge(rest, trace, settings) if rest else None
    grown = _find_breaches(cases, result)
    for case in cases:
        lines = case.breaches[:_MOST_LINES]
        if len(case.breaches) > _MOST_LINES:
            lines.append(f"and {len(case.breaches) - _MOST_LINES} more")
        if case.item.nodeid in grown:
            lines.append("If this is intended, or the test is new, run with --readscope-update.")
        if lines:
            fail(case.report, "readscope: " + "\n".join(lines))
    return result
