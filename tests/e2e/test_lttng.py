"""ib-trace on a trace that LTTng really records, through a session daemon of the test's own."""
import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from support import readscope, readscope_json, run

NOBODY = 65534
ROBOT = """
import logging, time, lttngust
logging.getLogger().setLevel(logging.INFO)
log = logging.getLogger("ib_trace.policy")
for request in range(3):
    log.info("[inference_begin] request_id=r%d", request)
    time.sleep(0.002)
    log.info("[inference_end] request_id=r%d shape=[6]", request)
    log.info("[dispatch_decode] request_id=r%d decode_ms=%d.25", request, request)
log.info('[obs_receive] key="left cam" transport_ms=1.5')
logging.getLogger("other").info("[inference_begin] request_id=z for ib_trace.policy")
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def record_robot(home):
    # Root's daemon would be the machine's; any other user's keeps to LTTNG_HOME.
    how = {"env": {**os.environ, "HOME": str(home), "LTTNG_HOME": str(home),
                   "LTTNG_UST_PYTHON_REGISTER_TIMEOUT": "60000"}, "cwd": home}
    if os.getuid() == 0:
        os.chown(home, NOBODY, NOBODY)
        how.update(user=NOBODY, group=NOBODY, extra_groups=[])
    daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet",
                               f"--agent-tcp-port={free_port()}"], **how)
    try:
        while not (home / ".lttng/agent.port").exists() or \
                run("lttng", "--no-sessiond", "list", status=None, **how).returncode != 0:
            assert daemon.poll() is None
            time.sleep(0.05)
        for words in (["create", "robot", f"--output={home}/trace"],
                      ["enable-event", "--python", "--all"], ["start"]):
            run("lttng", "--no-sessiond", *words, **how)
        run(sys.executable, "-c", ROBOT, **how)
        run("lttng", "--no-sessiond", "destroy", **how)
    finally:
        daemon.terminate()
        daemon.wait()
    return home / "trace"


@pytest.fixture
def trace():
    if not shutil.which("lttng-sessiond") or not importlib.util.find_spec("lttngust"):
        pytest.skip("LTTng or its Python agent is not installed")
    if Path("/var/run/lttng/agent.port").exists():
        pytest.skip("the agent would also register with the machine's own session daemon")
    with tempfile.TemporaryDirectory() as home:
        yield record_robot(Path(home))


def test_a_recorded_trace_its_text_and_a_cut(trace):
    found = readscope_json("ib-trace", "--trace-dir", trace)
    assert [(row["request_id"], row["dispatch_decode_ms"]) for row in found["requests"]] == [
        ("r0", 0.25), ("r1", 1.25), ("r2", 2.25)]
    assert all(row["inference_ms"] >= 2 for row in found["requests"])
    assert found["observations"] == {"left cam": {"transport_ms": [1.5], "age_ms": []}}

    for flags in [], ["--clock-date"], ["--clock-seconds"], ["--color=always"]:
        text = run("babeltrace2", *flags, trace).stdout
        from_text = readscope_json("ib-trace", "-", input=text)
        assert from_text["requests"] == found["requests"], flags
        assert from_text["observations"] == found["observations"], flags

    stream = max(trace.rglob("lttng_python_channel_?"), key=lambda path: path.stat().st_size)
    os.truncate(stream, 0)
    assert "cut short" in readscope("ib-trace", trace, status=2).stderr
    os.truncate(next(trace.rglob("metadata")), 1000)
    assert "metadata is cut short" in readscope("ib-trace", trace, status=2).stderr
