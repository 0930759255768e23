"""`hdf5 repack` keeps everything, by h5py's word, and lays it out for range reads."""
import os
import random
import re
import shutil
import sys
from pathlib import Path

import fsspec
import h5py
import numpy as np
import pytest

from hdf5_contents import differing
from hdf5_samples import TEXT, grid
from range_server import serving
from repack_samples import SAMPLES, addresses_in_sequences, write
from support import BUILD, ROOT, readscope, readscope_json, run

KIB, MIB = 1 << 10, 1 << 20


def repack(source, *flags, output="out.h5"):
    return readscope_json("hdf5", "repack", source, output, *flags)


def blocks(path="out.h5"):
    return readscope_json("hdf5", "map", path)["rows"]


def metadata_after_data(path="out.h5"):
    rows = blocks(path)
    first = min((row["offset"] for row in rows if row["raw"]), default=float("inf"))
    return {row["structure"] for row in rows if not row["raw"] and row["offset"] > first}


def scatter(path, count, size, chunk=100, **options):
    """Datasets that are written side by side and backwards, with strings between them."""
    with h5py.File(path, "w", **options) as file:
        datasets = []
        for number in range(count):
            dataset = file.create_dataset(f"g{number % 20}/x{number}", size, "f8", chunks=chunk)
            for key in "units", "long_name", "source":
                dataset.attrs[key] = f"{key} of the variable with the number {number}"
            dataset[-chunk:] = number
            datasets.append(dataset)
        for start in range(size - 2 * chunk, -1, -chunk):
            for dataset in datasets:
                dataset[start:start + chunk] = start
                dataset.flush()
    return path


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"paged_arrays"}))  # slow in h5py
def test_a_sample_keeps_all_that_it_has(name, tmp_path):
    Path("values.bin").write_bytes(bytes(range(40)))
    path = write(name, tmp_path)
    before, status = path.read_bytes(), path.stat()
    result = repack(path)
    assert differing(path, "out.h5") == []
    assert result["verified"] and result["output_bytes"] == os.path.getsize("out.h5")
    assert result["output_bytes"] < 1.2 * len(before) + 2 * KIB
    among_data = {"global heap", "link fractal heap" if name == "dense_storage" else ""}
    assert metadata_after_data() <= among_data  # as the manual says
    assert path.read_bytes() == before and path.stat().st_ctime_ns == status.st_ctime_ns


@pytest.mark.parametrize("name", ["references", "scales_latest", "types", "heap_users", "virtual"])
def test_a_sample_keeps_all_that_it_has_in_pages(name, tmp_path):
    path = write(name, tmp_path)
    assert repack(path, "--page-size", "4k")["page_size"] == 4 * KIB
    assert differing(path, "out.h5") == []
    with h5py.File("out.h5", page_buf_size=MIB) as file:
        assert file.id.get_create_plist().get_file_space_page_size() == 4 * KIB


def test_public_files_and_hard_ones(shared):
    shutil.copytree(shared / "data" / "hdf5", "files", copy_function=shutil.copyfile,
                    ignore=shutil.ignore_patterns("licences", "*.tsv"))
    os.chmod("files", 0o755)
    run(sys.executable, shared / "generators" / "make_hard_hdf5.py", "files")
    paths, refused = sorted(Path("files").iterdir()), {}
    for path in paths:
        done = readscope("hdf5", "repack", path, f"{path}.out", status=None)
        if done.returncode:
            refused[path.name] = done.stderr
            assert done.returncode == 2 and not os.path.exists(f"{path}.out")
        else:
            assert differing(path, f"{path}.out") == [], path
            assert metadata_after_data(f"{path}.out") <= {"global heap"}, path
    assert len(paths) >= 49 and sorted(refused) == ["h5repack_int32le_1d_ex.h5", "twithub513.h5"]
    assert "/dset: its values are in the external file" in refused["h5repack_int32le_1d_ex.h5"]
    assert "udlink is of the user-defined class" in refused["twithub513.h5"]


def test_references_in_sequences_follow_their_targets():
    with h5py.File("in.h5", "w") as file:
        file["z"], file["y"] = grid(5000), grid(3)
        addresses_in_sequences(file, "lists", [["z", "y", "z"], [], ["y"]])
    repack("in.h5")
    dumps = [run("h5dump", "-d", "lists", name).stdout for name in ("in.h5", "out.h5")]
    targets = [[word.strip('",()') for word in dump.split() if word.startswith('"/')]
               for dump in dumps]
    assert dumps[0] != dumps[1] and targets[0] == targets[1] != []


