"""What holds for every command: odd paths, locales, failing output, progress and Ctrl-C."""
import json
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from jobs import JOBS, make_inputs, words_of
from support import READSCOPE, commands, readscope, report, run
from terminal import Terminal

ODD_NAME = '-a b\n"\\%s*[\x1b[2J é\udcfe'
PROGRESS = r"\r[A-Z][^\r\n]*\x1b\[K"

# A line that writes files, and those files.
WRITERS = {
    "check @/a.trace --baseline out.json --update": ["out.json"],
    "check @/a.trace --max total.reads=999 --junit out.xml": ["out.xml"],
    "kernels @/rocprof.json all out": ["out.csv", "out.json"],
}
# Each waits for as long as the pipe called "slow" has no end.
WAITERS = [
    "ib-trace slow", "kernels slow all out", "simulate --ranges slow --size 1M", "diff slow slow",
    "check slow --max total.reads=1", "check @/a.trace --baseline slow --junit out.xml",
    "report @/a.trace --extents slow", "dump @/a.trace --format perfetto --kernels slow",
    "spyre @/big.bin --types slow",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return make_inputs(tmp_path_factory.mktemp("inputs") / ODD_NAME)


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """Turkish has a decimal comma, and an i that is not the small form of I."""
    folder = tmp_path_factory.mktemp("locales")
    run("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", folder / "tr")
    environment = {**os.environ, "LOCPATH": str(folder), "LC_ALL": "tr", "TZ": "NPT-5:45"}
    assert run("locale", "decimal_point", env=environment).stdout == ",\n"
    return environment


def output_of(words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([READSCOPE, *words], stdin=subprocess.DEVNULL, timeout=120, **options)


def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    return open(writing, "wb")


def assert_plain_text(output):
    assert not re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]", output.decode("utf-8"))


def assert_valid_json(text):
    json.loads(text, parse_constant=pytest.fail)


def without_times(line, output):
    """An audit is a new run each time, and a reading of metrics says when it was taken."""
    varying = r"readscope-\w{6}/|\d[\d.,]* [nµm]?s\b|_[nm]s\": ?\d+|\d{6,}| +|-+"
    if not re.match("hdf5 audit|spyre", line):
        return output
    header, *rows = [row.split(",") for row in output.decode().split("\n")]
    timed = {place for place, name in enumerate(header) if name.strip().endswith("_ns")}
    kept = [[cell for i, cell in enumerate(row) if i not in timed] for row in [header, *rows]]
    return re.sub(varying, "", "\n".join(map(",".join, kept)))


def test_the_table_has_every_command():
    missing = [words for words in commands()
               if not any(line.split()[:len(words)] == words for line in JOBS)]
    # They print no result, or cannot run twice.
    assert missing == [["hdf5", "repack"], ["hdf5", "save-maps"], ["record"], ["run"]]


@pytest.mark.parametrize("line", JOBS)
def test_output_is_sound_and_the_same_everywhere(line, inputs, elsewhere):
    for form in JOBS[line]:
        words = words_of(line, inputs, form)
        done = output_of(words, env={**os.environ, "LC_ALL": "C.UTF-8", "TZ": "UTC0"})
        assert done.returncode == 0 and done.stdout, done.stderr
        assert_plain_text(done.stderr)
        if form != "csv":
            assert_plain_text(done.stdout)
        if form in ("json", "perfetto", "jsonl"):
            for document in done.stdout.splitlines() if form == "jsonl" else [done.stdout]:
                assert_valid_json(document)
        again = output_of(words, env=elsewhere)
        assert without_times(line, again.stdout) == without_times(line, done.stdout), form


@pytest.mark.parametrize("line", JOBS)
def test_a_full_disk_is_an_error_and_a_closed_pipe_is_not(line, inputs):
    for form in JOBS[line]:
        words = words_of(line, inputs, form)
        with open("/dev/full", "w") as full:
            done = output_of(words, stdout=full)
        assert done.returncode == 2 and b"No space left" in done.stderr, form
    for ignores_sigpipe, status in (False, -signal.SIGPIPE), (True, 0):
        with closed_pipe() as pipe:
            done = output_of(words, stdout=pipe, restore_signals=not ignores_sigpipe)
        assert done.returncode == status and b"pipe" not in done.stderr.replace(bytes(inputs), b"")


@pytest.mark.parametrize("line", [*JOBS, "hdf5 save-maps @/a.trace", "hdf5 repack @/data.h5 out"])
def test_a_missing_input_is_named(line):
    done = output_of(words_of(line, "./" + ODD_NAME))
    assert done.returncode == 2 and rb"-a b\n" in done.stderr
    assert_plain_text(done.stderr)


def leave_room_for(size):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    return {"preexec_fn": limit}


def contents(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("line", WRITERS)
def test_files_are_written_whole_or_not_at_all(line, inputs):
    words = words_of(line, inputs)
    assert output_of(words, **leave_room_for(20)).returncode == 2 and not contents()
    readscope(*words)
    before = contents()
    assert sorted(before) == WRITERS[line]
    for name, content in before.items():
        assert_plain_text(content)
        if name.endswith(".json"):
            assert_valid_json(content)
    done = output_of(words, **leave_room_for(max(map(len, before.values())) - 1))
    assert done.returncode == 2 and b"out." in done.stderr and contents() == before


@pytest.mark.parametrize("line", WRITERS)
def test_messages_stay_out_of_files_when_standard_output_and_error_are_closed(line, inputs):
    readscope(*words_of(line, inputs))
    wanted = contents()
    for name in wanted:
        os.unlink(name)
    output_of(words_of(line, inputs), preexec_fn=lambda: os.closerange(1, 3))
    assert contents() == wanted


@pytest.mark.parametrize("engine", ["preload", "ptrace"])
def test_a_traced_command_inherits_closed_descriptors(engine):
    assert output_of(["record", "--engine", engine, "test", "!", "-h", "/proc/self/fd/2"],
                     preexec_fn=lambda: os.closerange(0, 3)).returncode == 0


@pytest.mark.parametrize("engine", ["preload", "ptrace"])
def test_a_program_runs_on_a_full_disk_and_record_says_what_is_lost(engine):
    Path("small").mkdir()
    mount = ["unshare", "-rm", "sh", "-ec", 'mount -t tmpfs -o size=8k none small; "$@"', "sh"]
    if run(*mount, "true", status=None).returncode:
        pytest.skip("a small file system cannot be mounted here")
    done = run(*mount, READSCOPE, "record", "--engine", engine, "-o", "small/t", "echo", "ran")
    assert done.stdout == "ran\n" and "untraced" in done.stderr


def test_maps_are_saved_whole_or_not_at_all(inputs):
    shutil.copytree(inputs / "a.trace", "t")
    before = contents()
    assert output_of(["hdf5", "save-maps", "t"], **leave_room_for(20)).returncode == 2
    assert contents() == before


@pytest.mark.parametrize("line", WAITERS)
def test_a_long_wait_shows_progress_and_ctrl_c_leaves_nothing(line, inputs):
    os.mkfifo("slow")
    with open("slow", "r+b", buffering=0) as slow, \
            Terminal(READSCOPE, *words_of(line, inputs)) as terminal:
        slow.write(b"\n" * 100)
        terminal.expect(PROGRESS)
        terminal.type("\x03")
        assert terminal.finish() == -signal.SIGINT
    assert os.listdir() == ["slow"]


def test_progress_stays_out_of_the_result(inputs):
    os.mkfifo("slow")
    with Terminal(READSCOPE, "ib-trace", "slow") as terminal:
        terminal.expect(PROGRESS)
        Path("slow").write_bytes((inputs / "robot.log").read_bytes())
        assert terminal.finish() == 0
    assert terminal.text.rpartition("\r\x1b[K")[2].startswith("Parsed")


@pytest.mark.parametrize("line", ["run --extents slow -- true", "hdf5 audit @/data.h5"])
def test_a_temporary_trace_goes_when_a_signal_ends_the_report(line, inputs, tmp_path):
    os.mkfifo("slow")
    settings = {"TMPDIR": str(tmp_path)}
    if "slow" in line:
        with Terminal(READSCOPE, *line.split(), environment=settings) as terminal:
            terminal.expect(PROGRESS)
            terminal.type("\x03")
            assert terminal.finish() == -signal.SIGINT
    else:
        with closed_pipe() as pipe:
            done = output_of(words_of(line, inputs), stdout=pipe, env=settings)
        assert done.returncode == -signal.SIGPIPE
    assert os.listdir() == ["slow"]


@pytest.mark.parametrize("engine", ["preload", "ptrace"])
@pytest.mark.parametrize("command", ["record", "run"])
def test_ctrl_c_leaves_a_trace_that_opens(command, engine, inputs):
    trace = Path(ODD_NAME).absolute()
    with Terminal(READSCOPE, command, "--engine", engine, "-o", trace, "--", "sh", "-c",
                  'head -c7 "$0" > /dev/null; echo started; exec cat', inputs / "data.h5") as tty:
        tty.expect("started")
        tty.type("\x03")
        assert tty.finish() == -signal.SIGINT
        assert ("data.h5" in tty.text) == (command == "run")
    assert report(trace, "--include", "data.h5")["total"]["read_bytes"] == 7
