"""Findings are true of the trace that they are given for, and their fixes cannot lose data."""
import html
import os
import re
import runpy
import sys

import h5py
import numpy as np
import pytest

from support import ROOT, readscope, readscope_json, record

REWRITERS = re.compile(r"h5repack|nccopy|h4toh5|ptrepack|h5copy|python3 -c|\"r\+\"")
HABITS = {"tiny-reads", "reread", "reopened", "every-worker", "hardly-used"}
NOISE = np.random.default_rng(1).integers(0, 9, (8, 200_000)).astype("f8")


def run_python(program, flags=()):
    return record(sys.executable, "-c", "import h5py, os\n" + program, flags=flags)


def findings_card(trace, *flags):
    page = readscope("report", trace, "--format", "html", *flags).stdout
    return re.search(r'id="findings">(.*?)</section>', page, re.S)[1]


def page_text(trace, *flags):
    return html.unescape(re.sub(r"<[^>]*>", "\n", findings_card(trace, *flags)))


def summaries(trace, *flags):
    """Of the findings about a layout: those about the program's habits are left out."""
    card = findings_card(trace, *flags)
    assert "Not judged" not in card
    habits = {finding["summary"] for finding in readscope_json("report", trace, *flags)["findings"]
              if finding["kind"] in HABITS}
    titles = map(html.unescape, re.findall(r"<h3>(.*?)</h3>", card))
    return "\n".join(title for title in titles if title not in habits)


def audit_findings(*arguments):
    found = readscope_json("hdf5", "audit", *arguments)["findings"]
    return {finding["kind"]: finding for finding in found}


@pytest.fixture
def beams():
    with h5py.File("a.h5", "w") as file:
        for name in "abcdefghijkl":
            dataset = file.create_dataset(name, data=np.arange(20000.0), chunks=(100,))
            dataset.attrs["note"] = name * 3000


@pytest.fixture
def bands():
    """A row of `wide` lies in 6.1 MiB of chunks, and one of `narrow` in 31 KiB."""
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("wide", data=NOISE, chunks=(4, 20_000), compression="gzip")
        file.create_dataset("narrow", data=NOISE[:, :1000], chunks=(4, 500), compression="gzip")
        file.create_dataset("plain", data=NOISE[:, :1000], chunks=(4, 500))


def test_no_fix_is_a_command(beams):
    trace = run_python("f = h5py.File('a.h5')\nfor name in f: f[name][()], f[name].attrs['note']")
    found = audit_findings("a.h5")
    assert len(found) == 4 and len(summaries(trace).splitlines()) >= 4
    with open("classic.nc", "wb") as file:
        file.write(b"CDF\1" + bytes(28))
    for text in [page_text(trace), readscope("hdf5", "audit", "a.h5").stdout,
                 readscope("simulate", trace, "--page-buffer", "1M").stderr,
                 readscope("hdf5", "map", "classic.nc", status=2).stderr,
                 *(finding["fix"] for finding in found.values())]:
        assert text and not REWRITERS.search(text)


def test_the_manual_gives_no_command_that_rewrites_a_file():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        assert not re.search(r"(h5repack|nccopy) +-", path.read_text()), path


def test_only_datasets_that_were_read_are_named(beams):
    trace = run_python("f = h5py.File('a.h5')\n"
                       "for name in f: f[name].shape, f[name].attrs['note']\nf['k'][()]")
    assert "global heaps lie" in summaries(trace)
    assert set(re.findall(r" (/\w)\b", page_text(trace))) == {"/k"}


def test_filters_choose_what_is_judged(beams):
    trace = run_python("f = h5py.File('a.h5')\n"
                       "for name in 'ab': os.access('/dev/null/readscope/' + name, 0); "
                       "f[name][()]\n"
                       "os.access('/dev/null/readscope/one', 0); f['d'][0]\n"
                       "os.access('/dev/null/readscope/child', 0)\n"
                       "if not (pid := os.fork()): f['c'][()]; os._exit(0)\n"
                       "os.wait(); open('pid', 'w').write(str(pid))")

    def named(*flags):
        return set(re.findall(r"chunks of (\S+)", summaries(trace, *flags)))

    assert named() == {"/a", "/b", "/c"}
    assert named("--phase", "b") == {"/b"}
    assert named("--pid", open("pid").read()) == {"/c"}
    assert "scattered" not in summaries(trace, "--phase", "one") and not named("--phase", "one")
    assert summaries(trace, "--exclude", "a.h5") == ""


def test_a_copy_of_the_file_is_not_blamed_on_its_layout(beams):
    assert summaries(run_python("f = open('a.h5', 'rb', 0)\nwhile f.read(8192): pass")) == ""


