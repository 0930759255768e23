"""A cut or damaged file gets a warning with the cause, at once, and its reads still count."""
import json
import os
import random
import resource
import struct
import sys
from pathlib import Path

import pytest

from format_samples import mapped, raw_rows
from support import ROOT, readscope, record, report

CORPUS = ROOT / "tests" / "fuzz" / "corpus"
SAMPLES = ["parquet/indexed", "safetensors/two", "gguf/little", "npy/two", "zip/wide", "tar/pax",
           "tiff/little", "netcdf/classic", "zarr/shard", "zarr/version2"]
HUGE = 1 << 62


def place(sample):
    """Writes the sample, and gives its path."""
    contents, path = (CORPUS / sample).read_bytes(), Path("blob")
    if sample.startswith("zarr"):
        metadata, contents = contents.split(b"\0", 1)
        os.makedirs("store/c/0")
        is_shard = sample.endswith("shard")
        Path("store", "zarr.json" if is_shard else ".zarray").write_bytes(metadata)
        path = Path("store", "c/0/0" if is_shard else "0.0")
    path.write_bytes(contents)
    return path


def refusal(path):
    """With little memory and time."""
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (128 << 20,) * 2)
    result = mapped(path, status=2, preexec_fn=limit, timeout=10)
    assert not result["complete"] and result["warnings"][0].startswith(f"{path}: ")
    return result["warnings"][0]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_cut_file_is_named_and_counted(sample):
    path = place(sample)
    whole = raw_rows(mapped(path))
    size = whole[-1][0] + whole[-1][1] - 1
    os.truncate(path, size)
    assert "is cut" in refusal(path)
    kept = raw_rows(mapped(path, status=2))
    assert all(row in whole or row[0] + row[1] == size for row in kept)
    trace = record(sys.executable, "-c", f"open('{path}', 'rb').read()")
    result = report(trace, "--by", "object")
    assert not result["complete"] and "is cut" in result["warnings"][0]
    assert result["total"]["read_bytes"] == size
    assert report(trace)["complete"] and "is cut" in report(trace)["warnings"][0]


@pytest.mark.parametrize("sample", SAMPLES)
def test_changed_bytes_never_give_a_block_outside_the_file(sample):
    contents, dice = place(sample).read_bytes(), random.Random(sample)
    os.makedirs("store/c/0", exist_ok=True)
    for number in range(300):
        changed = bytearray(contents)
        for _ in range(3):
            changed[dice.randrange(len(changed))] = dice.choice([0, 1, 127, 255])
        Path("store/c/0", str(number)).write_bytes(changed)
    done = readscope("map", "store", "--format", "json", status=None)
    result = json.loads(done.stdout)
    assert done.returncode == (0 if result["complete"] else 2)
    assert all(row["offset"] + row["length"] <= os.path.getsize(f"store/{row['file']}")
               for row in result["rows"])


def safetensors(header):
    return struct.pack("<Q", len(header)) + header


def npy(header):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


def gguf(tensors, pairs, rest=b""):
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, pairs) + rest


def tiff(*entries, following=0):
    return b"II*\0" + struct.pack("<IH", 8, len(entries)) \
        + b"".join(struct.pack("<HHII", *entry) for entry in entries) + struct.pack("<I", following)


def netcdf_records(count):
    def variable(name, start):
        return struct.pack(">I4s7I", 1, name, 1, 0, 0, 0, 4, 4, start)
    return b"CDF\1" + struct.pack(">4I4s5I", count, 10, 1, 1, b"t", 0, 0, 0, 11, 2) \
        + variable(b"a", 200) + variable(b"b", 204)


CASES = {
    "header": (struct.pack("<Q", 1 << 31) + b'{"', "header at offset 8 is larger than the limit"),
    "json": (safetensors(b'{"a" 1}'), "in its header"),
    "offsets": (safetensors(b'{"a": {"data_offsets": [8, 4]}}'), "a has no valid data_offsets"),
    "overlap": (safetensors(b'{"a": {"data_offsets": [0, 8]}, "b": {"data_offsets": [4, 9]}}'),
                "the tensor of b at offset 74 overlaps the tensor of a"),
    "tensors": (gguf(HUGE, 0), "runs past the end"),
    "strings": (gguf(0, 1, struct.pack("<QIIQ", 0, 9, 8, 1 << 30)), "larger than the limit"),
    "nesting": (gguf(0, 1, struct.pack("<QI", 0, 9) + struct.pack("<IQ", 9, 1) * 99), "too deeply"),
    "gguf 9": (b"GGUF\x09\0\0\0", "version 9"),
    "shape": (npy(b"{'descr': '<f8', 'shape': (%d, %d)}" % (HUGE, HUGE)), "runs past the end"),
    "type": (npy(b"{'descr': " + b"[('a', " * 999), "gives no type and shape"),
    "no footer": (b"PAR1\x15", "has no footer"),
    "no directory": (b"PK\3\4", "has no central directory"),
    "loop": (tiff((256, 4, 1, 1), following=8), "form a loop"),
    "tiles": (tiff((256, 4, 1, 1 << 18), (257, 4, 1, 1 << 18), (322, 4, 1, 16), (323, 4, 1, 16),
                   (324, 4, 1 << 31, 99), (325, 4, 1 << 31, 99)), "tile table of image 0"),
    "dimensions": (b"CDF\5" + struct.pack(">QIQ", 0, 10, HUGE), "dimension list at offset 12 runs"),
    "records": (netcdf_records(1 << 28), "more blocks than the limit"),
    "checksum": (b"name".ljust(257, b"\0") + b"ustar\x0000", "at offset 0"),
}


@pytest.mark.parametrize("case", CASES)
def test_sizes_and_counts_are_checked_first(case):
    contents, cause = CASES[case]
    Path("blob").write_bytes(contents)
    os.truncate("blob", 4 << 30)
    assert cause in refusal("blob")


@pytest.mark.parametrize("footer, length, cause", [
    (b"", 1 << 31, "claims 2,147,483,648 bytes"),
    (b"\x49\xfc\xff\xff\xff\x7f", 6, "cannot be decoded"),
    (b"\x1c" * 9999, 9999, "cannot be decoded")], ids=["length", "count", "depth"])
def test_a_parquet_footer_that_lies(footer, length, cause):
    Path("blob").write_bytes(b"PAR1" + footer + struct.pack("<I", length) + b"PAR1")
    assert cause in refusal("blob")


@pytest.mark.parametrize("old, new, cause", [
    (b"]", b"", "zarr.json"),
    (b'"chunk_shape": [2, 2]', b'"chunk_shape": [0, 2]', "no valid shape"),
    (b'"chunk_shape": [4, 4]', b'"chunk_shape": [4e9, 4e9]', "shard index at offset 0 runs past")])
def test_zarr_metadata_that_lies(old, new, cause):
    path, metadata = place("zarr/shard"), Path("store/zarr.json")
    metadata.write_bytes(metadata.read_bytes().replace(old, new))
    assert cause in refusal(path)
