"""Installs the Python package as its users do, in a fresh environment outside the checkout."""
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import CONDA, ROOT, conda, run
from test_install import SETTINGS, ordinary_user, outside  # noqa: F401

MANUAL = (ROOT / "docs" / "python.md").read_text()
MAKE_DATA = ("import h5py, numpy; h5py.File('data.h5', 'w').create_dataset("
             "'heights', data=numpy.ones((1000, 100)), chunks=(1, 100))")
# With the settings and the depth of the checkout's own build, ccache has every object already.
AS_BUILT = ["--config-settings=build-dir=build", *(
    f"--config-settings=cmake.define.{name}={SETTINGS[name]}" for name in SETTINGS.keys() & {
        "CMAKE_C_COMPILER", "CMAKE_C_COMPILER_LAUNCHER", "READSCOPE_WERROR"})]

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")


def cached(base):
    return {**os.environ, "CCACHE_BASEDIR": str(base), "CCACHE_NOHASHDIR": "1",
            "CCACHE_NOSTATS": "1", "READSCOPE_CONDA": str(CONDA)}


def fresh_environment(folder):
    """It sees Debian's pytest and h5py, which no index here has."""
    user = ordinary_user(folder, PATH=f"{folder}/venv/bin:/usr/bin:/bin")
    user(os.path.realpath(sys.executable), "-m", "venv", "--system-site-packages", "--without-pip",
         "venv")
    return user


def catch_the_manuals_test(user, home):
    (home / "test_heights.py").write_text(re.search(r"```python\n(.*?)```", MANUAL, re.S)[1])
    user("python", "-c", MAKE_DATA)
    user("python", "-m", "pytest")
    failed = user("sh", "-c", "python -m pytest --readscope; test $? = 1").stdout
    assert re.search(r"file data.h5, object /heights, from .*test_heights.py:7", failed), failed


def libraries_opened(user, home, *command):
    user("env", "LD_DEBUG=libs", "LD_DEBUG_OUTPUT=loader", "sh", "-c", '"$@" || true', "sh",
         *command)
    logs = list(home.glob("loader.*"))
    paths = {path for log in logs for path in re.findall(r"calling init: (.*)", log.read_text())}
    for log in logs:
        log.unlink()
    return paths


@pytest.mark.slow
def test_the_wheel_needs_nothing_but_glibc(outside):  # noqa: F811
    conda("python")
    clone, home = outside / "clone", outside / "home"
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    run(clone / "scripts/wheel", "--native", outside / "dist", *AS_BUILT, env=cached(clone),
        timeout=1800)
    shutil.rmtree(clone)
    wheel, = (outside / "dist").glob("*.whl")
    user = fresh_environment(home)
    user("python", "-m", "pip", "install", "--no-index", wheel)
    catch_the_manuals_test(user, home)

    user("readscope", "record", "--stacks", "-o", "t", "--", "cksum", "data.h5")
    assert json.loads(user("python", "-c", "import readscope; print(readscope.open('t').report("
                           "by='object').to_pandas().to_json())").stdout)["read_bytes"]
    (home / "ctf").mkdir()
    (home / "ctf/metadata").write_text("/* CTF 1.8 */")
    opened = set().union(*(libraries_opened(user, home, "readscope", *words) for words in [
        ["inventory", "/bin/true"], ["ib-trace", "--trace-dir", "ctf"],
        ["hdf5", "audit", "data.h5"], ["run", "--stacks", "--", "true"],
        ["record", "--serve", ".", "--", "sh", "-c", "readscope hdf5 map $READSCOPE_URL/data.h5"]]))
    (home / "venv").rename(home / "a b")
    opened |= libraries_opened(user, home, "a b/bin/readscope", "run", "--stacks", "--", "true")
    carried = {Path(path).name for path in opened if path.startswith(str(home))}
    for name in "capstone", "plugin-ctf", "hdf5", "Zydis", "unwind", "curl", "microhttpd":
        assert any(name in library for library in carried), name
    assert not {path for path in opened if not path.startswith(str(home))
                and not re.search(r"/(ld-linux|lib[cm]\.|libresolv|libdl|libpthread)", path)}


@pytest.mark.slow
def test_pip_installs_from_a_git_url(outside):  # noqa: F811
    home, builder = outside / "home", conda("python")
    user = fresh_environment(home)
    for module in "scikit_build_core", "pathspec", "packaging":
        for source in builder.glob(f"lib/python3.??/site-packages/{module}*"):
            shutil.copytree(source, outside / "back-end" / source.name)
    run(home / "venv/bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation",
        *AS_BUILT, f"git+{ROOT.as_uri()}", timeout=1800,
        env={**cached(outside), "TMPDIR": str(outside), "PYTHONPATH": str(outside / "back-end")})
    catch_the_manuals_test(user, home)
