"""libhdf5 2.x: as the library that reads, and as the writer of the files that are mapped."""
import html
import json
import sys

import h5py
import numpy as np
import pytest

from hdf5_witness import audit_counts
from support import ROOT, conda, readscope, readscope_json, record, run

WRITE_LATEST = """if 1:
    import h5py, numpy as np
    values = np.arange(24_000).reshape(120, 200)
    with h5py.File("a.h5", "w", libver="latest") as file:
        for name, options in dict(
                fixed={}, single=dict(chunks=(120, 200)), extensible=dict(maxshape=(None, 200)),
                tree=dict(maxshape=(None, None))).items():
            for compression in None, "gzip":
                file.create_dataset(f"{name}/{compression}", data=values, compression=compression,
                                    **{"chunks": (12, 10), **options})
        file.create_dataset("texts", data=["a" * n for n in range(900)], chunks=(100,),
                            dtype=h5py.string_dtype(), compression="gzip")
        file["texts"].attrs.update({f"key {n}": "text" for n in range(30)})
        pair = h5py.h5t.create(h5py.h5t.COMPOUND, 32)
        pair.insert(b"z", 0, h5py.h5t.COMPLEX_IEEE_F64LE)
        pair.insert(b"name", 16, h5py.h5t.py_create(h5py.string_dtype(), logical=True))
        for name, kind in (b"complex", h5py.h5t.COMPLEX_IEEE_F32LE), (b"pairs", pair):
            h5py.h5d.create(file.id, name, kind, h5py.h5s.create_simple((50,)))
        file["complex"][:] = 1j
        file["pairs"][:] = np.array([(1j, "b" * 5000)] * 50, file["pairs"].dtype)
        layout = h5py.VirtualLayout((2, 200), "i8")
        for row in range(2):
            layout[row] = h5py.VirtualSource(file["fixed/gzip"])[row]
        file.create_virtual_dataset("virtual", layout)
"""


@pytest.fixture
def new():
    return conda("hdf5-2")


def in_new_python(new, program):
    prelude = f"import sys; sys.path.append({str(ROOT / 'tests' / 'e2e')!r})\n"
    return run(new / "bin" / "python", "-B", "-c", prelude + program).stdout


def test_the_latest_format_is_mapped_as_its_library_reads_it(new):
    in_new_python(new, WRITE_LATEST)
    in_new_python(new, "import pathlib, hdf5_witness\n"
                       "hdf5_witness.check_map(pathlib.Path('a.h5'))")
    rows = readscope_json("hdf5", "map", "a.h5")["rows"]
    referrers = {name for row in rows for name in row.get("referrers", [])}
    assert referrers == {"/pairs", "/texts", "/virtual"}


def test_the_latest_format_is_audited_with_a_library_that_knows_it(new):
    in_new_python(new, WRITE_LATEST)
    for name in "tree/gzip", "texts", "complex", "pairs":
        result = readscope_json("hdf5", "audit", "a.h5", name, "--libhdf5", new, "--quick")
        real = in_new_python(new, "import json, hdf5_witness as witness\n"
                             f"print(json.dumps(witness.file_object_counts('a.h5', {name!r})))")
        assert audit_counts(result) == {key: tuple(row) for key, row in json.loads(real).items()}
    assert result["libhdf5"].startswith("2.")
    if h5py.version.hdf5_version_tuple < (2,):
        said = readscope("hdf5", "audit", "a.h5", status=2).stderr
        assert "newer format" in said and "--libhdf5" in said and h5py.version.hdf5_version in said


@pytest.fixture
def bands():
    """A row lies in 6.1 MiB of chunks: more than the cache of 1.x, and less than that of 2.x."""
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=np.zeros((8, 200_000)), chunks=(4, 20_000), compression=1)


def test_the_chunk_cache_is_that_of_the_chosen_library(new, bands):
    def audit(*flags):
        result = readscope_json("hdf5", "audit", "a.h5", "--rows", 1, *flags)
        return (result["chunk_cache_bytes"], audit_counts(result)["read"][0],
                "chunk-cache" in [finding["kind"] for finding in result["findings"]])

    assert audit("--libhdf5", new / "lib" / "libhdf5.so") == (8 << 20, 20, False)
    assert audit("--libhdf5", new, "--chunk-cache", "1M") == audit() == (1 << 20, 80, True)
    assert f"libhdf5 {h5py.version.hdf5_version} " in readscope("hdf5", "audit", "a.h5").stdout


def test_a_recorded_program_is_judged_by_its_own_librarys_cache(new):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=np.zeros((4, 400_000)), chunks=(4, 20_000), compression=1)
    program = "import h5py; x = h5py.File('a.h5')['x']; x[0], x[1]"
    for python, size in (new / "bin" / "python", "8.00"), (sys.executable, "1.00"):
        page = readscope("report", record(python, "-c", program), "--format", "html").stdout
        assert f"default cache holds {size} MiB" in html.unescape(page)


def test_the_line_of_an_audit_names_its_library_and_keeps_its_promise(new):
    in_new_python(new, WRITE_LATEST)
    before = readscope_json("hdf5", "audit", "a.h5", "tree/gzip", "--libhdf5", new)
    readscope(*before["command"].split()[1:])
    after = readscope_json("hdf5", "audit", "a.repacked.h5", "tree/gzip", "--libhdf5", new)
    assert after["cost"] == before["predicted"] and after["cost"]["reads"] < before["cost"]["reads"]


def test_what_is_no_libhdf5_is_refused(new, bands):
    for place, cause in [("nothing", "not a library"), (".", "nor a folder with libhdf5"),
                         ("a.h5", "ELF"), (new / "lib" / "libz.so.1", "is not libhdf5")]:
        assert cause in readscope("hdf5", "audit", "a.h5", "--libhdf5", place, status=2).stderr
