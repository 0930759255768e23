"""Each habit gets its finding, with its line; and a healthy run gets none."""
import os
import sys
from pathlib import Path

import h5py
import numpy
import pytest

from support import readscope, record, report

PRELUDE = "import mmap, multiprocessing, os; fd = os.open('data.bin', 0)\n"


def findings(body, *flags):
    Path("job.py").write_text(PRELUDE + body)
    return report(record(sys.executable, "job.py", flags=["--stacks", *flags]))["findings"]


@pytest.mark.parametrize("kind, body, flags, evidence", [
    ("tiny-reads", "for i in range(2000): os.read(fd, 16)", "", {"reads": 2000, "bytes": 32000}),
    ("reread", "for i in range(9): os.pread(fd, 1 << 20, 0)", "", {"repeated_bytes": 8 << 20}),
    ("reopened", "for i in range(99): os.pread(os.open('data.bin', 0), 4096, i << 12)", "",
     {"opens": 99}),
    ("every-worker", "def work(): os.pread(fd, 1 << 20, 0)\n"
     "for i in range(4): multiprocessing.Process(target=work).start()", "",
     {"processes": 4, "repeated_bytes": 3 << 20}),
    ("failed-lookups", "for i in range(900): os.path.exists(f'{i}.json')", "",
     {"failed_lookups": 900, "files": 900}),
    ("hardly-used", "os.pread(fd, 1 << 20, 0)[77]", "--buffers 64k",
     {"fetched_bytes": 1 << 20, "used_bytes": 1}),
    ("hardly-used", "mmap.mmap(fd, 1 << 20, mmap.MAP_SHARED | mmap.MAP_POPULATE, 1)[77]", "",
     {"fetched_bytes": 1 << 20, "used_bytes": 1}),
])
def test_each_habit(data, kind, body, flags, evidence):
    finding, = findings(body, *flags.split())
    assert finding["kind"] == kind and finding["caller"].endswith("(job.py:2)")
    assert finding["cost_ns"] > 0 and finding["summary"] and finding["evidence"] and finding["fix"]
    assert {key: finding[key] for key in evidence} == evidence


@pytest.mark.parametrize("advice, expected", [("NORMAL", ["wasted-read-ahead"]), ("RANDOM", [])])
def test_read_ahead_on_random_loads(advice, expected):
    with open("data.bin", "wb") as file:
        file.write(bytes(128 << 20))
        os.fsync(file.fileno())
    found = findings(f"""os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
mapping = mmap.mmap(fd, 0, prot=1); mapping.madvise(mmap.MADV_{advice})
for i in range(64): mapping[i * 37 % 64 << 21]""")
    if not report("out.trace")["total"]["disk_bytes"]:
        pytest.skip("this file system keeps its files in memory")
    assert [finding["kind"] for finding in found] == expected


def write_table(**options):
    with h5py.File("table.h5", "w") as file:
        file["other"] = numpy.arange(10)
        file.create_dataset("samples", data=numpy.ones((3000, 200)), **options)


@pytest.mark.parametrize("body", [
    "open('data.bin', 'rb').read()",
    "for line in open('data.bin', 'rb'): pass",
    "import h5py; h5py.File('table.h5')['samples'][:]",
    "import numpy; numpy.memmap('data.bin', 'u1', 'r').sum()",
    "for n in '123': os.access('/dev/null/readscope/' + n, 0); os.pread(fd, 1 << 20, 0)",
    "for i in range(4):\n"
    " multiprocessing.Process(target=os.pread, args=[fd, 1 << 18, i << 18]).start()",
    "for i in range(700): open(f'{i}.txt', 'w').write('x'); open(f'{i}.txt').read()",
])
def test_a_healthy_run_has_none(data, body):
    write_table(chunks=(500, 200))
    assert findings(body) == []


@pytest.mark.parametrize("options", [{}, {"chunks": (1, 200)},
                                     {"chunks": (3000, 50), "compression": "gzip"}])
def test_one_run_tells_a_loop_over_rows_its_file_line_and_dataset(options):
    write_table(**options)
    rows = 40 if "compression" in options else 3000
    Path("rows.py").write_text(f"""import h5py
samples = h5py.File('table.h5')['samples']
for row in range({rows}):
    samples[row]""")
    text = readscope("run", "--stacks", "--", sys.executable, "rows.py").stderr
    assert any("rows.py:4" in line and "/samples in table.h5" in line for line in text.split("\n"))
    if options:
        ending = text[text.index("Finding 1 of"):]
        assert "rows.py:4" in ending and "/samples" in ending and "Not counted" not in ending


def test_run_ends_with_the_three_worst(data):
    body = "for i in range(900): os.pread(fd, 8, {} + 8 * i)\n"
    Path("job.py").write_text(PRELUDE + "".join(body.format(n << 16) for n in range(5)))
    text = readscope("run", "--stacks", "-o", "kept", "--", sys.executable, "job.py").stderr
    found = report("kept")["findings"]
    assert text.count("Finding ") == 3 and len(found) == 5
    assert [finding["cost_ns"] for finding in found] == sorted(
        (finding["cost_ns"] for finding in found), reverse=True)
    assert found[0]["caller"] in text[text.index("Finding 1"):text.index("Finding 2")]
