"""The check that keeps the processor within arch/ finds each kind of knowledge outside it."""
import sys
from pathlib import Path

import pytest

from support import ROOT, run


@pytest.mark.parametrize("line, fault", [
    ('#include "arch/page.h" /* not x86-64\'s 4096 */', ""),
    ('__asm__("" : "+r"(value)); table[SYS_open] = raw_syscall(SYS_openat);', ""),
    ('#include "arch/x86_64/decode/instruction.h"', "a header of one processor"),
    ("machine == EM_X86_64", "names a processor"),
    ("context->uc_mcontext.gregs[REG_RIP]", "names a register"),
    ('__asm__ volatile("pause");', "has assembly"),
    ("code[0] = 0xcc;", "bytes of an instruction"),
    ("page = address >> 12;", "4 KiB"),
    ("address & ~0xfffUL", "4 KiB"),
    ("limit = 1UL << 47;", "address space"),
    ("inject_call(task, SYS_open, path);", "newer processors lack")])
def test_fault(line, fault):
    for folder in "arch/x86_64", "tracer/deep":
        Path(folder).mkdir(parents=True)
        Path(folder, "a.c").write_text(f"/* one\n   two */\n{line}\n")
    said = run(sys.executable, ROOT / "scripts" / "check_arch.py", status=int(bool(fault))).stderr
    assert fault in said and all(s.startswith("tracer/deep/a.c:3: ") for s in said.splitlines())
