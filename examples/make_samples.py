"""Writes sample.h5 and matrix.bin, the files that the other examples read, into a folder."""
import sys
from pathlib import Path

import h5py
import numpy


def make_samples(folder: Path) -> None:
    with h5py.File(folder / "sample.h5", "w") as file:
        for beam in range(6):
            group = file.create_group(f"beam{beam}")
            group.attrs["description"] = f"photons of beam {beam}"
            for name in ("latitude", "longitude", "height"):
                group.create_dataset(name, data=numpy.arange(100_000, dtype="f8"), chunks=(1000,),
                                     track_times=False)
    numpy.arange(1000 * 500, dtype="i8").tofile(folder / "matrix.bin")


if __name__ == "__main__":
    make_samples(Path(sys.argv[1]))
