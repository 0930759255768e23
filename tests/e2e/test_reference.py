"""The man pages, the command reference and completion, which are made from the commands' tables."""
import re
from pathlib import Path

import pytest

from support import BUILD, ROOT, commands, readscope, run
from terminal import Terminal

GENERATED = BUILD / "packaging" / "generated"
SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], f". '{GENERATED}/readscope.bash'"),
    "zsh": (["zsh", "-f"], f"fpath+='{GENERATED}'; autoload compinit; compinit -uD"),
}
# What is typed before Tab, and the words that the shell then runs.
COMPLETIONS = {
    "rep": "report",
    "hdf5 au": "hdf5 audit",
    "hdf5 audit --page-b": "hdf5 audit --page-buffer",
    "report app": "report app.trace",
    "report t --format ma": "report t --format markdown",
    "report t --format=ma": "report t --format=markdown",
    "report t --by phase,ob": "report t --by phase,object",
    "report --all --top 3 app": "report --all --top 3 app.trace",
    "report t --top app": "report t --top app",
    "check t --baseline my": "check t --baseline my reads.json",
    "record -o app": "record -o app.trace",
    "record --engine pt": "record --engine ptrace",
    "record --stacks sha256s": "record --stacks sha256sum",
    "run --loads page -- sha256s": "run --loads page -- sha256sum",
    "record -- true --sta": "record -- true --sta",
    "record cat my": "record cat my reads.json",
}


def test_the_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == (GENERATED / "commands.md").read_text(), (
        "run: cmake --build build --target update-reference")


def test_the_reference_has_every_variable_that_is_read():
    code = "".join(path.read_text() for path in (ROOT / "analyzer").rglob("*.c"))
    reference = (GENERATED / "commands.md").read_text()
    assert {name for name in re.findall(r'g_getenv\("(\w+)"', code) if name not in reference} <= {
        "PATH"}


@pytest.mark.parametrize("words", [[], ["hdf5"], *commands()], ids=" ".join)
def test_a_man_page_has_every_option_and_example(words):
    source = GENERATED / "man1" / ("-".join(["readscope", *words]) + ".1")
    page = run("groff", "-man", "-Tutf8", "-ww", "-P-cbou", "-rLL=300n", source)
    assert page.stderr == ""
    told = re.findall(r"^  (?:-\w, )?(--\S+|readscope .*)", readscope(*words, "--help").stdout,
                      re.M)
    assert {text for text in told if text not in page.stdout} <= {"--help", "--version"}


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(shell):
    command, load = SHELLS[shell]
    Path("app.trace").mkdir()
    Path("my reads.json").touch()
    with Terminal(*command, environment={"HISTFILE": "/dev/null", "INPUTRC": "/dev/null"}) as tty:
        tty.type(f"{load}; PS1=ready$((1+1)); readscope() {{ echo \"<<$*>\"'>'; }}\n")
        completed = {}
        for typed in COMPLETIONS:
            tty.expect("ready2")
            tty.type(f"readscope {typed}\t\n")
            completed[typed] = tty.expect(r"<<(.*?)[/=]?>>")[1]
    assert completed == COMPLETIONS
