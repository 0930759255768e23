"""Writes sequences of AArch64 instructions as assembly, for harness.c to run turn after turn.

What the processor lacks raises SIGILL, which the harness notes like any other fault.
"""
from mmap import PAGESIZE

from .arena import ARENA, STEPS_PER_SEQUENCE, TURNS, Writer


def each(text):
    return [part.strip() for part in text.split("|")]


# An instruction, and the size that its offset is scaled by.
SINGLES = [(f"{name} {{{register}}}", size) for size, register, names in [
    (1, "w", "ldrb ldrsb strb"), (1, "x", "ldrsb"), (2, "w", "ldrh ldrsh strh"), (2, "x", "ldrsh"),
    (4, "w", "ldr str"), (4, "x", "ldrsw"), (8, "x", "ldr ldr str"), (1, "b", "ldr str"),
    (2, "h", "ldr"), (4, "s", "ldr str"), (8, "d", "ldr str"), (16, "q", "ldr ldr str")]
    for name in names.split()]
PAIRS = [(f"{name} {{{register}}}, {{{register}2}}", size) for size, register, names in [
    (4, "w", "ldp stp"), (4, "x", "ldpsw"), (8, "x", "ldp ldp stp"), (4, "s", "ldp"),
    (8, "d", "ldp stp"), (16, "q", "ldp stp")] for name in names.split()]
STRUCTURES = [("ld1 {{v{v}.16b}}", 16), ("ld1 {{v28.8b-v31.8b}}", 32), ("st1 {{v3.4s-v5.4s}}", 48),
              ("ld2 {{v27.8h, v28.8h}}", 32), ("ld3 {{v0.8b-v2.8b}}", 24), ("ld1r {{v{v}.4s}}", 4),
              ("ld4 {{v8.2d-v11.2d}}", 64), ("st4 {{v8.4h-v11.4h}}", 32), ("ld1 {{v{v}.h}}[5]", 2),
              ("ld3 {{v4.s-v6.s}}[1]", 12), ("st2 {{v4.d, v5.d}}[1]", 16),
              ("ld4r {{v20.8h-v23.8h}}", 8)]
ALIGNED = each("""
    ldar {x}, M | ldarb {w}, M | stlr {w}, M | ldapr {x}, M | ldapurh {w}, M | stlur {x}, M |
    ldaddal {x}, {x2}, M | ldclrb {w}, {w2}, M | stsmaxh {w}, M | swp {w}, {w2}, M | ldtr {x}, M |
    ldr {x}, M; casal {x}, {x2}, M | cas {w}, {w2}, M | ldnp {x}, {x2}, M | prfm pldl1keep, M |
    dc zva, {base} | dc cvau, {base} | dc civac, {base}""")
EXCLUSIVE = each("""
    1: ldaxr {x}, M; add {x}, {x}, {x2}; stlxr {w3}, {x}, M; cbnz {w3}, 1b |
    1: ldxrb {w}, M; stxrb {w3}, {w2}, M; cbnz {w3}, 1b |
    1: ldxrh {w}, M; cmp {w}, {w2}, uxth; b.lo 2f; stxrh {w3}, {w2}, M; cbnz {w3}, 1b; 2: |
    1: ldxr {w}, M; tbz {w}, #3, 3f; clrex; b 2f; 3: stxr {w3}, {w2}, M; cbnz {w3}, 1b; 2: |
    b 1f; 3: stxr {w3}, {x2}, M; cbz {w3}, 2f; 1: ldxr {x}, M; cmp {x}, {x2}; b.gt 3b; 2: |
    1: ldaxp {x}, {x2}, M; stxp {w3}, {x2}, {x}, M; cbnz {w3}, 1b |
    1: ldxp wzr, {w}, M; stlxp {w3}, {w}, {w2}, M; cbnz {w3}, 1b | ldxr {x}, M; clrex""")

# An instruction, how many vectors its offset counts in, and the shift of its index.
SCALABLE = [("ld1b z{v}.b, P/z", 1, 0), ("ld1sb z{v}.s, P/z", 1, 0), ("ld1h z{v}.d, P/z", 1, 1),
            ("ld1sw z{v}.d, P/z", 1, 2), ("ld1d z{v}.d, P/z", 1, 3), ("ldnt1w z{v}.s, P/z", 1, 2),
            ("ld2h {{z27.h, z28.h}}, P/z", 2, 1), ("ld4b {{z0.b-z3.b}}, P/z", 4, 0),
            ("st1b z{v}.h, P", 1, 0), ("st1w z{v}.s, P", 1, 2), ("st3d {{z4.d-z6.d}}, P", 3, 3)]
