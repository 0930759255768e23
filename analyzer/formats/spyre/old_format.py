"""Asks IBM's library for an old-format file's values, once for each byte on standard input.

That is a socket, and gets a line for each: "name=value ...", or "!" and why there are none.
"""
import importlib
import os
import signal
import sys
from typing import Any, Callable, Iterable, Tuple

Reader = Callable[[str], Iterable[Tuple[str, Any]]]

METRICS = "pwr tempr rdmem wrmem rxpci txpci rdrdma wrrdma".split()
FOLDERS = ["~/.local/lib", "/opt/ibm/spyre/aiu-monitor/lib", "/opt/ibm/spyre/runtime/lib"]


def through_spyremetrics() -> Reader:
    metric_file = importlib.import_module("spyremetrics").MetricFile
    return lambda path: [(kind.name, value) for kind, value in metric_file(path).read_metrics()]


def through_libaiumonitor() -> Reader:
    sys.path.extend(map(os.path.expanduser, FOLDERS))
    library = importlib.import_module("libaiumonitor")
    helper = library.DcrHelper
    nothing = helper.calculate(None, None)
    counter = helper.setupCounters(None)[0]
    return lambda path: zip(METRICS,
                            helper.calculate(counter.value(library.Snapshot(path)), nothing))


def find_reader() -> Reader:
    try:
        return through_spyremetrics()
    except (ImportError, SyntaxError):  # it needs Python 3.12, which the library below it does not
        return through_libaiumonitor()


def serve(path: str, limit_seconds: int) -> None:
    sys.path[:] = [folder for folder in sys.path if folder]  # nothing from the working directory
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    reader = None
    while os.read(0, 1):
        signal.alarm(limit_seconds)
        try:
            reader = reader or find_reader()
            answer = " ".join(f"{name}={value}" for name, value in reader(path))
        except Exception as error:
            answer = "!" + " ".join(f"{type(error).__name__}: {error}".split())[:300]
        signal.alarm(0)
        os.write(0, answer.encode(errors="replace") + b"\n")


serve(sys.argv[1], int(sys.argv[2]))
