"""`pytest --readscope`. Every run of pytest imports this file, so the work is in the others."""
from __future__ import annotations

from typing import Any, Generator

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("readscope", "what each test reads")
    group.addoption("--readscope", action="store_true",
                    help="Record what each test reads, and enforce limit_reads")
    group.addoption("--readscope-update", action="store_true",
                    help="Write the figures of the tests that pass to the baseline")
    group.addoption("--readscope-no-http", action="store_true",
                    help="Do not count HTTP requests, for tests that speak other protocols too")
    for name, value, text in [
        ("baseline", "FILE", "Fail each test that reads more than this baseline says"),
        ("output", "TRACE", "Where the trace goes (default: in pytest's cache)"),
        ("record", "OPTIONS", "More options for `readscope record`, such as '--loads page'"),
        ("check", "OPTIONS", "More options for `readscope check`, such as '--tolerance 5'"),
    ]:
        group.addoption(f"--readscope-{name}", metavar=value, help=text)
        parser.addini(f"readscope_{name}", f"The default of --readscope-{name}")


def _is_asked_for(options: Any) -> bool:
    return bool(options.readscope or options.readscope_baseline or options.readscope_update)


# This is before pytest takes over the standard streams, and before it imports any conftest.py.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config,
                                  args: list[str]) -> Generator[None, None, None]:
    options = early_config.known_args_namespace
    if _is_asked_for(options) and not (options.help or options.version or options.collectonly):
        from .launch import ensure_recorded

        ensure_recorded(early_config, args)
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "limit_reads(reads=N, bytes=SIZE, requests=N, files=GLOB, ...): with "
        "--readscope, fail the test if it reads more; its fixtures do not count")
    options = config.option
    if _is_asked_for(options) and not (options.help or options.collectonly):
        from .session import start

        start(config)