def test_comments_and_stored_chunks_are_kept(tmp_path):
    repack(write("names_and_attributes", tmp_path), output="names.h5")
    with h5py.File("names.h5") as file:
        assert file.id.get_comment(b"-x") == b"a comment"
    path = write("filters", tmp_path)
    repack(path)
    with h5py.File(path) as before, h5py.File("out.h5") as after:
        for name, dataset in before.items():
            corner = (0,) * dataset.ndim
            assert dataset.id.read_direct_chunk(corner) == after[name].id.read_direct_chunk(corner)
            filters = [file[name].id.get_create_plist().get_filter(0) for file in (before, after)]
            assert filters[0] == filters[1]


@pytest.mark.parametrize("libver, user_block", [("earliest", 0), ("latest", 0), ("earliest", 512)])
def test_metadata_comes_first_and_chunks_in_reading_order(libver, user_block):
    scatter("in.h5", 30, 2000, libver=libver, userblock_size=user_block)
    with h5py.File("in.h5", "r+", libver=libver) as file:
        file.create_dataset("many", data=grid(70, 70), chunks=(1, 1), compression="gzip")
        file["g3/x3"].attrs.update({f"a{i}": grid(300 * i) for i in range(12)})
        file["words"] = np.array(["word"] * 999, TEXT)
        file.create_dataset("zdefault", (3,), TEXT, fillvalue="none")
    assert "global heap" in metadata_after_data("in.h5")
    assert repack("in.h5")["page_size"] is None
    assert metadata_after_data() == set()
    chunks = [(row["object"], row["coordinates"]) for row in blocks() if "coordinates" in row]
    assert len(chunks) == 600 + 4900
    assert chunks == sorted(chunks, key=lambda chunk: (chunk[0].split("/"), chunk[1]))


@pytest.mark.parametrize("page", ["16k", "1M"])
def test_metadata_comes_first_in_pages(page):
    repack(scatter("in.h5", 60, 1000), "--page-size", page)
    assert metadata_after_data() == set()


@pytest.mark.parametrize("track_order", [False, True])
def test_listing_500_datasets_takes_a_tenth_of_the_requests(track_order):
    with h5py.File("in.h5", "w", track_order=track_order) as file:
        for number in random.Random(1).sample(range(500), 500):
            dataset = file.create_dataset(f"x{number}", data=np.zeros((40, 250)), chunks=(4, 250))
            dataset.attrs.update(units="metres", title=f"variable {number} " * 3)
    repack("in.h5")
    counts = []
    for name in "in.h5", "out.h5":
        with serving(Path(name)) as (url, requests), \
                fsspec.open(url, block_size=MIB, cache_type="readahead") as stream, \
                h5py.File(stream) as file:
            file.visititems(lambda _, member: dict(member.attrs).clear())
            counts.append(len(requests))
    assert counts[1] <= min(counts[0] / 10, 15)


def make_sparse(path, chunk_count, chunk_bytes, **options):
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    creation.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    with h5py.File(path, "w", **options) as file:
        file.create_dataset("x", (chunk_count * chunk_bytes,), "u1", chunks=(chunk_bytes,),
                            dcpl=creation)
    return path


def test_pages_are_chosen_only_where_they_pay():
    assert repack(make_sparse("small.h5", 4000, 32 * KIB), output="a")["page_size"] == MIB
    assert repack("small.h5", "--page-size", "0", output="b")["page_size"] is None
    assert repack(make_sparse("large.h5", 12, 9 * 10 ** 6), output="c")["page_size"] is None
    for name in "abc":
        os.unlink(name)


def test_pages_that_waste_room_are_not_silent():
    make_sparse("in.h5", 10, 70_000, fs_strategy="page", fs_page_size=64 * KIB)
    dropped = repack("in.h5", output="a")
    assert dropped["page_size"] is None and "are given up" in dropped["warnings"][0]
    asked = repack("in.h5", "--page-size", "64k", output="b")
    assert asked["output_bytes"] > 1.8 * dropped["output_bytes"]
    assert "pages of 64.0 KiB make b 1.31 MiB" in asked["warnings"][0]
    make_sparse("tight.h5", 200, 16 * KIB, fs_strategy="page", fs_page_size=64 * KIB)
    assert repack("tight.h5", output="c")["page_size"] == 64 * KIB


