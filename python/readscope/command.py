"""Finds the readscope program, runs it, and holds its JSON."""
from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Collection, Iterator, Mapping, NoReturn, Sequence, Union

if TYPE_CHECKING:
    import pandas

Value = Union[str, int, float, "os.PathLike[str]"]
Option = Union[None, Value, Sequence[Value]]
Row = dict[str, Any]


class Error(Exception):
    """readscope could not do what was asked. The message names the file and the cause."""


@lru_cache(maxsize=None)
def program() -> str:
    """The one that came with this package, in its prefix or its checkout; or else on PATH."""
    package = Path(__file__).resolve().parent
    places = [package.parents[1] / "build" / "readscope"] if package.parent.name == "python" else []
    places += [folder / "bin" / "readscope" for folder in list(package.parents)[:4]]
    own = next((str(place) for place in places if place.is_file()), None)
    found = os.environ.get("READSCOPE_PROGRAM") or own or shutil.which("readscope")
    if not found:
        raise Error("the readscope program is neither beside this package nor on PATH; "
                    "name it in READSCOPE_PROGRAM")
    return found


def become(arguments: Sequence[str]) -> NoReturn:
    # Python ignores these, and a traced command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program(), [program(), *arguments])


def word_of(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, (os.PathLike, bytes)) else str(value)


def flags(options: Mapping[str, Option]) -> list[str]:
    """`max_blocks=4` is `--max-blocks=4`. True gives the bare flag, and a list repeats it."""
    words = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, (list, tuple, set)) else [given]:
            if value is True:
                words.append(flag)
            elif value is not None and value is not False:
                words.append(f"{flag}={word_of(value)}")
    return words


def untraced() -> dict[str, str]:
    """An environment in which the program's own reads stay out of a trace of this process."""
    return {**os.environ, "READSCOPE_UNTRACED": "1", "NO_COLOR": "1"}


def complaint(errors: str, status: int) -> Error:
    _, found, cause = errors.partition("readscope: error: ")
    return Error((cause if found else errors).strip() or f"readscope exited with status {status}")


def run(arguments: Sequence[str], accepted: Collection[int] = (0,)) -> str:
    done = subprocess.run([program(), *arguments], stdin=subprocess.DEVNULL, capture_output=True,
                          encoding="utf-8", errors="backslashreplace", env=untraced())
    if done.returncode not in accepted or (done.returncode and not done.stdout):
        raise complaint(done.stderr, done.returncode)
    return done.stdout


def inline(page: str) -> str:
    """A frame keeps the page's style and script apart from the notebook's."""
    from html import escape

    return (f'<iframe title="readscope" sandbox="allow-scripts" srcdoc="{escape(page)}" '
            'style="width: 100%; height: 760px; border: 0; resize: vertical"></iframe>')


class Result(Mapping[str, Any]):
    """A command's JSON, whose keys are attributes too: `result.total["reads"]`."""

    _TABLES = {"check": "breaches", "diff": "changes"}

    def __init__(self, arguments: Sequence[str], accepted: Collection[int] = (0,),
                 sources: object = None) -> None:
        self._arguments = arguments
        self._sources = sources  # a temporary trace lasts as long as this does
        self._data: Row = json.loads(run([*arguments, "--format=json"], accepted))

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in self._data:
            raise AttributeError(f"this result has no {key!r}")
        return self._data[key]

    def __bool__(self) -> bool:
        """False for a check that failed, so that `assert trace.check(...)` means what it says."""
        return bool(self._data.get("passed", True))

    @property
    def rows(self) -> list[Row]:
        """The main table: a report's rows, a diff's changes or a check's breaches."""
        rows: list[Row] = self._data[self._TABLES.get(self._arguments[0], "rows")]
        return rows

    def to_pandas(self, table: str | None = None) -> pandas.DataFrame:
        """The main table, or another such as "findings". Each of a row's keys is a column."""
        import pandas

        return pandas.DataFrame([
            {**row.get("keys", {}), **{key: value for key, value in row.items() if key != "keys"}}
            for row in (self._data[table] if table else self.rows)])

    def html(self) -> str:
        """The page of a report or a diff, as one file."""
        return run([*self._arguments, "--format=html"])

    def __repr__(self) -> str:
        if self._arguments[0] == "check":
            return "\n".join(self._data["messages"]) or "readscope check passed"
        return run(self._arguments).rstrip()

    def _repr_html_(self) -> str | None:
        return inline(self.html()) if self._arguments[0] in ("report", "diff") else None
