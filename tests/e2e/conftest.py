import mmap
import shutil
import signal
import zlib

import pytest

from skips import fail_unless_allowed
from support import SHARED, make_data

# A background job or nohup starts with these ignored, and the programs under test would inherit it.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM, signal.SIGTSTP,
               signal.SIGTTIN, signal.SIGTTOU):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)


def pytest_addoption(parser):
    parser.addoption("--only-allowed-skips", action="store_true",
                     help="fail on a skip that tests/allowed-skips.txt does not list")
    parser.addoption("--slow", action="store_true", help="run the tests marked as slow too")
    parser.addoption("--part", default="1/1", metavar="I/N", help="run one of N parts of the tests")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: run only by scripts/test-slow")


def pytest_collection_modifyitems(config, items):
    if not config.option.slow:
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    part, parts = map(int, config.option.part.split("/"))
    # Not by turns, which would give every slow engine's test to one part.
    items[:] = [item for item in items if zlib.crc32(item.nodeid.encode()) % parts == part - 1]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if item.config.option.only_allowed_skips:
        fail_unless_allowed(report)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    report = (yield).get_result()
    if collector.config.option.only_allowed_skips:
        fail_unless_allowed(report)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    if mmap.PAGESIZE > 4096:  # the data files are larger then, and would fill a small disk
        shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED


@pytest.fixture
def data(tmp_path):
    return make_data(tmp_path)
