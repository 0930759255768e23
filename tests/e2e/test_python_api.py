"""The Python package's API, and its cell magic in a real kernel."""
import os
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

from support import READSCOPE, ROOT, report, run

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")


@pytest.fixture
def api(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "python")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.setenv("READSCOPE_PROGRAM", str(READSCOPE))
    return __import__("readscope")


def test_a_trace_answers_as_the_command_does(api, data):
    trace = api.record(["dd", f"if={data}", "of=/dev/null", "bs=100", "count=3", "status=none"],
                       output="job.trace", stacks=True, loads="off")
    result = api.open("job.trace").report(by=["phase", "file"], include=["*.bin", "x"])
    assert result.rows == report(trace.path, "--by", "phase,file")["rows"]
    assert result.total["reads"] == result["total"]["reads"] == 3 and not result.loads_traced
    frame = result.to_pandas()
    assert frame[["phase", "file", "read_bytes"]].values.tolist() == [["main", str(data), 300]]
    assert "data.bin" in repr(result) and "<canvas" not in result._repr_html_()
    assert "<!DOCTYPE html>" in unescape(trace._repr_html_())
    assert [event["offset"] for event in trace.events(no_runtime=True)] == [0, 100, 200]
    assert trace.simulate(cache="none").total["requests"] == 3

    failed = trace.check(max=["total.reads=2"])
    assert trace.check(max="total.reads=3") and not failed and failed.rows[0]["after"] == 3
    changes = trace.diff(api.record(["cksum", data], stdout=subprocess.DEVNULL))
    assert changes.rows[0]["after"] == data.stat().st_size and "<title>" in changes.html()


def test_failures_name_their_cause_and_a_temporary_trace_goes(api, data):
    trace = api.record(["sh", "-c", "exit 127"])
    assert trace.returncode == 127
    for act, cause in [(lambda: api.open(data), "data.bin"), (lambda: api.open("gone"), "gone"),
                       (lambda: api.record(["./absent"], trace), "not found"),
                       (lambda: api.record(["true"], stack=1), "option"),
                       (lambda: trace.report(by="fiel"), "'file'"),
                       (lambda: list(trace.events(phase="nope")), "nope"),
                       (lambda: trace.check(max="total.reads=1"), "status 127")]:
        with pytest.raises(api.Error, match=cause):
            act()
    with pytest.raises(subprocess.CalledProcessError):
        api.record(["false"], check=True)
    with pytest.raises(TypeError):
        api.record("ls -l")
    other = api.record(["true"])
    path = other.path
    del other
    assert not path.parent.exists()


def test_markers_import_nothing_heavy_and_reach_running_children(api, data):
    trace = api.record([sys.executable, "-c", """
import os, sys, readscope
assert "subprocess" not in sys.modules
wait, go = os.pipe()
if not os.fork():
    os.read(wait, 1); open("data.bin", "rb", 0).read(7); os._exit(0)
with readscope.phase("epoch 2", tree=True):
    os.write(go, b"x"); os.wait()
"""], check=True)
    assert {row["name"]: row["read_bytes"] for row in trace.report().rows} == \
        {"epoch 2": 7, "main": 0}
    assert run(sys.executable, "-m", "readscope", "--version").stdout.startswith("readscope ")


@pytest.mark.skipif(YAMA.exists() and int(YAMA.read_text()) > 1,
                    reason="Yama may forbid attaching to a sibling")
def test_the_magic_traces_one_cell_of_a_running_kernel(api, data, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", os.path.abspath(".ipython"))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", os.getcwd())
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    manager, client = start_new_kernel()

    def cell(code, status="ok"):
        shown = []
        reply = client.execute_interactive(code, stop_on_error=False, output_hook=lambda message: (
            shown.append(message["content"].get("data"))))["content"]
        assert reply["status"] == status, reply.get("traceback")
        return list(filter(None, shown))

    try:
        cell("import readscope; file = open('data.bin', 'rb', 0); file.read(5)")
        value, page = cell("%%readscope first\nkept = file.read(7)\nlen(kept)")
        assert value["text/plain"] == "7" and "data.bin" in page["text/html"]
        cell("%%readscope -o 'a b.trace' --loads off\n\nfile.read(9)\n1 / 0", "error")
        cell("%%readscope --no-such-option\nfile.read(1)", "error")
        assert cell("file.read(11); len(kept), [(event['offset'], event['length']) for event in "
                    "first.events(include='data.bin')]")[0]["text/plain"] == "(7, [(5, 7)])"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    row, = report("a b.trace", "--by", "caller")["rows"]
    assert row["read_bytes"] == 9 and "In[3]:3" in row["name"]