@pytest.mark.parametrize("file", ["'a.h5'", "open('a.h5', 'rb')"])
def test_the_cache_is_blamed_when_it_is_too_small_and_the_fix_works(bands, file):
    program = f"d = h5py.File({file}, %s)['wide']\nfor row in range(8): d[row]"
    text = page_text(run_python(program % ""))
    assert "cache is too small to read /wide by rows" in text and "20 chunks were read" in text
    setting = re.search(r"rdcc_nbytes=\d+, rdcc_nslots=\d+", text)[0]
    assert "cache" not in summaries(run_python(program % setting))


@pytest.mark.parametrize("program", [
    "for row in range(4):\n with h5py.File('a.h5') as f: f['wide'][row]",
    "raw = open('a.h5', 'rb', 0)\nfor row in range(4):\n with h5py.File(raw) as f: f['wide'][row]",
    "d = h5py.File('a.h5')['wide']\n"
    "for row in range(4):\n if not os.fork(): d[row]; os._exit(0)\n os.wait()",
    "d = h5py.File('a.h5', rdcc_nbytes=0)['narrow']\nfor row in range(8): d[row]",
    "d = h5py.File('a.h5', rdcc_nbytes=0)['plain']\nd[()], d[()]",
    "f = h5py.File('a.h5')\nfor row in range(8): f['narrow'][row]",
    "d = h5py.File('a.h5')['wide']\nd[()], d[()]",
    "d = h5py.File('a.h5')['wide'].id; fd = os.open('a.h5', 0)\n"
    "for c in [d.get_chunk_info(i) for i in range(10)] * 2: os.pread(fd, c.size, c.byte_offset)",
], ids=["reopened", "one file object", "processes", "off", "off, unfiltered", "dataset closed",
        "two passes", "no libhdf5"])
def test_the_cache_is_not_blamed_for_other_repeats(bands, program):
    trace = run_python(program)
    assert readscope_json("report", trace)["chunks_total"]["chunks_reread"] > 0
    assert "cache" not in summaries(trace)


def test_an_audit_can_turn_the_cache_off(bands):
    result = readscope_json("hdf5", "audit", "a.h5", "narrow", "--rows", "1", "--chunk-cache", "0")
    assert result["chunks_total"]["chunks_reread"] == 4
    assert "chunk-cache" not in {finding["kind"] for finding in result["findings"]}


def test_large_chunks_that_are_read_in_part_are_no_fault():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=np.zeros(2_100_000), chunks=(2_100_000,))
    assert "too large" not in summaries(run_python("h5py.File('a.h5')['x'][5:9]"))
    assert "too large" in summaries(run_python("h5py.File('a.h5')['x'][()]"))


@pytest.mark.parametrize("length, chunks", [(10, None), (3000, (10,)), (30_000, None)])
def test_nothing_is_asked_of_a_small_file(length, chunks):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=np.arange(length), chunks=chunks)
    assert audit_findings("a.h5") == {}
    assert summaries(run_python("h5py.File('a.h5')['x'][()]")) == ""


def test_heaps_that_fill_the_file_ahead_of_its_chunks():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("labels", data=[f"label {number}" for number in range(50000)],
                            dtype=h5py.string_dtype(), chunks=(50000,), compression="gzip")
    found = audit_findings("a.h5")
    assert "/labels" in found["global-heaps"]["evidence"]
    assert found["global-heaps"]["heap_bytes"] > 0.9 * os.path.getsize("a.h5")
    assert "heaps fill 9" in summaries(run_python("h5py.File('a.h5')['labels'][()]"))
    assert "heaps" not in summaries(run_python("h5py.File('a.h5')['labels'].shape"))


def test_paging_says_what_its_padding_costs():
    def write(**options):
        with h5py.File("a.h5", "w", **options) as file:
            for name in "abcdefghij":
                file.create_dataset(name, data=np.zeros(70_000, "u1"), chunks=(70_000,))
        return os.path.getsize("a.h5")

    before = write()
    fix = audit_findings("a.h5", "--max-page", "64k")["no-paging"]["fix"]
    growth = write(fs_strategy="page", fs_page_size=65536) - before
    stated = 1024 * float(re.search(r"add about ([\d.]+) KiB", fix)[1])
    assert before / 2 < growth <= stated < 1.3 * growth


def test_a_stored_map_gives_the_findings_of_its_file(bands):
    trace = run_python("f = h5py.File('a.h5'); d = f['wide']\n"
                       "for row in range(8): d[row]\nf['narrow'][()]")
    from_file = page_text(trace)
    readscope("hdf5", "save-maps", trace)
    os.remove("a.h5")
    assert page_text(trace) == from_file
    assert "cache is too small" in from_file and "/narrow are too small" in from_file


def test_files_that_rewriters_damage_get_advice_in_words(shared, tmp_path):
    for write in runpy.run_path(shared / "generators" / "make_hard_hdf5.py")["WRITERS"]:
        write(tmp_path / "a.h5")
        found = audit_findings("a.h5")
        assert bool(found) == (write.__name__ != "tiny")
        assert not any(REWRITERS.search(finding["fix"]) for finding in found.values())
