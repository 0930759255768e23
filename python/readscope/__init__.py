"""Shows which bytes of which files a program reads, in which phase, and why.

    trace = readscope.record(["python", "job.py"], stacks=True)
    trace.report(by="object").rows

Inside the traced program, `with readscope.phase("list"):` marks a phase.
"""
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .phases import phase, start_phase

__all__ = ["phase", "start_phase"]

if TYPE_CHECKING:
    from .command import Error as Error, Result as Result  # noqa: F401
    from .live import recording as recording  # noqa: F401
    from .traces import Trace as Trace, open as open, record as record  # noqa: F401
else:
    # A traced program wants only the markers, and should not pay for importing the rest.
    _MODULES = {"Error": "command", "Result": "command", "recording": "live",
                "Trace": "traces", "open": "traces", "record": "traces"}

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)

    def __dir__() -> "list[str]":
        return [*globals(), *_MODULES]


def load_ipython_extension(shell: Any) -> None:
    """Add %%readscope. Importing the package in a notebook does so too."""
    shell.register_magic_function(import_module(".magic", __name__).trace_cell, "cell", "readscope")


if _shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
    load_ipython_extension(_shell)
