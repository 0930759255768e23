"""Builds the programs of tests/programs/sites in the ways that each test needs."""
import shutil

import pytest

from support import ROOT, run

SOURCES = ROOT / "tests" / "programs" / "sites"
ENGINES = ["preload", "ptrace"]


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return program


def compile_program(source, output, *flags, compiler="gcc"):
    run(need(compiler), "-O2", "-g", "-pthread", SOURCES / source, "-o", output, *flags)
    return output


def line_of(source, text):
    lines = (SOURCES / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def site(function, label):
    """How a report names the line of callers.c that has this label."""
    return f"{function} (callers.c:{line_of('callers.c', f'site: {label} ')})"
