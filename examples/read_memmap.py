"""Takes a column and a row from a mapped 1000 by 500 matrix: read_memmap.py FILE."""
import sys

import numpy

from readscope import phase


def read(path: str) -> None:
    matrix = numpy.memmap(path, "i8", "r", shape=(1000, 500))
    with phase("column"):
        matrix[:, 7].copy()
    with phase("row"):
        matrix[7, :].copy()


if __name__ == "__main__":
    read(sys.argv[1])
