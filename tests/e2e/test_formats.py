"""What every format shares: its place in the source, and its stored maps."""
import os
import re
import shutil
import sys
import zlib
from pathlib import Path

import h5py
import pytest

from hdf5_witness import extents
from support import ROOT, readscope, record, report

SAMPLES = ROOT / "tests" / "data" / "stored-maps"
FORMATS = ROOT / "analyzer" / "formats"
NOT_CODE = re.compile(r"""/\*.*?\*/|//[^\n]*|'(?:\\.|[^'\\])*'|(?<!#include )"(?:\\.|[^"\\])*"|"""
                      r"""(?P<kept>(?<=#include )"[^"]*")""", re.S)


def test_only_the_registry_names_a_format_outside_its_folder():
    """Texts and comments may: options, help and keys that were released are among them. So may
    the clients that are simulated, some of which are called after their formats."""
    names = [path.name for path in FORMATS.iterdir() if path.is_dir()]
    assert {"hdf5", "spyre"} <= set(names)
    found = []
    for top in "analyzer", "arch", "common", "preload", "tracer":
        for path in (ROOT / top).rglob("*.[ch]"):
            if path.parent.name == "simulate":
                continue
            code = NOT_CODE.sub(lambda match: match["kept"] or "", path.read_text())
            found += [(str(path.relative_to(ROOT)), name) for name in names
                      if FORMATS / name not in path.parents
                      for _ in re.findall(f"(?<![a-z])(?<!&cache_)(?:lib)?{name}(?![a-z])",
                                          code, re.I)]
    assert sorted(found) == sorted(("common/formats.h", name) for name in names)


def number(value):
    return bytes([value & 0x7f | 0x80]) + number(value >> 7) if value > 0x7f else bytes([value])


def sealed(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


def sample_map(version):
    """All but its checksum, with the path of the copy here."""
    contents = (SAMPLES / f"version-{version}.map").read_bytes()
    assert contents[:9] == b"RSCOPMAP" + bytes([version]) and sealed(contents[:-4]) == contents
    return contents[:9] + bytes(Path("sample.h5").resolve()) + contents[contents.index(0):-4]


@pytest.fixture
def trace():
    shutil.copy(SAMPLES / "sample.h5", ".")
    os.utime("sample.h5", (1, 1))
    return record(sys.executable, "-c", "import h5py; f = h5py.File('sample.h5'); d = f['wide']\n"
                  "d[0], d[1], d.attrs['units'], open('sample.h5', 'rb').read()", flags=["--maps"])


def results(trace):
    page = readscope("report", trace, "--format", "html").stdout
    return (report(trace, "--by", "object,structure"),
            re.search(r'id="findings">.*?</section>', page, re.S)[0])


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_map_of_each_version_opens_whole(trace, version):
    [stored] = trace.glob("*.map")
    stored.unlink()
    rows, findings = results(trace)
    assert rows["complete"] and rows["chunks"] and "chunk cache is too small" in findings

    stored.write_bytes(sealed(sample_map(version)))
    assert results(trace) == (rows, findings)
    os.remove("sample.h5")
    rows_alone, findings_alone = results(trace)
    assert rows_alone == rows | ({"findings": []} if version == 1 else {})
    if version == 1:
        assert "Not judged" in findings_alone and "of version 1" in findings_alone
    else:
        assert findings_alone == findings


def test_maps_are_written_as_the_latest_sample(trace):
    [stored] = trace.glob("*.map")
    assert stored.read_bytes() == sealed(sample_map(2))


def test_facts_that_make_no_sense_are_not_judged(trace):
    [stored] = trace.glob("*.map")
    stored.write_bytes(sealed(sample_map(2).removesuffix(number(20000)) + number(0)))
    assert "describes a dataset wrongly" in results(trace)[1]


def test_libhdf5s_read_ahead_is_assumed_of_no_other_format():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=range(1000), chunks=(100,))
    chunk = extents("a.h5", "x")[0][0]
    trace = record(sys.executable, "-c",
                   f"import os; os.pread(os.open('a.h5', 0), 512, {chunk - 8})",
                   flags=["--maps"])
    [stored] = trace.glob("*.map")
    assert report(trace)["total"]["metadata_bytes"] == 8 and "chunks" not in report(trace)
    stored.write_bytes(sealed(stored.read_bytes()[:-4].replace(b"hdf5\0", b"other\0")))
    assert report(trace)["chunks_total"]["chunks_touched"] == 1


def test_a_stored_map_past_a_limit_gives_way_to_the_file(trace):
    [stored] = trace.glob("*.map")
    rows = report(trace, "--by", "object")["rows"]
    start = sample_map(2).partition(b"unattributed")[0][:-2]  # up to the count of names
    stored.write_bytes(sealed(start + number((1 << 25) + 1) + bytes(1 << 25) + b"more"))
    for limit in "33,554,432", "1 GiB":
        result = report(trace, "--by", "object")
        assert result["rows"] == rows and f"the limit of {limit}" in result["warnings"][0]
        os.truncate(stored, 1 << 40)
