"""A stand-in for a robot's inference loop, with known numbers: inference_loop.py prepare|run.

It reads an HDF5 file, logs ib_trace events and keeps a Spyre metric file up to date, all in the
current folder. `prepare` writes model.h5; `run` is what to record.
"""
import logging
import os
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import h5py
import numpy

from readscope import phase

REQUESTS = 10
SLOW_REQUEST = 7  # passes through the layers three times
LAYERS = 4
LAYER_BYTES = 16384
FRAME_BYTES = 4096
LAYER_SECONDS = 0.02
PREPROCESS_SECONDS = 0.04
IDLE_WATTS, PREPROCESS_WATTS, INFERENCE_WATTS = 20, 40, 100
DEVICE_MIB = 900

log = logging.getLogger("ib_trace.policy")


class Device:
    """Writes a metric file as the Spyre runtime does: in place, under the updating mark."""

    def __init__(self, path: str) -> None:
        self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
        self.sequence = 0
        self.draw(IDLE_WATTS)

    def section(self, section_id: int, metrics: dict[int, int]) -> bytes:
        size = 32 + 16 * len(metrics)
        return (struct.pack("=IIIIQII", section_id, size, self.sequence, len(metrics), 0, 100, 0)
                + b"".join(struct.pack("=II", metric_id, 1) for metric_id in metrics)
                + struct.pack(f"={len(metrics)}Q", *metrics.values()))

    def draw(self, watts: int) -> None:
        self.sequence += 1
        celsius = 30 + watts // 4
        sections = {0x20: self.section(0x20, {0x10: watts * 10, 0x11: celsius * 10}),
                    0x10: self.section(0x10, {0x82: DEVICE_MIB})}
        body = (b"".join(struct.pack("=II", key, len(data)) for key, data in sections.items())
                + b"".join(sections.values()))
        header = struct.pack("=4sI4BIQQ", b"!iuM", 32 + len(body), 1, 0, 0, 1, len(sections),
                             time.time_ns() // 1_000_000, 0)
        os.pwrite(self.descriptor, header + body, 0)
        os.pwrite(self.descriptor, b"A", 0)


def event(name: str, request: int) -> None:
    log.info("[%s] request_id=r%d _ts_ns=%d", name, request, time.time_ns())


@contextmanager
def stage(name: str, request: int, device: Device, watts: int) -> Iterator[None]:
    device.draw(watts)
    event(f"{name}_begin", request)
    yield
    event(f"{name}_end", request)
    device.draw(IDLE_WATTS)


def serve(request: int, frames: h5py.Dataset, layers: h5py.Dataset, device: Device) -> None:
    event("dispatch_request", request)
    with stage("preprocess", request, device, PREPROCESS_WATTS):
        _ = frames[request]
        time.sleep(PREPROCESS_SECONDS)
    with stage("inference", request, device, INFERENCE_WATTS):
        for layer in list(range(LAYERS)) * (3 if request == SLOW_REQUEST else 1):
            _ = layers[layer]
            time.sleep(LAYER_SECONDS)
    event("action_execute", request)


def run() -> None:
    logging.basicConfig(filename="loop.log", filemode="w", level=logging.INFO)
    device = Device("metrics.0000:1a:00.0")
    with phase("load"):
        model = h5py.File("model.h5", "r", rdcc_nbytes=0)  # no cache: each chunk is one read
        frames, layers = model["frames"], model["layers"]
        _ = frames[0], layers[0]  # brings in the chunk indexes
        time.sleep(0.1)
    with phase("serve"):
        for request in range(REQUESTS):
            serve(request, frames, layers, device)
    model.close()


def prepare() -> None:
    with h5py.File("model.h5", "w") as model:
        for name, count, size in ("frames", REQUESTS, FRAME_BYTES), ("layers", LAYERS, LAYER_BYTES):
            model.create_dataset(name, data=numpy.ones((count, size), "u1"), chunks=(1, size))


if __name__ == "__main__":
    if sys.argv[1:] not in (["prepare"], ["run"]):
        sys.exit(__doc__)
    (prepare if sys.argv[1] == "prepare" else run)()
