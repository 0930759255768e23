"""When `hdf5 repack` cannot finish, it says why, and leaves the folder as it was."""
import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

from hdf5_contents import differing
from hdf5_samples import TEXT, grid
from repack_samples import ABSENT_FILTER, write
from support import READSCOPE, readscope, run
from terminal import Terminal


def folder_contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(*words, **options):
    before = folder_contents()
    done = readscope("hdf5", "repack", *words, status=2, **options)
    assert folder_contents() == before and not done.stdout
    return done.stderr


@pytest.mark.parametrize("sample, flags, cause", [
    ("filters", "--chunks coded=50", "/coded: new chunks need filter 40123"),
    ("filters", "--chunks lossy=5x5", "/lossy: new chunks would change its values"),
    ("filters", "--chunks lzf=5", "/lzf: it has 2 axes, and --chunks gives 1 length"),
    ("filters", "--chunks lzf=41x5", "a chunk of 41x5 does not fit in its shape"),
    ("filters", "--chunks lzf=4x5 --chunks /lzf=5x4", "/lzf: --chunks gives it two shapes"),
    ("filters", "--chunks lzg=4x5", "no dataset is named lzg; did you mean '/lzf'?"),
    ("filters", "--chunks lzf=0x5", "expected a dataset, = and lengths above 0"),
    ("filters", "--chunks lzf=-4x5", "expected a dataset"),
    ("filters", "--chunks lzf", "expected a dataset"),
    ("filters", "--chunks lzf=", "expected a dataset"),
    ("filters", "--page-size 100", "--page-size must be from 512 bytes"),
    ("filters", "--libhdf5 /", "--libhdf5 /: not a library"),
    ("little_or_nothing", "--chunks sparse=99999x99999", "passes the limit of 2 GiB"),
    ("little_or_nothing", "--chunks word=1", "/word: it has 0 axes"),
    ("virtual", "--chunks rows=1x4", "/rows: its values are in other datasets"),
    ("user_block", "--page-size 4k", "user block of 2.00 KiB is no multiple of pages of 4.00 KiB"),
    ("data_elsewhere", "", "/external: its values are in the external file values.bin"),
])
def test_what_cannot_be_done_is_refused_by_name(sample, flags, cause, tmp_path):
    assert cause in refusal(write(sample, tmp_path), "out.h5", *flags.split())


def test_what_cannot_be_kept_is_refused_by_name():
    with h5py.File("stale.h5", "w") as file:
        file["x"], file["y"] = grid(3), grid(3)
        file["y"].attrs["to"] = file["x"].ref
        del file["x"]
    assert "/y, attribute to: it holds a reference to an object that was deleted" in refusal(
        "stale.h5", "out.h5")
    with h5py.File("coded.h5", "w") as file:
        file.create_dataset("words", (2,), TEXT, chunks=(2,), compression=ABSENT_FILTER,
                            allow_unknown_filter=True).id.write_direct_chunk((0,), b"x" * 9)
    assert "/words: its values point to others, and so need filter 40123" in refusal(
        "coded.h5", "out.h5")


def test_a_copy_that_would_lose_its_sources_is_refused(tmp_path):
    for folder in "in", "out":
        os.mkdir(folder)
    path = write("virtual", tmp_path / "in")
    assert "its source virtual.h5.0 is not found" in refusal(path, "out/a.h5")
    done = readscope("hdf5", "repack", path, "out/a.h5",
                     env={**os.environ, "HDF5_VDS_PREFIX": str(path.parent)})
    assert "virtual.h5.0, which lies beside" in done.stderr


def test_no_file_is_replaced(tmp_path):
    path = write("scales", tmp_path)
    os.link(path, "hard")
    os.symlink("nowhere", "dangling")
    os.mkdir("folder")
    for output in path, "hard", "dangling", "folder", "/dev/null":
        assert "it exists" in refusal(path, output)
    for output in "missing/out.h5", "", "missing/", "x" * 300:
        assert "error: " + output in refusal(path, output)


