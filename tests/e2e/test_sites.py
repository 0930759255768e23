"""Call sites: who is charged for each access, and what they are called."""
import os
import re
import shutil
from pathlib import Path

import pytest

from sites_support import ENGINES, compile_program, need, site
from support import events, make_data, readscope, readscope_json, record, report, rows, run


@pytest.fixture(scope="module")
def callers(tmp_path_factory):
    return compile_program("callers.c", tmp_path_factory.mktemp("callers") / "callers")


def sites(trace, **options):
    return {row["name"]: row for row in
            readscope_json("report", trace, "--by", "site", **options)["rows"]}


def folded(trace, *flags):
    lines = readscope("dump", trace, "--format", "folded", *flags).stdout.splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


def check_callers(found):
    assert found[site("read_header", "header")]["read_bytes"] == 2 * 11
    assert found[site("read_buffered", "buffered")]["read_bytes"] == 4096
    assert found[site("in_thread", "thread")]["reads"] == 200
    inlined = f"{site('read_record', 'inlined')} inlined in {site('read_records', 'inlining')}"
    assert found[inlined]["reads"] == 3
    assert found[site("sum_words", "load")]["loads"] == 100
    for copy in "even", "odd":
        row = found[site(f"copy_{copy}", copy)]
        assert (row["unique_bytes"], row["ranges"]) == (20 * 64, 20)


@pytest.mark.parametrize("flags", [["--loads", "fast"], ["--loads", "step"], ["--stacks"],
                                   ["--engine", "ptrace"], ["--engine", "ptrace", "--stacks"]],
                         ids=" ".join)
def test_each_access_is_charged_to_the_first_frame_outside_libc(callers, data, flags):
    check_callers(sites(record(callers, data, flags=flags)))


@pytest.mark.parametrize("flags", [["-D_FORTIFY_SOURCE=2"], ["-static"], ["-static-pie"],
                                   ["-no-pie"], ["-gdwarf-4", "-gz"], ["-gsplit-dwarf"],
                                   ["-O0", "-fno-builtin"]], ids=" ".join)
def test_the_way_of_building_changes_no_name(data, flags):
    check_callers(sites(record(compile_program("callers.c", "./callers", *flags), data)))


@pytest.mark.parametrize("engine", ENGINES)
def test_whole_stacks(callers, data, engine):
    trace = record(callers, data, flags=["--stacks", "--engine", engine])
    stacks = {e["length"]: [frame["function"] for frame in e["stack"]]
              for e in events(trace, data) if e["kind"] == "read"}
    own = {length: [name for name in stack if name and re.fullmatch("[a-z][a-z_]*", name)]
           for length, stack in stacks.items()}
    assert own[17][-32:] == ["recurse"] * 31 + ["main"]
    assert own[19][-3:] == ["recurse", "realigned", "main"]
    assert own[23][-2:] == ["interrupt_self", "main"] and "on_signal" in own[23]
    assert stacks[17][-1] == "_start"
    assert "libreadscope" not in readscope("dump", trace, "--format", "jsonl",
                                           "--include", data).stdout


@pytest.mark.parametrize("engine", ENGINES)
def test_stacks_that_mislead_do_no_harm(data, engine):
    program = compile_program("odd_stacks.c", "./odd_stacks")
    trace = record(program, data, flags=["--stacks", "--engine", engine])
    [(name, row)] = sites(trace).items()
    assert name.startswith("read_byte ") and row["reads"] == 7
    assert max(len(event["stack"]) for event in events(trace, data)) == 512


def test_a_sanitized_program_keeps_its_sites(data):
    program = compile_program("callers.c", "./callers", "-fsanitize=address")
    check_callers(sites(record(program, data, flags=["--stacks"])))


def test_stacks_take_no_descriptor(callers, data):
    traced = readscope("record", "--stacks", "--", callers, data)
    assert traced.stdout == run(callers, data).stdout


def test_a_stack_is_stored_once(callers, data):
    trace = record(callers, data, flags=["--stacks", "--loads", "off"])
    deepest = max((e["stack"] for e in events(trace, data)), key=len)
    assert len(deepest) > 30
    stored = b"".join(path.read_bytes() for path in trace.glob("*.events"))
    assert len(re.findall(rb"(?s)([^\0]{4}.{2}\0\0)\1{29}", stored)) == 1


