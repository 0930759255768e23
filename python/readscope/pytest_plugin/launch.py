"""Gets the session recorded: in place if that is safe, or else by starting pytest again."""
from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Sequence

import pytest

from ..command import Error, become, program
from .in_place import all_lead_to_one_root, load_shim
from .settings import TRACE_VARIABLE, Settings, trace_of_this_process

_AGAIN = "import sys; sys.path[:] = {!r}; import pytest; sys.exit(pytest.main(plugins={!r}))"


def _own_temporary_folder() -> Path:
    folder = Path(tempfile.gettempdir(), f"readscope-pytest-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    status = folder.lstat()
    is_private = status.st_uid == os.getuid() and not status.st_mode & 0o077
    return folder if is_private else Path(tempfile.mkdtemp(prefix="readscope-"))


def _place_for_trace(config: pytest.Config) -> Path:
    """Runs may overlap, so each has its own. It lasts until the next run finds it abandoned."""
    try:
        cache = config.rootpath / Path(os.path.expandvars(config.getini("cache_dir"))).expanduser()
        if not cache.exists():
            cache.mkdir(parents=True, exist_ok=True)
            (cache / ".gitignore").write_text("*\n")
        folder = cache / "readscope"
        folder.mkdir(exist_ok=True)
    except (ValueError, OSError):  # the cache is turned off, or cannot be written
        folder = _own_temporary_folder()
    for old in folder.glob("*.trace"):
        if old.stem == str(os.getpid()) or not Path("/proc", old.stem).exists():
            shutil.rmtree(old, ignore_errors=True)
    return folder / f"{os.getpid()}.trace"


def _with_joined_paths(words: Sequence[str]) -> list[str]:
    """pytest chooses its root, and so its tests' ids, by every word that names an existing file."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in ("--readscope-baseline", "--readscope-output"):
            joined[-1] += "=" + word
        else:
            joined.append(word)
    return joined


def _is_the_whole_program() -> bool:
    script = Path(sys.argv[0] if sys.argv else "")
    return hasattr(sys, "orig_argv") and not os.environ.get("PYTEST_CURRENT_TEST") and (
        script.name in ("pytest", "py.test", "pytest-3")
        or script.parts[-2:] == ("pytest", "__main__.py"))


class _InChild:
    """For pytest.main(), whose caller is to go on afterwards, and not to be run twice."""

    def __init__(self, words: Sequence[str], trace: Path) -> None:
        self.words, self.trace = words, trace

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self) -> int:
        with subprocess.Popen([program(), *self.words],
                              env={**os.environ, TRACE_VARIABLE: str(self.trace)}) as child:
            try:
                return child.wait()
            except KeyboardInterrupt:  # the child got it too, and is writing its summary
                return child.wait()


def ensure_recorded(config: pytest.Config, args: list[str]) -> None:
    if trace_of_this_process():
        return
    try:
        program()
    except Error as error:
        raise pytest.UsageError(str(error)) from None
    settings = Settings(config, config.known_args_namespace)
    plugins = list(config.invocation_params.plugins or ())
    if not all(isinstance(plugin, str) for plugin in plugins):
        raise pytest.UsageError("--readscope cannot hand plugin objects to a new process; start "
                                "this program under `readscope record --stacks --`")
    trace = settings.output or _place_for_trace(config)
    record = ["record", "-o", str(trace), "--stacks", *["--http"] * settings.adds_http,
              *settings.record, "--", sys.executable]
    sys.stdout.flush()
    sys.stderr.flush()
    if _is_the_whole_program():
        os.environ[TRACE_VARIABLE] = str(trace)
        words = getattr(sys, "orig_argv")[1:]
        joined = _with_joined_paths(words)
        has_its_root = joined == words or all_lead_to_one_root(
            [*config.known_args_namespace.file_or_dir, str(settings.baseline)])
        if (has_its_root and not settings.record and not settings.output
                and load_shim(trace, settings.adds_http)):
            return
        become([*record, *joined])
    again = ["-c", _AGAIN.format(sys.path, plugins),
             *_with_joined_paths(config.invocation_params.args)]
    config.pluginmanager.register(_InChild([*record, *again], trace))
    config.known_args_namespace.noconftest = True
    args.clear()
