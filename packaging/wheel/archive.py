"""Writes beside a wheel a plain archive of the same tree, as `cmake --install` lays it out.

Usage: archive.py WHEEL
"""
import sys
import tarfile
import time
import zipfile
from pathlib import Path


def main(wheel: Path) -> None:
    name, version, *_, platform = wheel.stem.split("-")
    top = f"{name}-{version}"
    places = {f"{top}.data/data/": f"{top}/",
              f"{name}/": f"{top}/lib/python3/dist-packages/{name}/"}
    archive = wheel.with_name(f"{top}-{platform}.tar.gz")
    with zipfile.ZipFile(wheel) as source, tarfile.open(archive, "w:gz", compresslevel=6) as to:
        for file in source.infolist():
            for old, new in places.items():
                if file.filename.startswith(old) and not file.is_dir():
                    entry = tarfile.TarInfo(file.filename.replace(old, new, 1))
                    entry.size, entry.mtime = file.file_size, int(time.time())
                    entry.mode = 0o755 if file.external_attr >> 16 & 0o100 else 0o644
                    to.addfile(entry, source.open(file))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
