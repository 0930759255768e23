"""On AArch64, a page goes by page once an instruction that cannot be exact has used it."""
from mmap import PAGESIZE

import pytest

from support import PROCESSOR, PROGRAMS, READSCOPE, events, merged, report, run

pytestmark = pytest.mark.skipif(PROCESSOR != "aarch64", reason="is for another processor")


@pytest.mark.parametrize("engine, mode", [("preload", "fast"), ("preload", "step"),
                                          ("ptrace", "step")])
@pytest.mark.parametrize("how", ["linked", "called", "signed", "lanes"])
def test_the_page_is_recorded_whole_and_the_report_says_so(how, engine, mode, data):
    command = [PROGRAMS / "inexact_loads", data, how]
    untraced = run(*command, status=None)
    if untraced.returncode == 77:
        pytest.skip("this machine lacks what the case needs")
    traced = run(READSCOPE, "record", "--engine", engine, "--loads", mode, "--", *command)
    assert traced.stdout == untraced.stdout

    loads = [load for load in events("readscope.trace", data) if load["kind"] == "load"]
    before, later = (merged((load["offset"], load["length"]) for load in loads
                            if (load["phase"] == "later") == wanted) for wanted in (False, True))
    assert before == [(0, 1), (PAGESIZE, 2 * PAGESIZE), (3 * PAGESIZE + 5, 3 * PAGESIZE + 6)]
    assert later == [(PAGESIZE, 2 * PAGESIZE)]
    summary = report("readscope.trace")
    assert summary["complete"] and summary["approximate"]
    assert [str(data) in text for text in summary["warnings"] if "instruction" in text] == [True]