OTHER_SCALABLE = each("""
    ldr z{v}, M | str z{v}, M | ldr p{p}, M | str p{p}, M | ld1rw z{v}.s, P/z, M |
    ld1rsb z{v}.d, P/z, M | ld1rqh z{v}.h, P/z, M""")

# An instruction, the size of its indexes, and what they are multiplied by; 0 for addresses.
INDEXED = [("ld1d z{v}.d, P/z, [B, z1.d, lsl #3]", 8, 8), ("ld1sb z1.d, P/z, [B, z1.d]", 8, 1),
           ("ld1w z{v}.s, P/z, [B, z1.s, sxtw #2]", 4, 4), ("st1w z{v}.d, P, [B, z1.d]", 8, 1),
           ("ld1sh z{v}.d, P/z, [B, z1.d, sxtw #1]", 8, 2), ("ld1h z{v}.s, P/z, [z1.s, #6]", 4, 0),
           ("st1b z{v}.s, P, [B, z1.s, sxtw]", 4, 1), ("st1d z{v}.d, P, [z1.d, #16]", 8, 0),
           ("ldnt1sw z{v}.d, P/z, [z1.d, xzr]", 8, 0)]
WITHOUT_MEMORY = each("""
    adcs {x}, {x2}, {x3} | madd {x}, {x2}, {x3}, {x} | ccmp {x}, {x2}, #5, hi | adr {x}, .-8 |
    extr {x}, {x2}, {x3}, #28 | csinc {x}, {x2}, {x3}, lt | fmov {x}, d{v} | dup v{v}.4s, {w} |
    adrp {x}, turn | ldr {x}, 1f; b 2f; 1: .quad {i}; 2: | ldr q{v}, .-16 | ldrsw {x}, .-4 |
    cbz {x}, 1f; mvn {x}, {x2}; 1: | tbnz {x}, #35, 1f; neg {x}, {x}; 1: |
    b.vs 1f; cmn {x}, #9; 1: |
    mov {x}, #40; 1: add {x2}, {x2}, {x}; sub {x}, {x}, #1; cbnz {x}, 1b |
    mov {x}, #30; 1: ror {x2}, {x2}, #1; subs {x}, {x}, #1; b.pl 1b |
    bl 1f; b 2f; 1: add {x}, {x}, #0; ret; 2: | adr {x}, 1f; br {x}; udf #0; 1: |
    adr {x}, 1f; blr {x}; b 2f; 1: ret; 2: | adr {x}, 1f; ret {x}; udf #0; 1: |
    bl 1f; b 2f; 1: paciasp; retaa; ret; 2: xpaclri | mrs {x}, nzcv | udf #1 | isb |
    movprfx z28, z{v}; insr z28.d, {x} | whilelo p{p}.h, {x}, {x2} | incd {x}""")


