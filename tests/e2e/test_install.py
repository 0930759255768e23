"""Installs readscope in each way, outside the checkout, and uses it as a user who is not root."""
import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import BUILD, READSCOPE, ROOT, make_data, reads, run

IS_ROOT = os.geteuid() == 0
SETTINGS = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M))
LIBDIR = SETTINGS["CMAKE_INSTALL_LIBDIR"]
# Naming the one component spares install_manifest.txt, which may list a real install.
INSTALL = ["cmake", "--install", BUILD, "--component", "Unspecified"]
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


@pytest.fixture
def outside():
    """A folder that any user can enter, which pytest's own are not."""
    with tempfile.TemporaryDirectory(prefix="readscope-install-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


def ordinary_user(home, enter=(), **environment):
    """Return a function that runs a command in `home`, without root and without our variables."""
    home.mkdir()
    drop = []
    if IS_ROOT:
        nobody = pwd.getpwnam("nobody")
        os.chown(home, nobody.pw_uid, nobody.pw_gid)
        drop = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    environment = {"PATH": SYSTEM_PATH, "HOME": home, "TMPDIR": home, **environment}
    settings = [f"{name}={value}" for name, value in environment.items()]
    return lambda *command: run(*enter, *drop, "env", "-i", "-C", home, *settings, *command)


def prefix_user(home, prefix):
    return ordinary_user(home, PATH=f"{prefix}/bin:{SYSTEM_PATH}",
                         PYTHONPATH=prefix / SETTINGS["READSCOPE_PYTHON_DIR"])


def do_the_main_job(user, prefix):
    def phases(*words):
        result = json.loads(user("readscope", *words, "--format", "json").stdout)
        assert result["complete"], result["warnings"]
        return {row["name"]: row for row in result["rows"]}

    assert user("id", "-u").stdout != "0\n"
    examples = prefix / "share/doc/readscope/examples"
    python = os.path.realpath(sys.executable)
    user(python, examples / "make_samples.py", ".")

    user("readscope", "record", "--stacks", "-o", "hdf5.trace", "--",
         python, examples / "read_hdf5.py", "sample.h5", "/beam3/height")
    found = phases("report", "hdf5.trace", "--include", "sample.h5")
    assert found["open"]["reads"] and found["list"]["raw_bytes"] == 0
    assert found["read"]["raw_bytes"] == 800_000
    assert phases("hdf5", "audit", "sample.h5", "/beam3/height")["read"]["raw_bytes"] == 800_000

    user("readscope", "record", "-o", "memmap.trace", "--",
         python, examples / "read_memmap.py", "matrix.bin")
    assert phases("report", "memmap.trace", "--include", "matrix.bin")["column"]["loads"] == 1000
    assert "read" in user("readscope", "inventory", "/bin/cat").stdout
    assert "READSCOPE-RECORD(1)" in user("man", "readscope", "record").stdout


@contextmanager
def private_system(scratch):
    """Yield the words that run a command where changes to the system vanish afterwards."""
    scratch.mkdir()
    script = """
        mount -t tmpfs tmpfs "$1"
        for folder in /usr /etc /var; do
            mkdir -p "$1/upper$folder" "$1/work$folder"
            mount -t overlay overlay "$folder" \
                -o "lowerdir=$folder,upperdir=$1/upper$folder,workdir=$1/work$folder"
        done
        echo ready; cat"""
    with subprocess.Popen(["unshare", "--mount", "--propagation", "private", "sh", "-ec", script,
                           "sh", scratch], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if holder.stdout.readline() != b"ready\n":
            pytest.skip("a system install that leaves nothing needs root and a mount namespace")
        yield ["nsenter", "--mount", f"--target={holder.pid}"]


def check_bare_preload(user):
    user("env", "READSCOPE_OUTPUT=bare.trace", "LD_PRELOAD=libreadscope.so",
         "cksum", "/bin/cat")
    summary = user("readscope", "report", "bare.trace", "--include", "cat", "--format", "json")
    assert json.loads(summary.stdout)["total"]["unique_bytes"] == os.path.getsize("/bin/cat")


def make_package(folder):
    manifest = BUILD / "install_manifest.txt"
    before = manifest.read_bytes() if manifest.exists() else None
    try:
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, timeout=600)
    finally:
        manifest.unlink(missing_ok=True)
        if before:
            manifest.write_bytes(before)
    package, = folder.glob("readscope_*.deb")
    return package


def owner(library):
    """The Debian package that holds a library of this name."""
    return run("dpkg-query", "--search", f"*/{library}").stdout.split(":")[0]


@pytest.mark.skipif(not Path("/var/lib/dpkg/status").exists(), reason="this is not Debian")
def test_the_debian_package(outside):
    package = make_package(outside)
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    named = set(re.findall(r"(?:^|, )([\w.+-]+)", depends))
    for library in ("libunwind-x86_64.so.8", "libcapstone.so.[0-9]", "babeltrace-plugin-ctf.so",
                    "libglib-2.0.so.0"):
        assert owner(library) in named
    assert "libhdf5" in depends and "libzydis" in depends and "-dev" not in depends

    installed_before = shutil.which("readscope", path=SYSTEM_PATH)
    with private_system(outside / "system") as enter:
        # Slim images tell dpkg to leave manuals out.
        run(*enter, "dpkg", "--no-triggers", "--path-include=*", "--install", package)
        user = ordinary_user(outside / "home", enter)
        do_the_main_job(user, Path("/usr"))
        check_bare_preload(user)
        assert user("zsh", "-fc", "autoload compinit; compinit -D; print $_comps[readscope]"
                    ).stdout == "_readscope\n"
        run(*enter, "/usr/bin/python3", "-Ic", "import readscope")
        run(*enter, "dpkg", "--no-triggers", "--purge", "readscope")
        assert run(*enter, "find", outside / "system/upper/usr", "-name", "*readscope*",
                   "!", "-type", "c").stdout == ""
    assert shutil.which("readscope", path=SYSTEM_PATH) == installed_before


def test_an_install_in_usr_local_is_found_by_the_loader(outside):
    with private_system(outside / "system") as enter:
        run(*enter, *INSTALL, "--prefix", "/usr/local")
        check_bare_preload(ordinary_user(outside / "home", enter))


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_fresh_clone(outside):
    clone, prefix = outside / "clone", outside / "prefix"
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    # With the same settings, ccache has every object already, if the checkout's build used it.
    same = [f"-D{name}={SETTINGS[name]}" for name in SETTINGS.keys() & {
        "CMAKE_C_COMPILER", "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_BUILD_TYPE", "READSCOPE_WERROR"}]
    cached = {**os.environ, "CCACHE_BASEDIR": str(clone), "CCACHE_NOHASHDIR": "1",
              "CCACHE_READONLY": "1", "CCACHE_NOSTATS": "1"}
    run("cmake", "-S", ".", "-B", "build", "-G", SETTINGS["CMAKE_GENERATOR"], *same, cwd=clone,
        env=cached)
    run("cmake", "--build", "build", "--parallel", os.cpu_count(), cwd=clone, env=cached,
        timeout=1200)
    run("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
    shutil.rmtree(clone)
    do_the_main_job(prefix_user(outside / "home", prefix), prefix)


def install_and_move(place):
    run(*INSTALL, "--prefix", place.parent / "first")
    return (place.parent / "first").rename(place)


def test_a_tree_works_wherever_it_is_moved(tmp_path):
    prefix, data = install_and_move(tmp_path / "a b:[c]$d"), make_data(tmp_path)
    Path("link").symlink_to(prefix / "bin/readscope")
    command = ["./link", "record", "-o", "t", "--", "head", "-c3", data]
    assert run(*command, env={**os.environ, "TMPDIR": str(tmp_path)}).stderr == ""
    assert reads("t", data) == [(0, 3)]
    (prefix / LIBDIR / "libreadscope.so").unlink()
    assert "libreadscope.so: not found" in run(*command, status=125).stderr


def test_other_projects_find_the_header_and_the_program(tmp_path):
    prefix = install_and_move(tmp_path / "moved")
    Path("app.c").write_text("""#include <readscope.h>
        #include <fcntl.h>
        int main(int argc, char **argv) {
            readscope_phase("mine");
            return argc && read(open(argv[0], O_RDONLY), argv[0], 1) != 1;
        }""")
    flags = run("pkg-config", "--cflags", "--libs", "readscope >= 1",
                env={**os.environ, "PKG_CONFIG_PATH": str(prefix / LIBDIR / "pkgconfig")}).stdout
    run("cc", "app.c", *flags.split())
    assert "mine" in run(READSCOPE, "run", "./a.out").stderr

    Path("CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.18)
        project(app C)
        find_package(readscope 1 REQUIRED)
        add_executable(app app.c)
        target_link_libraries(app readscope::readscope)
        add_custom_target(traced COMMAND test -f ${readscope_SHIM}
                          COMMAND readscope::program run $<TARGET_FILE:app>)""")
    run("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    done = run("cmake", "--build", "build", "--target", "traced")
    assert "mine" in done.stdout + done.stderr
