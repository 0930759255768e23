"""What a scan must keep true: any number of cores, bounded memory and work, buffers, lost files."""
import json
import os
import resource
import sys

import h5py
import pytest

from hdf5_samples import grid
from hdf5_witness import extents
from support import BUILD, readscope, readscope_json, record, report, rows, run

MAKE_TRACE = BUILD / "scripts" / "benchmarks" / "programs" / "make_trace"


def settings(**values):
    return {**os.environ, **{name: str(value) for name, value in values.items()}}


def python(program, *arguments, **options):
    return record(sys.executable, "-c", program, *arguments, **options)


@pytest.fixture
def granule(tmp_path):
    path = tmp_path / "granule.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("h", data=grid(100_000), chunks=(2000,))
        file["plain"] = grid(5000)
    return path


@pytest.mark.parametrize("shape, words", [
    (["scattered", 400_000, 7, 3], ["report", "--by", "process,file"]),
    (["loads", 300_000, 2, 2], ["report"]),
    (["scattered", 300_000, "GRANULE"], ["report", "--by", "phase,structure"]),
    (["scattered", 300_000, "GRANULE"], ["diff", "t.trace"]),
])
def test_cores_and_spilling_change_no_result(granule, tmp_path, shape, words):
    run(MAKE_TRACE, "t.trace", *[granule if word == "GRANULE" else word for word in shape])
    if words[0] == "diff":
        run(MAKE_TRACE, "other.trace", "scattered", 1000, granule)
    command = [*words, "other.trace" if words[0] == "diff" else "t.trace", "--format", "json"]
    (spill := tmp_path / "spill").mkdir()
    outputs = {readscope(*command, env=settings(READSCOPE_THREADS=cores, READSCOPE_MEMORY=memory,
                                                TMPDIR=spill)).stdout
               for cores, memory in [(1, "1G"), (5, "1G"), (1, 0), (3, "300k")]}
    assert len(outputs) == 1 and json.loads(outputs.pop())["complete"]
    assert not list(spill.iterdir())


def test_a_spill_with_no_room_is_a_clear_error(tmp_path):
    run(MAKE_TRACE, "t.trace", "scattered", 200_000)
    absent = settings(TMPDIR=tmp_path / "absent")
    assert readscope_json("report", "t.trace", env=absent)["total"]["reads"] == 200_000

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))

    for options, cause in [
            ({"env": {**absent, "READSCOPE_MEMORY": "0"}}, "absent: cannot keep a temporary"),
            ({"env": settings(READSCOPE_MEMORY=0), "preexec_fn": cap}, "File too large")]:
        result = readscope("report", "t.trace", status=2, **options)
        assert cause in result.stderr and "TMPDIR" in result.stderr and not result.stdout


def test_crossing_blocks_has_a_limit_that_can_be_raised(granule):
    trace = python("import sys\nfor _ in range(9): open(sys.argv[1], 'rb').read()", granule)
    refusal = readscope("report", trace, status=2, env=settings(READSCOPE_STEPS=100)).stderr
    assert "limit of 100 steps" in refusal and "READSCOPE_STEPS" in refusal
    assert readscope_json("report", trace, env=settings(READSCOPE_STEPS="1M"))["complete"]


def chunk_use(trace):
    [use] = report(trace, "--include", "*.h5")["chunks"]
    return use["chunks_touched"], use["chunks_reread"], use["unique_bytes"], use["reread_bytes"]


def test_filling_a_buffer_touches_no_chunk(granule):
    start, size = extents(granule, "h")[7]
    trace = python(f"import sys; open(sys.argv[1], 'rb').read()[{start}:{start + size}]", granule,
                   flags=["--buffers", "4k"])
    overlap = report(trace, "--include", "*.h5")["total"]["load_bytes"] - size  # memcpy's own
    assert chunk_use(trace) == (1, 0, size, overlap) and overlap < 1024
    by_object = rows(trace, "--by", "object", "--include", "*.h5")
    assert (by_object["/h"]["covered_bytes"], by_object["/plain"]["covered_bytes"]) == (size, 0)
    assert by_object["/plain"]["filled_bytes"] == by_object["/plain"]["unique_bytes"] > 0
    [line] = [line for line in readscope("report", trace).stdout.splitlines()
              if line.startswith("granule.h5")]
    assert f"{size / granule.stat().st_size:.1%}" in line and line.count("·") >= 22


@pytest.mark.parametrize("fills, uses, again", [(1, 1, 0), (2, 1, 1), (1, 2, 1)])
def test_using_a_buffer_is_not_reading_it_again(granule, fills, uses, again):
    start, size = extents(granule, "h")[3]
    trace = python("import os, sys; fd = os.open(sys.argv[1], 0)\n"
                   f"for _ in range({fills}): data = os.pread(fd, {size}, {start})\n"
                   f"for _ in range({uses}): sum(data)", granule, flags=["--buffers", "4k"])
    assert chunk_use(trace) == (1, again, size, again * size)
    result = report(trace, "--include", "*.h5")
    total = result["total"]
    assert (total["read_bytes"], total["load_bytes"]) == (fills * size, uses * size)
    assert (total["unique_bytes"], total["reread_factor"]) == (size, 1 + again)
    readscope("check", trace, "--include", "*.h5", "--max", "total.reread_factor=1.5", status=again)


def cut(path):
    os.truncate(path, 3000)


def replace_by_folder(path):
    path.unlink()
    path.mkdir()


def damage_unseen(path):
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"TREE", b"EERT"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def read_with_h5py(path):
    return python("import h5py, sys; h5py.File(sys.argv[1])['h'][:250]", path)


@pytest.mark.parametrize("harm", [os.unlink, os.utime, cut, replace_by_folder, damage_unseen])
def test_the_gate_needs_every_layout(granule, tmp_path, harm):
    trace = python("import sys; open(sys.argv[1], 'rb').read()", granule)
    readscope("check", trace, "--baseline", "b.json", "--update")
    readscope("check", trace, "--baseline", "b.json")
    harm(granule)
    for flags in [["--baseline", "b.json"], ["--baseline", "new.json", "--update"],
                  ["--max", "total.metadata_bytes=1G"],
                  ["--client", "s3fs", "--max", "total.requests=1000"]]:
        assert granule.name in readscope("check", trace, *flags, status=2).stderr, flags
    assert not (tmp_path / "new.json").exists()
    assert not readscope_json("diff", trace, trace)["complete"]
    assert granule.name in readscope("check", trace, "--max", "total.reads=1000").stderr


def test_the_gate_misses_the_objects_of_a_file_of_any_name(granule, tmp_path):
    path = granule.rename(tmp_path / "blob")
    trace = read_with_h5py(path)
    readscope("check", trace, "--baseline", "b.json", "--update")
    (tmp_path / "saved.json").write_text(json.dumps(report(trace, "--by", "phase,file,object")))
    path.unlink()
    assert "objects of blob" in readscope("check", trace, "--baseline", "b.json", status=2).stderr
    assert not readscope_json("diff", "saved.json", trace)["complete"]


def test_the_gate_passes_with_a_stored_map_or_without_a_plain_file(granule, tmp_path):
    (plain := tmp_path / "plain.bin").write_bytes(b"x")
    trace = python("import sys\nfor path in sys.argv[1:]: open(path, 'rb').read()", granule, plain)
    readscope("check", trace, "--baseline", "b.json", "--update")
    readscope("hdf5", "save-maps", trace)
    granule.unlink()
    plain.unlink()
    readscope("check", trace, "--baseline", "b.json")