class Generator(Writer):
    def draw(self):
        """Registers that differ. Translated code borrows the lowest, and keeps x28 for itself."""
        chance, numbers = self.chance, []
        while len(numbers) < 5:
            number = chance.choice([chance.randrange(31), chance.randrange(31), 28, 0, 1])
            numbers += [number] * (number not in numbers)
        names = dict(base=f"x{numbers[3]}", index=f"x{numbers[4]}", short=f"w{numbers[4]}",
                     p=chance.randrange(8), i=chance.getrandbits(63))
        for suffix, number, vector in zip(["", "2", "3"], numbers, chance.sample(range(32), 3)):
            names |= {letter + suffix: f"{letter}{number}" for letter in "wx"}
            names |= {letter + suffix: f"{letter}{vector}" for letter in "bhsdq"}
            names["v" + suffix] = vector
        self.names = names

    def add(self, text):
        text = text.replace("M", "[B]").replace("B", "{base}").replace("P", "p{p}")
        self.code.append(text.format(**self.names))

    def by_turn(self, values, register="{base}"):
        """Points the register at the turn's value."""
        label = self.table(values)
        self.add(f"adrp {{index}}, turn; ldr {{index}}, [{{index}}, :lo12:turn];"
                 f"adrp {register}, {label}; add {register}, {register}, :lo12:{label};"
                 f"add {register}, {register}, {{index}}, lsl #3")

    def aim(self, offset=0, **options):
        tag = self.chance.choice([0, 0, 0, 0x5a << 56])
        self.by_turn([target - offset + tag for target in self.addresses(**options)])
        self.add("ldr B, M")

    def with_offset(self, text, offset, **options):
        mode = self.chance.choice(["[B, #%d]", "[B, #%d]!", "[B], #%d"])
        self.aim(0 if mode == "[B], #%d" else offset, **options)
        if mode == "[B, #%d]" and self.chance.random() < 0.3:
            text = text.replace("{x}", "B")
        self.add(f"{text}, {mode % offset}")

    def single(self):
        chance = self.chance
        (text, size), steps = chance.choice(SINGLES), chance.randint(-300, 300)
        mode, shift = chance.randrange(5), size.bit_length() - 1
        if mode < 2:
            self.with_offset(text, chance.randint(-256, 255))
        elif mode == 2:
            self.aim(abs(steps) * 13 * size)
            self.add(f"{text}, [B, #{abs(steps) * 13 * size}]")
        else:
            index, distance = chance.choice([
                ("{index}", steps), (f"{{index}}, lsl #{shift}", steps * size),
                (f"{{short}}, sxtw #{shift}", steps * size), ("{short}, uxtw", steps % 2**32)])
            self.aim(distance % 2**56 - 2**56 * (distance < 0))
            self.add(f"mov {{index}}, #{steps}; {text}, [B, {index}]")

    # Processors differ in how much an instruction with several parts has done when it faults.
    def pair(self):
        text, size = self.chance.choice(PAIRS)
        self.with_offset(text, self.chance.randint(-64, 63) * size, may_fault=False)

    def structure(self):
        text, size = self.chance.choice(STRUCTURES)
        self.aim(may_fault=False)
        after = self.chance.choice(["", f", #{size}", ", {index}", ", B"])
        self.add(f"{text}, M{after}")

    def aligned(self):
        if self.chance.random() < 0.1:
            self.names |= dict(base="x7", index="x8")
            self.aim(alignment=16)
            self.add("ldp x28, x29, M; caspal x28, x29, x0, x1, M")
            return
        text = self.chance.choice(ALIGNED)
        self.aim(alignment=16, may_fault="dc" not in text)
        self.add(text)

    def exclusive(self):
        self.aim(alignment=16, may_fault=False)
        self.add(self.chance.choice(EXCLUSIVE))

    def set_predicate(self):
        chance = self.chance
        self.by_turn([chance.choice([-1, -1, -1, 0, chance.getrandbits(64),
                                     (1 << chance.randrange(20)) - 1 << 2])
                      for _ in range(TURNS + 3)])
        self.add("ldr P, M")

    def scalable(self):
        chance = self.chance
        text, vectors, shift = chance.choice(SCALABLE)
        steps = chance.randint(-300, 300)
        text, distance = chance.choice([
            (chance.choice(OTHER_SCALABLE), 0),
            (f"{text}, [B, #{vectors * chance.randint(-1, 1)}, mul vl]", 0),
            (f"mov {{index}}, #{steps}; {text}, [B, {{index}}, lsl #{shift}]", steps << shift)])
        self.set_predicate()
        self.aim(distance, may_fault=False)
        self.add(text)

    def indexed(self):
        text, size, scale = self.chance.choice(INDEXED)
        middle = ARENA + 5 * PAGESIZE
        targets = (self.addresses(may_fault=False) * 3)[:64]
        label = self.table([(target - middle) // scale if scale else target for target in targets],
                           ".long" if size == 4 else ".quad")
        self.set_predicate()
        self.add(f"adrp B, {label}; add B, B, :lo12:{label}; ldr z1, M")
        self.by_turn([middle + turn for turn in range(TURNS)])
        self.add(f"ldr B, M; {text}")

    def without_memory(self):
        self.add(self.chance.choice(WITHOUT_MEMORY))

    def sequence(self, name):
        self.code.append(f"{name}: str x30, [sp, #-16]!")
        for _ in range(STEPS_PER_SEQUENCE):
            self.draw()
            self.chance.choices([self.single, self.pair, self.structure, self.aligned,
                                 self.exclusive, self.scalable, self.indexed, self.without_memory],
                                [8, 3, 3, 3, 1, 4, 1, 6])[0]()
            self.code.append("str x30, [sp, #-16]!; bl note_registers; ldr x30, [sp], #16")
        self.code.append("ldr x30, [sp], #16; ret")


def generate(seed):
    return Generator(seed).program(".arch armv8.5-a+sve2")
