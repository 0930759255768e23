"""What every command shares: help, suggestions, exit codes and ways for output to fail."""
import re

import pytest

from support import ROOT, commands, readscope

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
