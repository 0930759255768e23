"""Small files of each format, and what the libraries that wrote them say of them."""
import atexit
import functools
import io
import json
import os
import pickle
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import netCDF4
import numpy as np
import tifffile

from support import conda, readscope_json, record, run


@functools.cache
def witnessed(job):
    """The folder in which a job of format_witness.py ran, and what it printed."""
    python, folder = conda("formats") / "bin" / "python", Path(tempfile.mkdtemp()).resolve()
    atexit.register(shutil.rmtree, folder)
    script = Path(__file__).with_name("format_witness.py")
    return folder, json.loads(run(python, script, job, cwd=folder).stdout)


def conda_python(code, **options):
    """Records a program that may use the witnesses."""
    return record(conda("formats") / "bin" / "python", "-c", code, **options)


def values(*shape, dtype="f4", seed=0):
    return np.random.default_rng(seed).integers(1, 120, shape).astype(dtype)


def mapped(path, *flags, **options):
    return readscope_json("map", path, *flags, **options)


def raw_rows(result):
    return sorted((row["offset"], row["length"], row["object"]) for row in result["rows"]
                  if row["raw"])


def whole_map(path, name):
    result = mapped(path)
    assert (result["format"], result["complete"], result["warnings"]) == (name, True, [])
    return result


def make_tar(path, names=("a.jpg", "a.cls"), size=700, **options):
    with tarfile.open(path, "w", **options) as archive:
        for number, name in enumerate(names):
            member = tarfile.TarInfo(name)
            member.size = size + number
            archive.addfile(member, io.BytesIO(values(member.size, dtype="u1", seed=number)))


def tar_extents(path):
    with tarfile.open(path) as archive:
        sizes = [(member, sum(size for _, size in member.sparse or [(0, member.size)]))
                 for member in archive if member.isfile()]
    return sorted((member.offset_data, size, member.name) for member, size in sizes if size)


def zip_extents(path):
    """zipfile leaves a member that it has opened at its first stored byte."""
    with zipfile.ZipFile(path) as archive:
        return sorted((archive.open(member)._fileobj.tell(), member.compress_size, member.filename)
                      for member in archive.infolist() if member.compress_size)


def make_checkpoint(path, protocol=2):
    """As torch.save lays one out, but whoever ran its pickle would make a folder."""
    class Tensor:
        def __init__(self, key):
            self.storage = slice(key)

        def __reduce__(self):
            return os.mkdir, ("ran", self.storage, 0, (3, 1 << 40), True, 0.5, None, {})

    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            return ("storage", float, value.stop, "cpu", 9) if isinstance(value, slice) else None
    pickled = io.BytesIO()
    model = {"embed.weight": Tensor("0"), "head.weight": Tensor("0")}
    Pickler(pickled, protocol).dump({"model": model, "state": {7: [b"step", Tensor("1")]}})
    members = {"data.pkl": pickled.getvalue(), "data/0": b"0" * 9, "data/1": b"1" * 9}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(f"net/{name}"), data)


def tiff_extents(path):
    def of_page(page, name):
        found = [(offset, length, name)
                 for offset, length in zip(page.dataoffsets, page.databytecounts) if length]
        for number, child in enumerate(page.pages or ()):
            found += of_page(child, f"{name}.{number}")
        return found
    with tifffile.TiffFile(path) as file:
        return sorted(extent for number, page in enumerate(file.pages)
                      for extent in of_page(page.aspage(), f"image {number}"))


def make_netcdf(path, kind="NETCDF3_CLASSIC", records=5, width=3, names=("wind", "flag")):
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.title = "odd"
        file.createDimension("time", None)
        file.createDimension("x", width)
        file.createVariable("height", "i2", ("x",))[:] = values(width, dtype="i2")
        file.createVariable("scalar", "f8")[...] = 4.5
        for seed, (name, dtype) in enumerate(zip(names, ("i2", "i1", "f8"))):
            variable = file.createVariable(name, dtype, ("time", "x"))
            variable.limits = np.array([1, 2, 3], "i2")
            variable[:records] = values(records, width, dtype=dtype, seed=seed + 1)
