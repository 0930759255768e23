"""The AArch64 decoder beside objdump, on random words. This runs on any processor."""
import json
import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from support import PROGRAMS, run

OBJDUMP = "aarch64-linux-gnu-objdump"
WORDS = 15000 * int(os.environ.get("READSCOPE_SEEDS", 4))
VECTOR = 32
NONE, KNOWN, LITERAL, EXCLUSIVE, UNKNOWN = range(5)
ALL, MASKED, BROADCAST, INDEXED = range(4)
NEXT, ADDRESS, BRANCH, JUMP, CALL, INDIRECT_JUMP, INDIRECT_CALL, SIGNED_RETURN, IN_PLACE = range(9)
SIZES = dict(b=1, h=2, w=4, s=4, x=8, d=8, q=16)

# The bits that stay and their values: anything, then the groups that chance would seldom hit.
GROUPS = [(0, 0), (0x0a000000, 0x08000000), (0x9e000000, 0x84000000), (0x9e000000, 0x84000000),
          (0x3f007c00, 0x08007c00), (0x3f1f7c00, 0x081f7c00), (0x3f1f0000, 0x081f0000),
          (0xbe000000, 0x0c000000), (0xbe1f0000, 0x0c000000), (0xbe1f0000, 0x0c1f0000),
          (0x3f200c00, 0x38200000), (0x3f3f8c00, 0x383f8000), (0x1c000000, 0x14000000),
          (0xfe1ff01f, 0xd61f0000), (0xff9ff3ff, 0xd61f03ff), (0xfffff000, 0xd50b7000),
          (0xffc00000, 0xd5000000), (0x5f00fc00, 0x1e000000), (0x9fe08400, 0x0e000400)]

# These go by page. The last never faults.
NOT_EXACT = r"ldra[ab]|(ld|stz?2?)g[mp]?|(ld|st)64b.*|cpy[fpme].*|set[gpme].*|ldnf1.*"
ATOMIC = r"(cas|swp|(ld|st)(add|clr|eor|set|[su]m(ax|in)))a?l?([bh]?)"


def random_words():
    chance = random.Random(1)
    for mask, value in chance.choices(GROUPS, k=WORDS):
        yield chance.getrandbits(32) & ~mask | value


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """For each word that objdump knows: its name, its operands, and our fields."""
    if not shutil.which(OBJDUMP):
        pytest.skip(f"needs {OBJDUMP}")
    path = Path(tmp_path_factory.mktemp("decoder"), "words")
    path.write_bytes(struct.pack(f"<{WORDS}I", *random_words()))
    listing = run(OBJDUMP, "-Dz", "-b", "binary", "-m", "aarch64", path).stdout
    theirs = re.findall(r"^ *\w+:\t\w+ \t(\S+)\t?(.*?)(?://.*|;.*)?$", listing, re.M)
    ours = map(json.loads, run(PROGRAMS / "decode_aarch64", path).stdout.splitlines())
    return [(name, operands.strip(), fields)
            for (name, operands), fields in zip(theirs, ours, strict=True) if name != ".inst"]


def number(register):
    return 31 if register in ("sp", "xzr", "wzr") else int(re.search(r"\d+", register)[0])


def signed(text):
    return (int(text, 0) + 2**63) % 2**64 - 2**63


def count_registers(data):
    numbers = [int(found) for found in re.findall(r"[vz](\d+)", data)]
    return (numbers[1] - numbers[0]) % 32 + 1 if "-" in data else len(numbers)


def size_of_transfer(name, data):
    if data.startswith("{"):
        lanes, letter = re.search(r"\.(\d*)(\w)", data).groups()
        return count_registers(data) * SIZES[letter] * (1 if name[-1] == "r" else int(lanes or 1))
    narrow = re.search(r"(b|h|sw)$", name)
    last = data.split(", ")[-1]
    each = SIZES[narrow[1][-1]] if narrow else SIZES[last[0]]
    return each * (2 if re.match(r"casp|(ld|st)(n|[al]?x)?p", name) else 1)


def expected_lanes(name, data, is_indexed):
    kind, members, repeat, sign, letter = re.fullmatch(
        r"(?:ld|st)(ff|nt)?(\d)(r[qo]?)?(s?)([bhwd])", name).groups()
    width = SIZES[re.search(r"\.(\w)", data)[1]]
    count = {"rq": 16, "ro": 32}.get(repeat, VECTOR) // width
    rule = INDEXED if is_indexed else BROADCAST if repeat == "r" else MASKED
    lanes = dict(rule=rule, width=width, count=count, only_first_faults=kind == "ff",
                 size=SIZES[letter] * int(members) * (1 if repeat == "r" else count),
                 predicate=int(re.search(r"p(\d)", data)[1]))
    return lanes | ({"is_signed": bool(sign)} if SIZES[letter] < width else {})


