"""Runs the walk-through and the recipes of docs/ci.md as they are printed."""
import os
import re
import sys
from pathlib import Path

import yaml

from support import BUILD, ROOT, run
from test_action import use_action

MANUAL = (ROOT / "docs" / "ci.md").read_text()
ENVIRONMENT = {**os.environ,
               "PATH": f"{BUILD}:{Path(sys.executable).parent}:{os.environ['PATH']}"}


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)


def shell(script, status=0):
    return run("sh", "-ec", script, env=ENVIRONMENT, status=status).stdout


def test_walk_through():
    *_, failure, acceptance = map(shell, blocks("sh"))
    without_figures = [re.sub(r"\S*\d\S*|[KM]iB|[-─]", "", text).split()
                       for text in (failure, *blocks("text"))]
    assert without_figures[0] == without_figures[1]
    assert failure.endswith("exit 1\n") and "/heights" in failure and "/times" not in failure
    assert "/heights" in acceptance and "Wrote reads.json" in acceptance


def test_recipes_pass_and_then_catch_the_rechunking():
    shell("".join(blocks("sh")[:2]))
    Path("CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.18)\nproject(job NONE)\n"
                                      + blocks("cmake")[0])
    shell("cmake -S . -B build")
    github, gitlab = map(yaml.safe_load, blocks("yaml"))
    inputs = github["jobs"]["reads"]["steps"][-1]["with"]
    inputs["command"] = inputs["command"].replace("python3", sys.executable)
    script = "\n".join(gitlab["reads"]["script"])
    use_action(inputs)
    for recipe in [script, "cd build; ctest"]:
        shell(recipe)

    shell("python3 make_data.py 50")
    for recipe in [script, "cd build; ctest || exit 1"]:
        shell(recipe, status=1)
    assert "/heights" in use_action(inputs, status=1)[0]
    assert "/heights" in Path("reads.xml").read_text()