def test_what_is_no_sound_file_is_refused(tmp_path):
    whole = write("scales", tmp_path).read_bytes()
    Path("cut.h5").write_bytes(whole[:len(whole) // 2])
    Path("text.h5").write_text("a,b\n")
    os.mkfifo("pipe")
    for name, cause in {"cut.h5": "cut short", "text.h5": "not an HDF5 file", "pipe": "a pipe",
                        ".": "a directory", "absent": "No such file"}.items():
        assert f"{name}: " in (said := refusal(name, "out.h5")) and cause in said
    with h5py.File("scales.h5", "r+"):
        assert "open for writing" in refusal("scales.h5", "out.h5")


def test_damage_gives_a_refusal_or_a_true_copy(tmp_path):
    chance = random.Random(1)
    whole = write("references", tmp_path).read_bytes()
    for _ in range(25):
        damaged = bytearray(whole)
        for _ in range(6):
            damaged[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        Path("in.h5").write_bytes(damaged)
        done = readscope("hdf5", "repack", "in.h5", "out.h5", "--timeout", "2", status=None)
        assert (done.returncode, os.path.exists("out.h5")) in [(0, True), (2, False)]
        if done.returncode:
            assert "in.h5" in done.stderr
        else:
            assert differing("in.h5", "out.h5") == []
            os.unlink("out.h5")


def test_bytes_after_the_end_are_not_dropped_in_silence(tmp_path):
    with open(write("scales", tmp_path), "ab") as file:
        file.write(b"a signature")
    assert "11 B follow the end" in readscope("hdf5", "repack", "scales.h5", "out.h5").stderr


def room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("room", [20, 3_000_000])
def test_a_limit_on_file_size_leaves_nothing(room):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=grid(1 << 20), chunks=(1 << 16,))
    assert "out.h5: File too large" in refusal("in.h5", "out.h5", preexec_fn=room_for(room))


def test_a_full_disk_leaves_nothing():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=grid(1 << 20), chunks=(1 << 16,))
    os.mkdir("small")
    script = 'mount -t tmpfs -o size=1m none small || exit 9; "$@"; echo $?; ls -A small'
    done = run("unshare", "-rm", "sh", "-c", script, "sh", READSCOPE, "hdf5", "repack", "in.h5",
               "small/out.h5", status=None)
    if done.returncode:
        pytest.skip("a small file system cannot be mounted here")
    assert done.stdout == "2\n" and "small/out.h5: No space left on device" in done.stderr
    with open("/dev/full", "w") as full:
        status = subprocess.call([READSCOPE, "hdf5", "repack", "in.h5", "out.h5"], stdout=full)
    assert status == 2 and not os.path.exists("out.h5")


def test_a_file_system_with_no_unnamed_files_keeps_no_draft(tmp_path):
    os.mkdir("nfs")
    strace = ["strace", "-fq", "-o", "log", "-P", "nfs", "-e", "trace=openat", "-e",
              "inject=openat:error=EOPNOTSUPP", READSCOPE, "hdf5", "repack"]
    run(*strace, write("scales", tmp_path), "nfs/out.h5", status=2, preexec_fn=room_for(3000))
    assert os.listdir("nfs") == []
    run(*strace, "scales.h5", "nfs/out.h5")
    assert "O_TMPFILE" in Path("log").read_text() and os.listdir("nfs") == ["out.h5"]
    assert differing("scales.h5", "nfs/out.h5") == []


@pytest.fixture(scope="module")
def slow_job(tmp_path_factory):
    """Words for a repack that takes many seconds: deflate's best is slow on few distinct bytes."""
    path = tmp_path_factory.mktemp("slow") / "in.h5"
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", (200 << 20,), "u1", chunks=(1 << 18,), compression=9)
        dataset[:1 << 18] = np.random.default_rng(1).integers(0, 4, 1 << 18)
        dataset.flush()
        _, chunk = dataset.id.read_direct_chunk((0,))
        for start in range(1 << 18, dataset.size, 1 << 18):
            dataset.id.write_direct_chunk((start,), chunk)
    return [str(READSCOPE), "hdf5", "repack", str(path), "out.h5", "--chunks", "x=100000"]


def helper_once_writing(process):
    """Its id, once it has a file open in the current folder."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for child in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
            if any(os.getcwd() in os.path.realpath(link)
                   for link in Path(f"/proc/{child}/fd").iterdir()):
                return int(child)
        time.sleep(0.02)
    raise TimeoutError


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("target", ["readscope", "helper"])
def test_a_signal_leaves_nothing(number, target, slow_job):
    with subprocess.Popen(slow_job, stderr=subprocess.PIPE) as process:
        helper = helper_once_writing(process)
        os.kill(helper if target == "helper" else process.pid, number)
        said = process.stderr.read()  # to its end, which comes when both have ended
    assert process.returncode == (2 if target == "helper" else -number)
    assert target != "helper" or b"ended early" in said
    while not has_ended(helper):
        time.sleep(0.02)
    assert os.listdir() == []


def test_progress_shows_and_ctrl_c_leaves_nothing(slow_job):
    with Terminal(*slow_job) as terminal:
        terminal.expect(r"\rWriting: \d+")
        terminal.type("\x03")
        assert terminal.finish() == -signal.SIGINT
    assert os.listdir() == []


@pytest.mark.parametrize("meanwhile, cause", [("out.h5", "it has appeared meanwhile"),
                                              ("in.h5", "it changed while it was being read")])
def test_what_happens_meanwhile_is_noticed(meanwhile, cause):
    os.mkdir("work")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=np.random.default_rng(1).integers(0, 4, 1 << 19, "u1"),
                            compression=9)
    words = [READSCOPE, "hdf5", "repack", "../in.h5", "../out.h5", "--chunks", "x=100000"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, cwd="work") as process:
        helper_once_writing(process)
        with open(meanwhile, "ab") as file:
            file.write(b"theirs")
        assert cause in process.stderr.read()
    assert process.returncode == 2 and Path(meanwhile).read_bytes().endswith(b"theirs")
    assert set(os.listdir()) == {"work", "in.h5", meanwhile}
