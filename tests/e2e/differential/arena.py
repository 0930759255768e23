"""What the generators of all processors share: the memory that harness.c lays out, and tables."""
import random
from mmap import PAGESIZE

TURNS = 24
STEPS_PER_SEQUENCE = 12
SEQUENCES = 60

# In pages: ordinary, writable file, writable file, ordinary, read-only file, file past its end, and
# nothing.
ARENA, ARENA_PAGES, SAFE_PAGES = 0x10000000, 14, 10
EDGES = (1, 3, 5, 9, 10, 12, 13)
MARGIN = 512


class Writer:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.code, self.data = [], []

    def addresses(self, alignment=1, may_fault=True):
        """One for each turn: along a stride, at random, or across an edge."""
        chance = self.chance
        pages = ARENA_PAGES if may_fault and chance.random() < 0.2 else SAFE_PAGES
        low, high = ARENA + MARGIN, ARENA + pages * PAGESIZE - MARGIN
        edge = ARENA + PAGESIZE * chance.choice([edge for edge in EDGES if edge < pages])
        stride = chance.choice([0, 1, 8, -8, 64, -3, 200])
        start = chance.choice([chance.randrange(low, high), edge - stride * (TURNS // 2) - 2])
        pattern = chance.choice([lambda turn: start + stride * turn] * 2 +
                                [lambda turn: chance.randrange(low, high),
                                 lambda turn: edge + chance.randint(-70, 8)])
        return [min(max(pattern(turn), low), high) // alignment * alignment
                for turn in range(TURNS)]

    def table(self, values, directive=".quad"):
        label = f".Ltable{len(self.data)}"
        self.data.append(f"{label}: {directive} {', '.join(map(str, values))}")
        return label

    def program(self, *directives, turns=TURNS):
        names = [f"sequence_{number}" for number in range(SEQUENCES)]
        for name in names:
            self.sequence(name)
        return "\n".join([
            *directives, ".text", *self.code, ".data", ".balign 16", *self.data,
            ".globl sequences, turns", ".balign 8", f"sequences: .quad {', '.join(names)}, 0",
            f"turns: .quad {turns}", '.section .note.GNU-stack, "", @progbits', ""])
