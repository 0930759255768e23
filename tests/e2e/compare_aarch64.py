"""The AArch64 build under qemu-user, beside the native one. Only scripts/test-ports runs this."""
import re

import pytest

from jobs import JOBS, make_inputs, words_of
from support import BUILD, ROOT, readscope, run

SYSROOT = BUILD / "sysroot"
PLUGINS = SYSROOT / "usr/lib/aarch64-linux-gnu/babeltrace2/plugins"
CORPUS = ROOT / "tests/fuzz/corpus"


def emulated(*words, **options):
    return run("qemu-aarch64", "-L", SYSROOT, "-E", f"BABELTRACE_PLUGIN_PATH={PLUGINS}",
               BUILD / "aarch64/readscope", *words, **options)


def answer(done, command):
    """A reading of metrics says when it was taken, which is all that may differ."""
    taken = r'(?<="time_ms":) ?\d+|^\d{13}(?=,)'
    output = re.sub(taken, "", done.stdout, flags=re.M) if command == "spyre" else done.stdout
    return done.returncode, output.splitlines(), done.stderr


def assert_same(*words, status=None):
    ours, theirs = readscope(*words, status=status), emulated(*words, status=None)
    assert answer(theirs, words[0]) == answer(ours, words[0]), words


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return make_inputs(tmp_path_factory.mktemp("inputs") / "all")


# qemu-user cannot start the helpers that these need; across_processors.py runs those.
@pytest.mark.parametrize("line", [line for line in JOBS
                                  if not re.search("audit|advise|verify", line)])
def test_every_job(line, inputs):
    for form in JOBS[line]:
        assert_same(*words_of(line, inputs, form), status=0)


def compare_streams(command, folder):
    paths = [path for path in sorted(folder.iterdir()) if path.suffix not in (".md", ".tsv")]
    assert paths
    for path in paths:
        assert_same(command, path, *["all"] * (command == "kernels"), "--format", "json")


@pytest.mark.parametrize("command", ["spyre", "ib-trace", "kernels"])
def test_the_corpus(command):
    compare_streams(command, CORPUS / command.replace("-", "_"))


@pytest.mark.parametrize("command", ["spyre", "ib-trace", "kernels"])
def test_the_samples(command, shared):
    compare_streams(command, shared / "data" / command)


def test_the_manual_is_the_same():
    made = BUILD / "aarch64/packaging/generated/commands.md"
    assert made.read_text() == (ROOT / "docs/commands.md").read_text()
