"""Watching and steering processes that a test has started."""
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

ENGINES = ["preload", "ptrace"]


@contextmanager
def started(*command, **options):
    """Start a command in a process group of its own, and leave nothing of that group behind."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
               "process_group": 0, **options}
    with subprocess.Popen([str(word) for word in command], text=True, bufsize=1,
                          **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def status_of(pid, key):
    """A line of /proc/PID/status, or "" once the process is gone."""
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith(key + ":"):
                return line.split()[1]
    return ""


def has_ended(pid):
    return status_of(pid, "State") in ("", "Z", "X")


def is_stopped(pid):
    return status_of(pid, "State") in ("T", "t")
