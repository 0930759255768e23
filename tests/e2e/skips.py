"""Which skips CI accepts, so that a test cannot drop out unseen."""
from fnmatch import fnmatchcase

from support import ROOT, SHARED

ALLOWED = [line.split(maxsplit=1)
           for line in (ROOT / "tests/allowed-skips.txt").read_text().splitlines()
           if line and not line.startswith("#")]


def is_allowed(test, reason):
    if reason.startswith("got empty parameter set"):  # parameters that are files in ../shared
        return not SHARED.is_dir()
    return any(fnmatchcase(test, tests) and fnmatchcase(reason, reasons)
               for tests, reasons in ALLOWED)


def fail_unless_allowed(report):
    if not report.skipped:
        return
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else str(report.longrepr)
    reason = reason.removeprefix("Skipped: ")
    if not is_allowed(report.nodeid.removeprefix("tests/e2e/"), reason):
        report.outcome = "failed"
        report.longrepr = f"tests/allowed-skips.txt does not allow this skip: {reason}"
