"""What the command line and the configuration file ask for."""
from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Any

import pytest

TRACE_VARIABLE = "READSCOPE_PYTEST_TRACE"


class Settings:
    def __init__(self, config: pytest.Config, options: Any) -> None:
        def path(name: str) -> Path | None:
            if getattr(options, name):
                return config.invocation_params.dir / getattr(options, name)  # type: ignore
            return config.rootpath / config.getini(name) if config.getini(name) else None

        def words(name: str) -> list[str]:
            try:
                return shlex.split(f"{config.getini(name)} {getattr(options, name) or ''}")
            except ValueError as error:
                raise pytest.UsageError(f"{name}: {error}") from None

        self.baseline, self.output = path("readscope_baseline"), path("readscope_output")
        self.record, self.check = words("readscope_record"), words("readscope_check")
        serves = any(word.partition("=")[0] in ("--serve", "--http") for word in self.record)
        self.adds_http = not serves and not options.readscope_no_http
        self.updates: bool = options.readscope_update
        if self.updates and not self.baseline:
            raise pytest.UsageError("--readscope-update needs --readscope-baseline FILE")
        if self.baseline and not self.updates and not self.baseline.exists():
            raise pytest.UsageError(
                f"{self.baseline}: there is no such baseline; --readscope-update writes it")


def trace_of_this_process() -> str | None:
    """The shim takes its variable out of the environment, but the kernel's copy keeps it."""
    prefix = b"READSCOPE_OUTPUT="
    return os.environ.get(TRACE_VARIABLE) or next(
        (os.fsdecode(entry[len(prefix):])
         for entry in Path("/proc/self/environ").read_bytes().split(b"\0")
         if entry.startswith(prefix)), None)
