"""Audits an archive on a Dask cluster: audit_archive.py SCHEDULER FOLDER SHARDS [OPTION...].

The workers need readscope on their PATH, and the folder in the same place.
"""
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from distributed import Client

AUDIT = ["readscope", "hdf5", "audit"]


def audit_shard(shard: int, count: int, folder: str) -> bytes:
    return subprocess.check_output([*AUDIT, "--shard", f"{shard}/{count}", "--format", "json",
                                    "--", folder])


def main(scheduler: str, folder: str, count: str, *options: str) -> int:
    client: Any = Client(scheduler)  # type: ignore[no-untyped-call]
    with client, tempfile.TemporaryDirectory() as scratch:
        shards = client.map(audit_shard, range(int(count)), count=int(count), folder=folder,
                            pure=False)
        paths = [Path(scratch, f"{number}.json") for number in range(len(shards))]
        for path, shard in zip(paths, shards):
            path.write_bytes(shard.result())
        return subprocess.call([*AUDIT, *options, "--merge", *map(str, paths)])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
