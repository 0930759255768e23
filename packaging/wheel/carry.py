"""Copies into an installed tree the libraries that its programs need, so that it runs anywhere.

Usage: carry.py PREFIX [MANYLINUX]

It finds them by itself: those that are linked, those that a program names in order to load them
later, and the plugins that babeltrace2 keeps beside its library. Only glibc stays the system's.
They come from this machine, or from the folder that scripts/make-manylinux made.
"""
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Optional

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl))\.so\.\d+")
LIBRARY_NAME = re.compile(rb"lib[\w.+-]{1,60}?\.so(?:\.\d+)+(?=\0)")
PLUGINS = {"libbabeltrace2.so.0": ["babeltrace2/plugins/babeltrace-plugin-ctf.so",
                                   "babeltrace2/plugins/babeltrace-plugin-utils.so"]}
LINKED_IN = ["libiberty-dev", "libhttp-parser-dev", "libnghttp2-dev"]


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def linked_by(path: Path, folders: list[Path]) -> dict[str, Path]:
    """Directly or through others. ldd fails for a static file, which needs none."""
    listing = subprocess.run(
        ["ldd", path], text=True, capture_output=True,
        env={**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, folders))}).stdout
    if "not found" in listing:
        raise SystemExit(f"{path} needs a library that is missing:\n{listing}")
    return {name: Path(place) for name, place in re.findall(r"(\S+) => (.+) \(0x", listing)}


def known_libraries(folders: list[Path]) -> dict[str, Path]:
    if folders:
        return {path.name: path for folder in reversed(folders) for path in folder.glob("*.so.*")}
    return {name: Path(place) for name, place in reversed(
        re.findall(r"(\S+) \(libc6,.*\) => (.+)", output("/sbin/ldconfig", "-p")))}


def gather(programs: list[Path], folders: list[Path]) -> dict[str, Path]:
    """Each file's name within the folder of libraries, and where it is now."""
    known = known_libraries(folders)
    found: dict[str, Path] = {}
    for program in programs:
        names = {name.decode() for name in LIBRARY_NAME.findall(program.read_bytes())}
        found.update({name: known[name] for name in names & known.keys()},
                     **linked_by(program, folders))
    for library, plugins in PLUGINS.items():
        found.update({plugin: found[library].resolve().parent / plugin for plugin in plugins})
    found = {name: path for name, path in found.items() if not GLIBC.fullmatch(name)}
    for path in list(found.values()):
        found = {**linked_by(path, folders), **found}
    return {name: path for name, path in found.items() if not GLIBC.fullmatch(name)}


def copy_conda_licences(libraries: set[Path], manylinux: Path, folder: Path) -> set[Path]:
    """Returns the libraries that are not conda's."""
    for record in (manylinux / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        own = libraries & {manylinux / name for name in package["files"]}
        if own:
            libraries = libraries - own
            texts = sorted(Path(package["link"]["source"], "info", "licenses").rglob("*"))
            (folder / package["name"]).write_bytes(b"\n\n".join([
                f"{package['name']} {package['version']} from conda-forge, under "
                f"{package['license']}".encode(),
                *(text.read_bytes() for text in texts if text.is_file())]))
    return libraries


def copy_debian_licences(libraries: set[Path], folder: Path) -> None:
    owners = subprocess.run(
        ["dpkg-query", "--search", *(f"*/{path.name}" for path in libraries)],
        text=True, capture_output=True).stdout if shutil.which("dpkg-query") else ""
    for package in {*re.findall(r"^([\w.+-]+):", owners, re.MULTILINE), *LINKED_IN}:
        terms = Path("/usr/share/doc", package, "copyright")
        if terms.exists():
            shutil.copyfile(terms, folder / package)


def relocate(path: Path, folder: Path, manylinux: Optional[Path]) -> None:
    """conda's libraries look for plugins and settings where they were installed. On another
    machine anyone might make that folder, so they are sent to /usr instead."""
    if manylinux:
        old = os.fsencode(manylinux)
        path.write_bytes(path.read_bytes().replace(old, b"/usr".rjust(len(old), b"/")))
    output("patchelf", "--force-rpath", "--set-rpath",
           f"$ORIGIN/{os.path.relpath(folder, path.parent)}", path)


def main(prefix: Path, manylinux: Optional[Path] = None) -> None:
    folder = prefix / "lib" / "readscope"
    programs = [path for path in prefix.rglob("*") if path.is_file() and is_elf(path)]
    folders = [manylinux / "debian/lib/x86_64-linux-gnu", manylinux / "lib"] if manylinux else []
    programs = [path for path in programs if linked_by(path, folders)]
    libraries = gather(programs, folders)
    for name, source in libraries.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    for path in [*programs, *(folder / name for name in libraries)]:
        relocate(path, folder, manylinux)

    licences = prefix / "share" / "doc" / "readscope" / "libraries"
    licences.mkdir(parents=True, exist_ok=True)
    sources = {path.resolve() for path in libraries.values()}
    if manylinux:
        sources = copy_conda_licences(sources, manylinux, licences)
    copy_debian_licences(sources, licences)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
