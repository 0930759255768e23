"""Records a stretch of this very process, by attaching to it."""
from __future__ import annotations

import ctypes
import os
import resource
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import ContextManager, Iterator, Sequence

from .command import Error, Option, complaint, flags, program, untraced
from .traces import Place, Trace

_PR_SET_PTRACER = 0x59616D61


def _allow_tracer(pid: int) -> None:
    """Yama lets in only ancestors, unless told of a process whose descendants may attach."""
    ctypes.CDLL(None).prctl(_PR_SET_PTRACER, ctypes.c_ulong(pid), 0, 0, 0)


def _has_tracer() -> bool:
    return b"TracerPid:\t0\n" not in Path("/proc/thread-self/status").read_bytes()


def _is_watched() -> bool:
    """A tracer that is at work stops this thread on its way into and out of each system call."""
    waits = [resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw for _ in range(4)]
    return all(later - earlier >= 2 for earlier, later in zip(waits, waits[1:])) and _has_tracer()


@contextmanager
def attached(output: Place | None, options: Sequence[str]) -> Iterator[Trace]:
    if _has_tracer():
        raise Error("this process has a tracer or a debugger already, and can have only one")
    trace = Trace(output)
    words = [program(), "record", "-o", str(trace.path), "-p", str(os.getpid()), *options]
    with tempfile.TemporaryFile("w+", errors="backslashreplace") as errors:
        _allow_tracer(os.getpid())
        # In a session of its own, an interrupt that is meant for the block does not end it.
        recorder = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=errors, stderr=errors,
                                    env=untraced(), start_new_session=True)
        try:
            while recorder.poll() is None and not _is_watched():
                time.sleep(0.002)
            if not recorder.returncode:
                yield trace
        finally:
            recorder.send_signal(signal.SIGTERM)
            recorder.wait()
            _allow_tracer(0)
        errors.seek(0)
        if recorder.returncode:
            raise complaint(errors.read(), recorder.returncode)


def recording(output: Place | None = None, **options: Option) -> ContextManager[Trace]:
    """`with recording(stacks=True) as trace:` records the block; ask the trace after it."""
    return attached(output, flags(options))
