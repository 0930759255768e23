"""Sets a recorded session up, and ends it: the baseline's update, and the summary."""
from __future__ import annotations

import re
import shlex
import shutil
from pathlib import Path
from typing import Any, Generator

import pytest

from ..command import Error, Result
from .gate import Gate
from .judging import check, printable
from .marking import Marking
from .settings import Settings, trace_of_this_process

_MOST_WARNINGS = 10
_REMEDIES = {
    "connections": "If those connections need not be counted, add --readscope-no-http.",
    "ran untraced": "To follow static, Go and musl programs, add --readscope-record=--engine=auto.",
}


class Ending:
    """Under xdist, only the controller has one."""

    def __init__(self, trace: str, settings: Settings, gate: Gate) -> None:
        self.trace, self.settings, self.gate = trace, settings, gate
        self.any_judged = False
        self.unfinished: set[str] = set()  # phases of tests that failed or were skipped
        self.lines: list[str] = []
        self.fault: str | None = None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.any_judged |= hasattr(report, "readscope_judged")
        if not report.passed:
            self.unfinished.update(getattr(report, "readscope_phases", ()))

    def _conclude(self, updates: bool) -> Result:
        last = self.gate.last_result
        if not updates and last is not None and last["complete"]:
            return last
        options = [f"--baseline={self.settings.baseline}", "--update"] if updates else []
        options += ["--ignore-phase=" + re.sub(r"([*?[\\])", r"\\\1", phase)
                    for phase in self.unfinished]
        result = check(self.trace, self.settings, options)
        if result["updated"]:
            kept = ", but for the tests that did not pass" if self.unfinished else ""
            self.lines.append(f"Wrote {self.settings.baseline}{kept}. Commit it.")
        return result

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        yield
        for claims in Path(self.trace).glob("*.fixtures"):
            shutil.rmtree(claims, ignore_errors=True)
        ran = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if not ran or not (self.any_judged or self.settings.updates):
            return
        try:
            result = self._conclude(self.settings.updates)
            self.lines += map(printable, result["warnings"][:_MOST_WARNINGS])
            if not result["complete"]:
                self.fault = "the trace is incomplete, so tests may have read more than was seen"
            self.lines += [remedy for cause, remedy in _REMEDIES.items()
                           if any(cause in warning for warning in result["warnings"])]
        except Error as error:
            self.fault = str(error)
        if self.fault:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("readscope")
        for line in self.lines:
            terminalreporter.line(line)
        if self.fault:
            terminalreporter.line(f"FAILED: {self.fault}", red=True)
        terminalreporter.line(f"What each test read: readscope report {shlex.quote(self.trace)}")


def start(config: pytest.Config) -> None:
    trace = trace_of_this_process()
    if not trace:
        raise pytest.UsageError("--readscope came too late to record; give it on the command line "
                                "or in addopts, and load the plugin with -p, not from conftest.py")
    if getattr(config.option, "dist", None) == "each":
        raise pytest.UsageError("--readscope cannot tell apart the copies of --dist each")
    settings = Settings(config, config.option)
    marking = Marking(config, trace)
    gate = Gate(config, trace, settings, marking)
    config.pluginmanager.register(marking)
    config.pluginmanager.register(gate)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Ending(trace, settings, gate))
