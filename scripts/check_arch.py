"""Fails where the recorder, outside arch/, knows a processor or a page size. Run it at the root."""
import re
import sys
from pathlib import Path
from typing import Iterator

FOLDERS = ["common", "preload", "tracer", "analyzer/record"]
# Programs on any system include this one, so it uses nothing of ours.
EXEMPT = {Path("preload/readscope.h")}

OLD_CALLS = ("access|alarm|arch_prctl|chmod|chown|creat|dup2|epoll_create|epoll_wait|eventfd|fork|"
             "getdents|getpgrp|link|lstat|mkdir|mknod|open|pause|pipe|poll|readlink|rename|rmdir|"
             "select|signalfd|stat|symlink|time|unlink|utimes?|vfork")
RULES = {
    "includes a header of one processor": r'#include ["<](arch/\w+/|native/|Zydis/|cpuid|'
                                          r'\w*intrin|sys/user\.h|sys/platform/|asm/prctl)',
    "bypasses arch/syscall.h": r"<sys/syscall\.h>|<asm/unistd",
    "names a processor": r"(?i)x86|amd64|i386|aarch64|zydis|__builtin_ia32|MAP_32BIT",
    "names a register": r"\b(REG_[A-Z]{2,3}\d*|REG_R\d+|gregs|fpregs|user_regs_struct|orig_rax|"
                        r"r[abcd]x|r[sd]i|r[isb]p|eflags|[fg]s_base|PTRACE_[GS]ETREGS)\b",
    "has assembly": r'\b(__)?asm(__)?\b[\w ]*\(\s*"[^"]',
    "has the bytes of an instruction": r"\\x0f\\x05|\\xcd\\x80|\b0xcc\b|\b0x0f, 0x05\b",
    "takes a page for 4 KiB; use arch/page.h, or write another size as 4 << 10":
        r"\b(409[56]|0xfff|0x1000)[uUlL]*\b|(>>|<<) 12\b|\bPAGE_(SIZE|SHIFT|MASK)\b",
    "knows the size of the address space": r"(>>|<<) 4[5-8]\b|\b0x7f{8,11}0*[uUlL]*\b",
    "makes a call that newer processors lack": rf"(syscall|call)\w*\((\w+, )?SYS_({OLD_CALLS})\b",
}
COMMENT_OR_STRING = re.compile(r'''/\*.*?\*/|//[^\n]*|("(\\.|[^"\\])*"|'(\\.|[^'\\])*')''', re.S)


def faults(path: Path) -> Iterator[str]:
    if path.suffix == ".S":
        yield f"{path}: is assembly"
        return
    code = COMMENT_OR_STRING.sub(lambda found: found[1] or "\n" * found[0].count("\n"),
                                 path.read_text())
    for fault, pattern in RULES.items():
        for found in re.finditer(pattern, code):
            line = code.count("\n", 0, found.start()) + 1
            yield f"{path}:{line}: {found[0]}: {fault}"


def main() -> int:
    found = [fault for folder in FOLDERS for path in sorted(Path(folder).rglob("*.[chS]"))
             if path not in EXEMPT for fault in faults(path)]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
