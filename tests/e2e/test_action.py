"""The GitHub Action: its steps as a runner would run them, and actionlint's view of it."""
import os
import re
import shutil
from pathlib import Path

import yaml

from support import BUILD, ROOT, conda, run

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def use_action(inputs, status=0):
    """Returns the step summary and the outputs."""
    assert inputs.keys() <= ACTION["inputs"].keys()

    def expand(text):
        return re.sub(r"\$\{\{ inputs\.(\S+) \}\}", lambda found: inputs.get(
            found[1], ACTION["inputs"][found[1]].get("default", "")), text)

    files = {name: Path(name).resolve() for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT")}
    for file in files.values():
        file.write_text("")
    runner = {**os.environ, **files, "GITHUB_ACTION_PATH": ROOT, "RUNNER_TEMP": os.getcwd(),
              "PATH": f"{BUILD}:{os.environ['PATH']}"}
    for step in ACTION["runs"]["steps"]:
        run(step["shell"], "-eo", "pipefail", "-c", step["run"],
            cwd=expand(step.get("working-directory", ".")), status=status if "id" in step else 0,
            env={**runner, **{name: expand(text) for name, text in step.get("env", {}).items()}})
    return (files["GITHUB_STEP_SUMMARY"].read_text(),
            dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines()))


def test_it_passes_fails_and_says_why(data):
    Path("a b").mkdir()
    shutil.copy(data, "a b")
    job = {"command": "head -c 10 data.bin | wc -c", "baseline": "reads.json",
           "working-directory": "a b", "max": "total.reads=5\n\n  m*@*.bin.bytes=1k\n"}
    summary, outputs = use_action(job, status=2)
    assert "    readscope: error: reads.json" in summary and outputs["passed"] == "false"
    use_action({**job, "check-options": "--update --exclude '$(no such) *'"})
    assert "$(no such) *" in Path("a b/reads.json").read_text()

    summary, outputs = use_action(job)
    assert "check passed" in summary and outputs["passed"] == "true"
    assert (Path(outputs["trace"]) / "manifest").exists()
    job["command"] = "head -c 11 data.bin"
    assert re.search(r"\| data\.bin +\| read_bytes", use_action(job, status=1)[0])
    use_action({**job, "tolerance": "10%"})
    assert "status 3" in use_action({**job, "command": "exit 3"}, status=2)[0]


def test_actionlint_accepts_the_action_and_the_manuals_workflow():
    actionlint = conda("python") / "bin" / "actionlint"
    shutil.copytree(ROOT / ".github", ".github")
    shutil.copy(ROOT / "action.yml", ".")
    run("git", "init", "--quiet")
    recipe = re.search(r"```yaml\n(name: .*?)```", (ROOT / "docs/ci.md").read_text(), re.S)[1]
    workflow = Path(".github/workflows/manual.yml")
    workflow.write_text(recipe.replace("./readscope", "./"))
    run(actionlint)
    workflow.write_text(workflow.read_text().replace("baseline:", "basline:"))
    assert "basline" in run(actionlint, status=1).stdout
