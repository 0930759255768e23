"""The check of layers that scripts/lint runs finds each kind of fault."""
import json
import sys
from pathlib import Path

import pytest

from support import ROOT, run

TABLE = """
## Layers

| Layer | Folders | Uses |
| --- | --- | --- |
| low | `common` | |
| left | `preload` | low |
| right | `tracer` | low |
"""
SOUND = {"common/a.h": "", "common/sub/b.h": '#include "common/a.h"', "tracer/c.h": "",
         "preload/d.c": '#include "common/sub/b.h"\nint one; static int both;',
         "tracer/e.c": "int other; static int both;"}


@pytest.mark.parametrize("change, fault", [
    ({}, ""),
    ({"common/a.h": '#include "tracer/c.h"'}, "low may not use right"),
    ({"preload/f.h": '#include "../tracer/c.h"'}, "left may not use right"),
    ({"common/g.h": '#include "common/sub/b.h"'}, "a cycle between folders"),
    ({"tracer/e.c": "int one;"}, "one is defined twice: in preload/d.c and tracer/e.c"),
    ({"analyzer/new/h.h": ""}, "is in no layer")])
def test_fault(change, fault):
    for name, text in {"docs/architecture.md": TABLE, **SOUND, **change}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text + "\n")
    commands = [{"directory": str(Path.cwd()), "file": str(source.resolve()),
                 "command": f"cc -I. -o {source.stem}.o -c {source}"}
                for source in Path().rglob("*.c")]
    for entry in commands:
        run(*entry["command"].split())
    Path("compile_commands.json").write_text(json.dumps(commands))
    done = run(sys.executable, ROOT / "scripts/check_layers.py", ".", ".", status=int(bool(fault)))
    assert fault in done.stderr and len(done.stderr.splitlines()) == bool(fault)
