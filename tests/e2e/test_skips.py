"""CI fails on a skip that is not listed."""
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from skips import is_allowed
from support import ROOT, run


@pytest.mark.parametrize("source, status", [
    ("def test_it(): pytest.skip('../shared is absent')", 0),
    ("def test_it(): pytest.skip('it does not build')", 1),
    ("@pytest.mark.skipif(True, reason='no go')\ndef test_it(): pass", 1),
    ("pytest.importorskip('no_such_module')", 2)])
def test_only_listed_skips_pass(source, status):
    shutil.copy(ROOT / "tests/e2e/conftest.py", ".")
    Path("test_it.py").write_text("import pytest\n" + source)
    done = run(sys.executable, "-m", "pytest", "--only-allowed-skips", status=status,
               env={**os.environ, "PYTHONPATH": str(ROOT / "tests/e2e")})
    assert ("does not allow this skip" in done.stdout) == bool(status)


def test_every_skip_of_a_unit_test_is_listed():
    skips = [(str(source.relative_to(ROOT / "tests")), reason)
             for source in (ROOT / "tests/unit").rglob("*.c")
             for reason in re.findall(r'cr_skip\w*\(\s*"?([^")]*)', source.read_text())]
    assert skips and [skip for skip in skips if not is_allowed(*skip)] == []
