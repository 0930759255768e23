"""Recording a command, and asking questions of its trace."""
from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import warnings
import weakref
from pathlib import Path
from typing import IO, Any, Iterator, Mapping, Sequence, Union

from .command import (Error, Option, Result, Row, Value, complaint, flags, inline, program, run,
                      untraced, word_of)

Place = Union[str, "os.PathLike[str]"]
Stream = Union[None, int, IO[Any]]


class Trace:
    """A trace folder. Each method takes its command's options as keywords."""

    def __init__(self, path: Place | None = None) -> None:
        """Without a path it is a temporary one, which is removed along with this object."""
        if path is None:
            folder = tempfile.mkdtemp(prefix="readscope-")
            weakref.finalize(self, _remove, folder, os.getpid())
            path = Path(folder, "readscope.trace")
        self.path = Path(path).absolute()
        self.returncode: int | None = None  # the command's, if `record` ran it

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"readscope.open({str(self.path)!r})"

    def _ask(self, command: str, options: Mapping[str, Option], *others: Place) -> Result:
        paths = [str(Path(trace).absolute()) for trace in (self.path, *others)]
        result = Result([command, *paths, *flags(options)], (0, 1) if command == "check" else (0,),
                        (self, others))
        if result.get("complete") is False:
            warnings.warn("; ".join(result["warnings"]), RuntimeWarning, stacklevel=3)
        return result

    def report(self, by: str | Sequence[str] | None = None, **options: Option) -> Result:
        return self._ask("report", {"by": by if isinstance(by, str) else by and ",".join(by),
                                    **options})

    def simulate(self, **options: Option) -> Result:
        return self._ask("simulate", options)

    def diff(self, after: Place, **options: Option) -> Result:
        return self._ask("diff", options, after)

    def check(self, **options: Option) -> Result:
        """A breach gives a false result; a trace that cannot be judged raises Error."""
        return self._ask("check", options)

    def events(self, **options: Option) -> Iterator[Row]:
        """The lines of `dump`, one at a time."""
        words = [program(), "dump", str(self.path), "--format=jsonl", *flags(options)]
        with tempfile.TemporaryFile("w+", errors="backslashreplace") as errors:
            with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=errors,
                                  env=untraced()) as dump:
                yield from map(json.loads, dump.stdout or ())
            errors.seek(0)
            if dump.returncode:
                raise complaint(errors.read(), dump.returncode)

    def html(self, **options: Option) -> str:
        """The report's page, as one file."""
        return run(["report", str(self.path), "--format=html", *flags(options)])

    def _repr_html_(self) -> str:
        return inline(self.html())


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child has a copy of the object
        shutil.rmtree(folder, ignore_errors=True)


def _last_recorded(trace: Trace) -> int | None:
    manifest = trace.path / "manifest"
    return manifest.stat().st_mtime_ns if manifest.is_file() else None


def open(path: Place) -> Trace:
    """A trace that was recorded before."""
    trace = Trace(path)
    if not any(trace.path.glob("*.events")):
        run(["report", str(trace.path)])  # it says what is wrong
    return trace


def record(command: Sequence[Value], output: Place | None = None, *, check: bool = False,
           cwd: Place | None = None, env: Mapping[str, str] | None = None, stdin: Stream = None,
           stdout: Stream = None, stderr: Stream = None, **options: Option) -> Trace:
    """Run a command to its end, as subprocess.run does. Other keywords are record's options."""
    if isinstance(command, (str, bytes)) or not command:
        raise TypeError('the command is a list of words, such as ["python", "job.py"]')
    trace = Trace(output)
    words = list(map(word_of, command))
    before = _last_recorded(trace)
    trace.returncode = subprocess.run(
        [program(), "record", "-o", str(trace.path), *flags(options), "--", *words],
        cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr).returncode
    if trace.returncode and _last_recorded(trace) == before:
        causes = {2: "an option is wrong", 126: "it cannot be run", 127: "it was not found"}
        raise Error(f"{words[0]} was not recorded: "
                    f"{causes.get(trace.returncode, 'recording failed')}; standard error has more")
    if check and trace.returncode:
        raise subprocess.CalledProcessError(trace.returncode, words)
    return trace