@pytest.mark.parametrize("seed", range(4))
def test_any_new_chunks_hold_the_same_values(seed):
    chance, flags, wanted = random.Random(seed), [], {}
    with h5py.File("in.h5", "w", libver=("earliest", "latest")[seed % 2]) as file:
        for number in range(25):
            shape = [chance.randint(1, 14) for _ in range(chance.randint(1, 3))]
            old, new = ([chance.randint(1, length) for length in shape] for _ in range(2))
            kind = chance.choice(["i2", ">f8", TEXT, [("a", "u1"), ("b", "f4")]])
            options = chance.choice([{}, {"chunks": tuple(old)}, {
                "chunks": tuple(old), "compression": chance.choice(["gzip", "lzf"]),
                "maxshape": tuple(chance.choice([None, length]) for length in shape)}])
            dataset = file.create_dataset(f"d={number}", shape, kind, **options,
                                          fillvalue=7 if kind == "i2" else None)
            for _ in range(chance.randint(0, 3)):
                box = tuple(slice(start := chance.randrange(n), chance.randint(start + 1, n))
                            for n in shape)
                values = grid(*dataset[box].shape)
                dataset[box] = (values.astype(str) if kind is TEXT else values).astype(kind)
            flags += ["--chunks", f"d={number}=" + "x".join(map(str, new))]
            wanted[dataset.name] = tuple(new)
    repack("in.h5", *flags)
    assert differing("in.h5", "out.h5") == []
    with h5py.File("out.h5") as file:
        assert {name: file[name].chunks for name in wanted} == wanted


def test_new_chunks_keep_filters_and_leave_unwritten_parts_unwritten(tmp_path):
    path = write("filters", tmp_path)
    names = ["lzf", "szip", "checked", "packed", "early", "plain edges", "bits"]
    flags = [word for name in names for word in ("--chunks", f"{name}=30 X 9")]
    assert repack(path, *flags, "--chunks", "lossy=16x16")["datasets_rechunked"] == len(names)
    assert differing(path, "out.h5") == []
    repack(write("little_or_nothing", tmp_path), "--chunks", "sparse=100x100", output="sparse.h5")
    with h5py.File("sparse.h5") as file:
        assert file["sparse"].id.get_num_chunks() == 1
        assert list(file["sparse"][77, 10 ** 5 - 1:10 ** 5 + 1]) == [-9, 1]


def test_compact_data_gets_chunks_through_any_link(tmp_path):
    Path("values.bin").write_bytes(bytes(40))
    path = write("data_elsewhere", tmp_path)
    repack(path, "--chunks", "group/loop/compact=4", "--chunks", "/group/soft=3")
    with h5py.File("out.h5") as file:
        assert (file["compact"].chunks, file["source"].chunks) == ((4,), (3,))
    assert differing(path, "out.h5") == []


def test_a_user_block_that_was_added_later_is_kept(tmp_path):
    Path("header").write_text("a header " * 99)
    run("h5jam", "-i", write("references", tmp_path), "-u", "header", "-o", "in.h5")
    assert repack("in.h5")["warnings"] == [] and differing("in.h5", "out.h5") == []
    assert Path("out.h5").read_bytes().startswith(b"a header ")


def test_maps_become_series_through_a_scratch_file():
    cube = np.random.default_rng(1).integers(0, 9, (140, 1000, 1000), "u1")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("cube", data=cube, chunks=(1, 1000, 1000))
    repack("in.h5", "--chunks", "cube=140x50x50", "--page-size", "0")
    with h5py.File("out.h5") as file:
        assert np.array_equal(file["cube"][:], cube)
    corners = [row["coordinates"] for row in blocks() if row["raw"]]
    assert corners == sorted(corners) and sorted(os.listdir()) == ["in.h5", "out.h5"]
    os.unlink("in.h5")
    os.unlink("out.h5")


def test_the_manual_works_as_written():
    [block] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "repack.md").read_text(), re.S)
    path = f"{BUILD}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    assert "are the same" in run("sh", "-ec", block, env={**os.environ, "PATH": path}).stdout


def test_the_result_is_the_same_each_time_and_in_every_format(tmp_path):
    path = write("scales", tmp_path)
    path.chmod(0o400)
    results = {form: readscope("hdf5", "repack", path, form, "--format", form).stdout
               for form in ("text", "markdown", "csv")}
    assert "verified to be the same" in results["text"] and "| before |" in results["markdown"]
    assert results["csv"].startswith("input,output,verified,libhdf5,input_bytes,output_bytes,")
    assert len({Path(form).read_bytes() for form in results}) == 1
    assert os.stat("text").st_mode & 0o777 == 0o600
