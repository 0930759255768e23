"""Copies into an installed tree the libraries that its programs need, so that it runs anywhere.

Usage: carry.py PREFIX

It finds them by itself: those that are linked, those that a program names in order to load them
later, and the plugins that babeltrace2 keeps beside its library. Only glibc stays the system's.
"""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl))\.so\.\d+")
LIBRARY_NAME = re.compile(rb"lib[\w.+-]{1,60}?\.so(?:\.\d+)+(?=\0)")
PLUGINS = {"libbabeltrace2.so.0": ["babeltrace2/plugins/babeltrace-plugin-ctf.so",
                                   "babeltrace2/plugins/babeltrace-plugin-utils.so"]}


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def linked_by(path: Path) -> dict[str, Path]:
    """Directly or through others. ldd fails for a static file, which needs none."""
    listing = subprocess.run(["ldd", path], text=True, capture_output=True).stdout
    if "not found" in listing:
        raise SystemExit(f"{path} needs a library that is missing:\n{listing}")
    return {name: Path(place) for name, place in re.findall(r"(\S+) => (.+) \(0x", listing)}


def gather(programs: list[Path]) -> dict[str, Path]:
    """Each file's name within the folder of libraries, and where it is now."""
    known = {name: Path(place) for name, place in reversed(
        re.findall(r"(\S+) \(libc6,.*\) => (.+)", output("/sbin/ldconfig", "-p")))}
    found: dict[str, Path] = {}
    for program in programs:
        names = {name.decode() for name in LIBRARY_NAME.findall(program.read_bytes())}
        found.update({name: known[name] for name in names & known.keys()}, **linked_by(program))
    for library, plugins in PLUGINS.items():
        found.update({plugin: found[library].resolve().parent / plugin for plugin in plugins})
    found = {name: path for name, path in found.items() if not GLIBC.fullmatch(name)}
    for path in list(found.values()):
        found = {**linked_by(path), **found}
    return {name: path for name, path in found.items() if not GLIBC.fullmatch(name)}


def copy_licences(libraries: list[Path], folder: Path) -> None:
    """Debian says where each came from, and on what terms."""
    folder.mkdir(parents=True, exist_ok=True)
    owners = subprocess.run(
        ["dpkg-query", "--search", *(f"*/{path.resolve().name}" for path in libraries)],
        text=True, capture_output=True).stdout if shutil.which("dpkg-query") else ""
    for package in set(re.findall(r"^([\w.+-]+):", owners, re.MULTILINE)):
        terms = Path("/usr/share/doc", package, "copyright")
        if terms.exists():
            shutil.copyfile(terms, folder / package)


def main(prefix: Path) -> None:
    folder = prefix / "lib" / "readscope"
    programs = [path for path in prefix.rglob("*") if path.is_file() and is_elf(path)]
    libraries = gather(programs)
    for name, source in libraries.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
        output("patchelf", "--force-rpath", "--set-rpath",
               f"$ORIGIN/{os.path.relpath(folder, (folder / name).parent)}", folder / name)
    copy_licences(list(libraries.values()), prefix / "share" / "doc" / "readscope" / "libraries")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
