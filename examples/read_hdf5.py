"""Opens an HDF5 file, lists it, and reads one dataset: read_hdf5.py FILE DATASET."""
import sys

import h5py

from readscope import phase


def describe(_name: str, item: object) -> None:
    if isinstance(item, h5py.Dataset):
        _ = item.shape, item.dtype


def read(path: str, dataset: str) -> None:
    with phase("open"):
        file = h5py.File(path, "r")
    with phase("list"):
        file.visititems(describe)
    with phase("read"):
        _ = file[dataset][()]
    file.close()


if __name__ == "__main__":
    read(*sys.argv[1:])
