"""Decides when tests are judged.

A check takes far longer than a small test. So in a large suite, quick tests are judged in batches,
and their reports are held back until then.
"""
from __future__ import annotations

import time
from typing import Any, Generator

import pytest
from _pytest.runner import runtestprotocol

from ..command import Error, Result
from .judging import Case, budgets_of, fail, judge
from .marking import Marking
from .settings import Settings

_SMALL_SUITE = 50
_LARGEST_BATCH = 2000  # their budgets must fit on a command line
_WORK_FOR_EACH_CHECK = 25  # times as long as the check itself


class Gate:
    def __init__(self, config: pytest.Config, trace: str, settings: Settings,
                 marking: Marking) -> None:
        self.config, self.trace, self.settings, self.marking = config, trace, settings, marking
        self.gates_all = bool(settings.baseline) and not settings.updates
        self.may_hold = False
        self.pending: list[Case] = []
        self.held: list[tuple[pytest.Item, int, list[pytest.TestReport]]] = []
        self.next_check = 0.0
        self.worker: Any = None
        self.last_result: Result | None = None  # unless a test has run since

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, None, None]:
        options = self.config.option
        runners = {hook.plugin_name for hook in
                   self.config.hook.pytest_runtest_protocol.get_hookimpls()
                   if not hook.hookwrapper and not getattr(hook, "wrapper", False)
                   and hook.plugin is not self}
        self.may_hold = (session.testscollected > _SMALL_SUITE and runners == {"runner"}
                         and not (options.usepdb or getattr(options, "stepwise", False)))
        self.worker = next((plugin for plugin in self.config.pluginmanager.get_plugins()
                            if type(plugin).__name__ == "WorkerInteractor"), None)
        self.next_check = time.monotonic() + 1
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item,
                                  call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        phases = self.marking.gated.get(item.nodeid, [])
        if self.settings.updates:
            report.readscope_phases = phases
        if self.marking.called is not item:  # as for a subtest
            return
        self.marking.called = self.last_result = None
        try:
            budgets = [] if call.excinfo else budgets_of(item)
        except Error as error:
            return fail(report, str(error))
        if budgets or (self.gates_all and not call.excinfo):
            report.readscope_judged = True
            self.pending.append(Case(item, report, phases, budgets))
        if (not self.may_hold or report.failed or time.monotonic() >= self.next_check
                or len(self.held) >= _LARGEST_BATCH):
            self._judge()

    def _judge(self) -> None:
        if self.pending:
            start = time.monotonic()
            self.last_result = judge(self.pending, self.trace, self.settings)
            self.pending = []
            self.next_check = start + (time.monotonic() - start) * _WORK_FOR_EACH_CHECK

    def _release(self) -> None:
        held, self.held = self.held, []
        for item, index, reports in held:
            if item.session.shouldfail:  # as by -x
                break
            if self.worker:
                self.worker.item_index = index  # xdist takes each report to be the running test's
            hook = item.ihook
            hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
            for report in reports:
                hook.pytest_runtest_logreport(report=report)
            hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    def pytest_runtest_protocol(self, item: pytest.Item,
                                nextitem: pytest.Item | None) -> bool | None:
        if not self.may_hold or not (self.held or self.gates_all
                                     or item.get_closest_marker("limit_reads")):
            return None
        index = self.worker.item_index if self.worker else 0
        self.held.append((item, index, runtestprotocol(item, log=False, nextitem=nextitem)))
        if not nextitem or time.monotonic() >= self.next_check:
            self._judge()
        if not self.pending:
            self._release()
        if self.worker:
            self.worker.item_index = index
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._judge()
        self._release()
