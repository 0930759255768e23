"""Holds the product's source to the table of layers in docs/architecture.md.

Fails on an include against the layers, a cycle between folders, and a global symbol that two
files define. Usage: check_layers.py ROOT BUILD
"""
import graphlib
import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

PRODUCT = ("analyzer", "arch", "common", "preload", "tracer")
STAND_INS = "tracer/runtime"  # a program of its own, which replaces parts of the others on purpose


@dataclass
class Layer:
    name: str
    usable: set[str]  # itself, and every layer below it


def read_layers(root: Path) -> dict[Path, Layer]:
    """Each listed folder's layer. A row may use only rows above it, so layers form no cycle."""
    section = (root / "docs/architecture.md").read_text().split("\n## Layers\n")[1]
    by_name: dict[str, Layer] = {}
    by_folder = {}
    for row in re.findall(r"^\|(.*`.*)\|$", section.split("\n## ")[0], re.M):
        name, folders, uses = (cell.strip() for cell in row.split("|")[:3])
        by_name[name] = Layer(name, {name})
        for used in uses.split(", ") if uses else []:
            by_name[name].usable |= by_name[used].usable
        for folder in re.findall(r"`(.+?)`", folders):
            by_folder[Path(folder)] = by_name[name]
    return by_folder


def layer_of(source: Path, layers: dict[Path, Layer]) -> Layer | None:
    """A subfolder is in its parent's layer unless it is listed."""
    places = [source, *source.parents]
    return next((layers[place] for place in places if place in layers), None)


def includes(root: Path) -> Iterator[tuple[Path, Path]]:
    for top in PRODUCT:
        for source in sorted((root / top).rglob("*.[chS]")):
            name = source.relative_to(root)
            yield name, name
            for header in re.findall(r'^\s*#\s*include "(.+)"', source.read_text(), re.M):
                for path in (source.parent / header, root / header):
                    if path.is_file():
                        yield name, path.resolve().relative_to(root)
                        break


def include_faults(root: Path) -> Iterator[str]:
    layers = read_layers(root)
    yield from (f"{folder}: is in the table of layers, but not in the project"
                for folder in layers if not (root / folder).exists())
    uses: dict[Path, dict[Path, str]] = defaultdict(dict)
    for source, header in includes(root):
        upper, lower = layer_of(source, layers), layer_of(header, layers)
        if source == header and not upper:
            yield f"{source}: is in no layer of docs/architecture.md"
        if upper and lower and lower.name not in upper.usable:
            yield f"{source}: includes {header}, but {upper.name} may not use {lower.name}"
        elif source.parent != header.parent:
            uses[source.parent].setdefault(header.parent, f"{source} includes {header}")
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            steps = [uses[user].pop(used) for user, used in zip(cycle, cycle[1:])]
            yield "a cycle between folders: " + "; ".join(steps)


def symbol_faults(root: Path, build: Path) -> Iterator[str]:
    """Two definitions link without a word when they are in different archives or programs."""
    sources = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]), shlex.split(entry["command"])
        if (any(source.is_relative_to(root / top) for top in PRODUCT)
                and not source.is_relative_to(root / STAND_INS)):
            sources[str(Path(entry["directory"], words[words.index("-o") + 1]))] = source
    listing = subprocess.run(["nm", "-A", "-P", "-g", "--defined-only", *sources],
                             stdout=subprocess.PIPE, text=True, check=True).stdout
    definers = defaultdict(set)
    for path, symbol in re.findall(r"^(.+): (\S+) [^UVW] ", listing, re.M):
        definers[symbol].add(str(sources[path].relative_to(root)))
    for symbol, files in sorted(definers.items()):
        if len(files) > 1 and symbol != "main":
            yield f"{symbol} is defined twice: in {' and '.join(sorted(files))}"


def main() -> int:
    root, build = (Path(argument).resolve() for argument in sys.argv[1:])
    faults = [*include_faults(root), *symbol_faults(root, build)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
