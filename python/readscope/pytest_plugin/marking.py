"""Makes each test a phase, and gives its fixtures phases of their own."""
from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any, Generator

import pytest

OUTSIDE = "main"
NOT_GATED = [OUTSIDE, "* (teardown)", "* (again)"]
_LONGEST_NAME = 1000


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:16]


def _name(node: str, part: str = "") -> str:
    name = node if len(node) <= _LONGEST_NAME else f"{node[:_LONGEST_NAME]}~{_digest(node)}"
    return f"{name} ({part})".lstrip() if part else name


def phase_of(item: pytest.Item, part: str = "") -> str:
    node = item.nodeid
    if getattr(item.config.option, "loadgroup", False) and item.get_closest_marker("xdist_group"):
        node = node.rpartition("@")[0]
    return _name(node, part)


class Marking:
    def __init__(self, config: pytest.Config, trace: str) -> None:
        worker = getattr(config, "workerinput", None)
        self.claims = worker and Path(trace, f"{worker['testrunuid']}.fixtures")
        self.seen: set[str] = set()
        self.current = ""
        self._enter(OUTSIDE)
        self.item: pytest.Item | None = None
        self.setup = ""  # the phase of the item's own fixtures, once it has one
        self.called: pytest.Item | None = None  # the last whose call has ended
        self.gated: dict[str, list[str]] = {}  # by test: the phases that it answers for

    def _enter(self, name: str) -> None:
        if name != self.current:
            self.current = name
            # The slash makes it an outer phase, which markers in the tested code do not end.
            os.access("/dev/null/readscope-tree//" + name, os.F_OK)

    def _is_first(self, name: str, among_workers: bool) -> bool:
        if name in self.seen:
            return False
        self.seen.add(name)
        if self.claims and among_workers:
            try:
                os.makedirs(self.claims / _digest(name))
            except FileExistsError:
                return False
        return True

    def _take(self, item: pytest.Item, name: str, among_workers: bool = False) -> str:
        """How often a thing is set up depends on the order and the workers, so only once counts."""
        if not self._is_first(name, among_workers):
            return _name(name, "again")
        self.gated.setdefault(item.nodeid, []).append(name)
        return name

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.item, self.setup = item, ""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, None, None]:
        before = self.current
        if self.item and fixturedef.scope == "function":
            self.setup = self.setup or self._take(self.item, phase_of(self.item, "setup"))
            self._enter(self.setup)
        elif self.item:
            index = f"[{request.param_index}]" if hasattr(request, "param") else ""
            name = _name(request.node.nodeid or fixturedef.baseid,
                         f"fixture {fixturedef.argname}{index}")
            self._enter(self._take(self.item, name, among_workers=True))
        yield
        self._enter(before)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        self._enter(self._take(item, phase_of(item)))
        yield
        self.called = item
        self._enter(OUTSIDE)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        if getattr(item, "fixturenames", None):
            self._enter(phase_of(item, "teardown"))
        yield
        self._enter(OUTSIDE)
