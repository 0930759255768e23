"""A call or request that may move a file's bytes uncounted makes the trace incomplete."""
import pytest

from support import PROGRAMS, record, report, run

EXIT_SKIP = 77


@pytest.mark.parametrize("engine", ["preload", "ptrace"])
@pytest.mark.parametrize("case, cause", [
    ("unknown_call", "system call 900 is newer"), ("cloned", "--reflink=never"),
    ("slot_used_again", "registered file"), ("passed_by_a_child", "registered files"),
    ("harmless", None)])
def test_what_cannot_be_counted_is_said(data, engine, case, cause):
    command = [PROGRAMS / "hidden_reads", case, data]
    if run(*command, status=None).returncode == EXIT_SKIP:
        pytest.skip("this kernel lacks a recent io_uring")
    # The program's filter outranks the tracer's, and with --duration the tracer needs none.
    lasting = ["--duration", "1000"] if case in ("unknown_call", "cloned") else []
    summary = report(record(*command, flags=["--engine", engine, *lasting]))
    assert summary["complete"] == (cause is None)
    assert [cause in text for text in summary["warnings"]] == ([True] if cause else [])