def expected_access(name, operands):
    data, inside, after = re.fullmatch(r"(.*), \[([^\]]*)\](.*)", operands).groups()
    base, *rest = inside.split(", ")
    is_atomic = bool(re.fullmatch(ATOMIC, name)) or name.startswith("casp")
    wanted = dict(memory=EXCLUSIVE if re.match(r"(ld|st)[al]?x", name) else KNOWN, rule=ALL,
                  base=-1 if base[0] == "z" else number(base), index=-1, offset=0, shift=0,
                  extension=0, step=0, step_register=-1,
                  reads=is_atomic or name[0] == "l", writes=is_atomic or name[0] == "s")
    if data.startswith("{z"):
        wanted |= expected_lanes(name, data, bool(re.search(r"z\d", inside)))
    elif data[0] in "zp":
        wanted["size"] = VECTOR if data[0] == "z" else VECTOR // 8
    else:
        wanted["size"] = size_of_transfer(name, data)
    for part in [base, *rest]:
        if part[0] == "z":
            wanted["addresses"] = number(part)
        elif part[0] == "#":
            wanted["offset"] = int(part[1:], 0)
        elif part == "mul vl":
            wanted["offset"] *= wanted["size"] // (count_registers(data) or 1)
        elif found := re.fullmatch(r"(lsl|[su]xt[wx])(?: #(\d))?", part):
            wanted |= dict(extension={"uxtw": 1, "sxtw": 2}.get(found[1], 0),
                           shift=int(found[2] or 0))
        elif part is not base:
            wanted["index"] = number(part)
    if after == "!":
        wanted["step"] = wanted["offset"]
    elif after:
        wanted |= {"step": int(after[3:])} if "#" in after else {"step_register": number(after)}
    return wanted


def expected_memory(name, operands):
    if re.fullmatch(NOT_EXACT, name) or "za" in operands and name != "dc":
        return dict(memory=UNKNOWN) if "[" in operands else {}
    if name in ("dc", "ic") and re.fullmatch(r"(zva|cva.*|civac|ivau), x\d+", operands):
        return dict(memory=KNOWN, base=number(operands), reads=False, writes="zva" in operands)
    if name in ("dc", "ic", "sys"):
        return {}
    if not re.match(r"ld|st|cas|swp", name):
        return dict(memory=NONE)
    if "[" in operands:
        return expected_access(name, operands)
    data, address = operands.split(", ")
    return dict(memory=LITERAL, offset=signed(address), size=size_of_transfer(name, data))


def expected_flow(name, operands):
    for pattern, flow in [("adrp?", ADDRESS), (r"b|bc?\.(al|nv)", JUMP), ("bl", CALL),
                          (r"bc?\..*|[ct]bn?z", BRANCH)]:
        if re.fullmatch(pattern, name) and "[" not in operands:
            return dict(flow=flow, target=signed(operands.split()[-1]))
    for pattern, flow in [("br|ret", INDIRECT_JUMP), ("blr", INDIRECT_CALL),
                          ("reta[ab]", SIGNED_RETURN),
                          ("bl?ra.*|eret.*|drps|svc|hvc|smc|brk|hlt|udf|smst.*", IN_PLACE)]:
        if re.fullmatch(pattern, name):
            return dict(flow=flow)
    return {}


def mismatches(pairs, expected):
    return [(name, operands, {key: (ours[key], value) for key, value in wanted.items()
                              if ours[key] != value})
            for name, operands, ours in pairs
            if not (wanted := expected(name, operands)).items() <= ours.items()]


def test_memory_operands(pairs):
    assert mismatches(pairs, expected_memory)[:10] == []
    assert len({name for name, _, ours in pairs if ours["memory"] == KNOWN}) > 220


def test_branches(pairs):
    assert mismatches(pairs, expected_flow)[:10] == []
    assert [name for name, operands, ours in pairs
            if ours["flow"] not in (NEXT, IN_PLACE) and not expected_flow(name, operands)] == []


def test_no_register_goes_unnamed(pairs):
    """psel chooses among x12 to x15, which are never borrowed."""
    assert [(name, operands) for name, operands, ours in pairs
            if ours["flow"] != IN_PLACE and name != "psel" and
            any(not ours["named"] >> int(found) & 1
                for found in re.findall(r"\b[xw](\d+)", operands))][:10] == []
