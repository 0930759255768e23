"""What `pytest --readscope` adds to a suite of 1,000 small tests, its checks included."""
import sys
from functools import partial

from .harness import ROOT, Bench, execute, medians

TESTS = 1000
SUITES = {
    "reads 100 bytes": ("", 'assert open(DATA, "rb").read(100)'),
    "reads a row with h5py": ("import h5py", 'assert h5py.File(DATA)["x"][{n}].any()'),
}
MAKE_DATA = ("import h5py, numpy, sys; h5py.File(sys.argv[1], 'w').create_dataset("
             "'x', data=numpy.ones((1000, 100)), chunks=(10, 100))")


def measure(bench: Bench) -> None:
    data, tests = bench.scratch / "data.h5", bench.scratch / "test_suite.py"
    execute([sys.executable, "-c", MAKE_DATA, data])
    environment = {"PYTHONPATH": str(ROOT / "python"), "READSCOPE_PROGRAM": str(bench.readscope),
                   "PYTHONDONTWRITEBYTECODE": "",
                   "PYTHONPYCACHEPREFIX": str(bench.scratch / "compiled")}

    def seconds(*flags: str) -> float:
        return execute([sys.executable, "-m", "pytest", "-q", "-p", "readscope.pytest_plugin",
                        "--rootdir", bench.scratch, tests, *flags], environment).wall_seconds

    results = {}
    for name, (imports, body) in SUITES.items():
        tests.write_text(f"import pytest\n{imports}\nDATA = {str(data)!r}\n" + "".join(
            f"@pytest.mark.limit_reads(reads=20)\ndef test_{n}():\n    {body.format(n=n)}\n"
            for n in range(TESTS)))
        gated = ["--readscope", f"--readscope-baseline={bench.scratch / 'reads.json'}"]
        seconds(*gated, "--readscope-update")
        results[name] = medians({"plain": seconds, "gated": partial(seconds, *gated)}, rounds=15)

    bench.table("1,000 tests, each with a budget and a baseline",
                ["each test", "pytest, s", "with --readscope, s", "ratio"],
                [[name, f"{times['plain']:.2f}", f"{times['gated']:.2f}",
                  f"{times['gated'] / times['plain']:.2f}"] for name, times in results.items()])
    for name, times in results.items():
        bench.target(f"the ratio where each test {name}", times["gated"] / times["plain"],
                     at_most=1.15)
