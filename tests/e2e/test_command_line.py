"""What every command shares: help, suggestions, exit codes and ways for output to fail."""
import os
import re
import signal
import subprocess

import pytest

from support import READSCOPE, ROOT, commands, readscope

SAMPLE = ROOT / "tests" / "data" / "trace-format-1"


def test_every_command_has_help_with_examples():
    found = commands()
    assert ["report"] in found and ["hdf5", "map"] in found
    for words in found:
        page = readscope(*words, "--help").stdout
        assert "readscope " + " ".join(words) in page.split("Examples:")[1]
        assert readscope("help", *words).stdout == page


def test_version():
    assert re.fullmatch(r"readscope \d+\.\d+\.\d+\n", readscope("--version").stdout)


@pytest.mark.parametrize("words, message", [
    ([], "Usage:"),
    (["reprot"], "did you mean 'report'?"),
    (["hdf5", "mpa"], "did you mean 'map'?"),
    (["--verison"], "did you mean '--version'?"),
    (["report", SAMPLE, "--fromat", "json"], "did you mean '--format'?"),
    (["report", SAMPLE, "-top", "3"], "did you mean '--top'?"),
    (["report", SAMPLE, "--format", "jsno"], "did you mean 'json'?"),
    (["report", SAMPLE, "--by", "phase,fiel"], "did you mean 'file'?"),
    (["report", SAMPLE, "--top", "-1"], "--top: '-1' is not a whole number"),
    (["report", SAMPLE, "--top"], "--top needs a value"),
    (["report", SAMPLE, "--all=yes"], "--all takes no value"),
    (["report", SAMPLE, "extra"], "unexpected argument 'extra'"),
    (["report"], "missing argument"),
])
def test_bad_usage(words, message):
    done = readscope(*words, status=2)
    assert message in done.stderr and not done.stdout


@pytest.mark.parametrize("command", ["report", "dump"])
def test_a_full_disk_is_an_error(command):
    with open("/dev/full", "w") as full:
        done = subprocess.run([READSCOPE, command, SAMPLE], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"No space left" in done.stderr


@pytest.mark.parametrize("ignores_sigpipe, status", [(False, -signal.SIGPIPE), (True, 0)])
def test_a_closed_pipe_ends_quietly(ignores_sigpipe, status):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([READSCOPE, "dump", SAMPLE], stdout=writing, stderr=subprocess.PIPE,
                          restore_signals=not ignores_sigpipe)
    os.close(writing)
    assert (done.returncode, done.stderr) == (status, b"")
