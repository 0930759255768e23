"""Gates the demo with readscope itself.

To accept a change, run scripts/demo and then, for each NAME below:

    build/readscope check build/demo/NAME.trace --baseline examples/NAME-baseline.json --update
"""
import os

from support import BUILD, ROOT, readscope, run

# How many loads NumPy makes to copy a row depends on the processor; which bytes it needs does not.
FLAGS = {
    "hdf5": ["--tolerance", "5%", "--max", "open.requests=1"],
    "memmap": ["--tolerance", "loads=50000%", "--tolerance", "load_bytes=20%",
               "--max", "column.unique_bytes=8000"],
}


def test_the_demo_keeps_to_its_baselines(tmp_path):
    run(ROOT / "scripts" / "demo", tmp_path, env={**os.environ, "READSCOPE_BUILD": str(BUILD)})
    for name, flags in FLAGS.items():
        done = readscope("check", tmp_path / f"{name}.trace", "--baseline",
                         ROOT / "examples" / f"{name}-baseline.json", *flags, status=None)
        assert done.returncode == 0, done.stdout + done.stderr