def test_folded_stacks_weigh_every_byte(callers, data):
    trace = record(callers, data, flags=["--stacks"])
    total = report(trace)["total"]
    stacks = folded(trace)
    assert sum(stacks.values()) == total["read_bytes"] + total["load_bytes"]
    assert sum(folded(trace, "--weight", "count").values()) == total["reads"] + total["loads"]
    [weight] = [w for stack, w in stacks.items() if ";main;read_records;read_record;" in stack]
    assert weight == 3 * 13
    assert all(stack.startswith("callers;") for stack in stacks)


@pytest.mark.parametrize("engine", ENGINES)
def test_libraries_that_held_one_address_in_turn(data, engine):
    libraries = [compile_program("plugin.c", f"./{name}.so", "-shared", "-fPIC", f"-DREADER={name}")
                 for name in ("first", "other")]
    host = compile_program("plugin_host.c", "./host", "-ldl")
    trace = record(host, data, *libraries, libraries[0], flags=["--engine", engine])
    assert {name.split()[0]: row["read_bytes"] for name, row in sites(trace).items()} == {
        "first": 2 + 4, "other": 3}


def test_a_stripped_program_gives_offsets_that_addr2line_takes(callers, data):
    run("strip", "-o", "bare", callers)
    [name] = [name for name, row in sites(record("./bare", data)).items() if row["reads"] == 200]
    assert re.fullmatch(r"bare\+0x[0-9a-f]+", name)
    assert run("addr2line", "-fe", callers, name.split("+")[1]).stdout.startswith("in_thread\n")


def test_debug_files_are_found_by_build_id_and_by_link(callers, data):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", callers).stdout)[1]
    debug = Path("debug/.build-id", build_id[:2], f"{build_id[2:]}.debug").resolve()
    debug.parent.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", callers, debug)
    run("strip", "-o", "bare", callers)
    trace = record("./bare", data)
    with_folder = {**os.environ, "READSCOPE_DEBUG_DIRS": "debug"}
    check_callers(sites(trace, env=with_folder))

    shutil.copy(debug, "bare.debug")
    run("objcopy", "--add-gnu-debuglink=bare.debug", "bare")
    check_callers(sites(trace))
    os.remove("bare")
    check_callers(sites(trace, env=with_folder))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuilt_program_is_noticed(data, build_id):
    flag = f"-Wl,--build-id={build_id}"
    trace = record(compile_program("callers.c", "./callers", flag), data)
    check_callers(sites(trace))
    compile_program("callers.c", "./callers", flag, "-O1")
    result = report(trace, "--by", "site")
    assert all(row["name"].startswith("callers+0x") for row in result["rows"])
    assert any("callers: rebuilt" in warning for warning in result["warnings"])
    assert report(trace)["complete"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_names_are_demangled(data, compiler):
    program = compile_program("mangled.cpp", "./mangled", "-w", compiler=compiler)
    found = "\n".join(sites(record(program, data, flags=["--stacks"])))
    assert "archive::Reader<int>::fetch(long) (mangled.cpp:" in found
    assert "peek(int) (mangled.cpp:" in found


def test_a_go_program_is_charged_outside_its_runtime(data):
    Path("reader.go").write_text("""package main
import "os"
//go:noinline
func fetch(file *os.File) { file.ReadAt(make([]byte, 7), 5) }
func main() { file, _ := os.Open(os.Args[1]); fetch(file) }
""")
    run(need("go"), "build", "reader.go")
    assert list(rows(record("./reader", data), "--by", "site")) == ["main.fetch (reader.go:4)"]


def test_names_stay_text(callers, tmp_path):
    run("strip", "-o", "=a;b\x1b\n", callers)
    trace = record("./=a;b\x1b\n", make_data(tmp_path))
    assert all(name.startswith("=a;b\x1b\n+0x") for name in sites(trace))
    assert all(stack.startswith("=a:b") and "\x1b" not in stack for stack in folded(trace))
    assert "\x1b" not in readscope("inventory", trace).stdout
