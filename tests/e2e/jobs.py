"""One small job for every command and way of using it, with the inputs that they all need."""
import shutil
import sys
import time

import h5py
import numpy

from format_samples import make_tar
from streams_support import (DEVICE, MS, PWR, RDMEM, TEMPR, chrome_trace, kineto_call,
                             kineto_kernel, rocprof_launch, ros_line, span_lines, spyre_file)
from support import ROOT, readscope

sys.path.append(str(ROOT / "scripts"))
from benchmarks.ctf import write_ctf  # noqa: E402

SECOND = 10**9
HOSTILE = 'naïve "name" <\x1b[31m> \udcff'  # the last stands for a byte that is not UTF-8
TABLE = ("text", "markdown", "json", "csv")

# A line, in which @ stands for the folder of inputs, and the formats that it takes.
JOBS = {
    "report @/a.trace --by phase,file,object": (*TABLE, "html"),
    "report @/a.trace --ib-trace @/robot.log --kernels @/rocprof.json": (*TABLE, "html"),
    "dump @/a.trace": ("jsonl", "csv", "perfetto", "folded"),
    "inventory @/a.trace": TABLE,
    "inventory @/program": TABLE,
    "simulate @/a.trace": TABLE,
    "simulate @/a.trace --sweep": TABLE,
    "simulate --ranges @/ranges.csv --size 9M --requests": (None,),
    "diff @/a.trace @/b.trace": TABLE,
    "check @/a.trace --max total.reads=999": TABLE,
    "map @/members.tar": TABLE,
    "hdf5 map @/data.h5": TABLE,
    "hdf5 extents @/data.h5 /x": (None,),
    "hdf5 audit @/data.h5": TABLE,
    "hdf5 advise @/data.h5 --select x[::3] --cache none": TABLE,
    "hdf5 verify @/data.h5 @/data.h5": TABLE,
    "spyre @/little.bin @/big.bin --sections": (*TABLE, "jsonl", "prometheus"),
    "ib-trace @/robot.log": TABLE,
    "ib-trace @/ctf": TABLE,
    "kernels @/rocprof.json all": TABLE,
    "kernels @/kineto.json all": TABLE,
}


def words_of(line, folder, form=None):
    words = [word.replace("@", str(folder)) for word in line.split()]
    return words + ["--format", form] if form else words


def make_streams(folder, start):
    def write(name, text):
        (folder / name).write_text(text, encoding="utf-8", errors="surrogateescape")

    metrics = {PWR: [423], TEMPR: [615], RDMEM: [1 << 40]}
    (folder / "little.bin").write_bytes(spyre_file((DEVICE, metrics)))
    (folder / "big.bin").write_bytes(spyre_file((DEVICE, metrics), order=">"))
    events = [(start + n * SECOND + late * (MS + n), f"[inference_{edge}] request_id=r{n}")
              for n in range(50) for edge, late in (("begin", 0), ("end", 7))]
    write("robot.log", "".join(ros_line(*event) for event in events)
          + ros_line(start, "[obs_receive] key=c\udcffé transport_ms=1.5")
          + span_lines("grasp", start, start + 3 * MS, request=HOSTILE))
    write_ctf(folder / "ctf", [(ns, "ib_trace.policy", message) for ns, message in events])
    since_boot = max(start - time.time_ns() + time.monotonic_ns(), SECOND)  # rocprof's clock
    write("rocprof.json", chrome_trace([
        event for n in range(50)
        for event in rocprof_launch(f"k{n % 3}", n % 2, since_boot + n * SECOND)]))
    write("kineto.json", chrome_trace([kineto_call(1, 10.5), kineto_kernel(1, 20.25, HOSTILE)]))
    write("ranges.csv", "offset,length\n0,8\n6000000,48\n")


def make_inputs(folder):
    folder.mkdir()
    with h5py.File(folder / "data.h5", "w") as file:
        file.create_dataset("x", data=numpy.arange(10_000.0), chunks=(100,))
        file[HOSTILE.encode(errors="surrogateescape")] = 1
    make_tar(folder / "members.tar", [HOSTILE, "plain"])
    shutil.copy("/bin/cat", folder / "program")
    for name, size in ("a", 5000), ("b", 9000):
        readscope("record", "--stacks", "-o", folder / f"{name}.trace", "--", "sh", "-c",
                  '[ -e "/dev/null/readscope/$1" ]; head -c $2 "$3" > /dev/null',
                  "sh", HOSTILE, size, folder / "data.h5")
    make_streams(folder, (folder / "a.trace/manifest").stat().st_mtime_ns - 25 * SECOND)
    return folder
