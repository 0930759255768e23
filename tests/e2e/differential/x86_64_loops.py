"""Writes random loops, which walk over the arena's edges and into its faults."""
from .arena import ARENA, ARENA_PAGES, SAFE_PAGES
from .x86_64 import REGISTERS, Generator, register_widths

PAGE, TURNS = 4096, 2

ACCESSES = [
    "add {q}, M", "adc {q}, M", "mov {d}, M", "movzx {d}, byte ptr M", "cmp {w}, M", "mov {b}, M",
    "imul {q}, M", "cmovc {q}, M", "movsx {q}, word ptr M", "xor M, {d}", "mov M, {q}",
    "inc byte ptr M", "setc byte ptr M", "xchg M, {d}", "movups {x}, M", "movups M, {x}",
    "pinsrw {x}, M, 3", "prefetcht0 M", "bt dword ptr M, 3"]
OTHERS = [
    "add {q}, {q2}", "sbb {d}, {d2}", "setz {b}", "rol {q}, 3", "cmovs {q}, {q2}", "cmc",
    "lea {q}, [{q2} + {q} * 2]", "paddb {x}, {x2}", "movq {q}, {x}", "add {q}, [rip + turn]",
    "mov {q}, [rsp - 8]", "mov [rsp - 8], {q}", "test {b}, 4; jz 3f; not {q2}; 3:",
    "test {b}, 1; jz 3f; inc {q2}; jmp 4f; 3: dec {q2}; 4:", "cmp {b}, 7; je 2f"]


class LoopGenerator(Generator):
    def with_data(self, text):
        """Fills in registers that no address depends on."""
        names = {}
        for suffix in "", "2":
            drawn = dict(register_widths(self.chance.choice(self.free[-3:])),
                         x=f"xmm{self.chance.randrange(16)}")
            names.update({name + suffix: value for name, value in drawn.items()})
        return text.format(**names)

    def stream(self, rounds):
        """Sets up a walk. Returns its address, and the instructions before and after its uses."""
        chance = self.chance
        stride = chance.choice([0, 1, 4, 8, -8, 24, -56, 128])
        pages = ARENA_PAGES if chance.random() < 0.3 else SAFE_PAGES
        way = stride * rounds
        starts = [ARENA + chance.randrange(256 - min(way, 0), pages * PAGE - 256 - max(way, 0))
                  for _ in range(TURNS)]
        if chance.random() < 0.3 and ARENA < starts[0] + 2 * way < ARENA + (pages - 1) * PAGE:
            starts[1] = starts[0] + way
        one, two, three = (self.free.pop(0) for _ in range(3))
        short, shorter = register_widths(two)["d"], register_widths(three)["d"]
        first = chance.choice([0, 5, -rounds // 2])
        second, lead, address, before, after = chance.choice([
            (0, 0, one, "", f"add {one}, {stride}"),
            (0, 0, one, "", f"sub {register_widths(one)['d']}, {-stride}"),
            (stride, 0, one, "", f"add {one}, {two}"),
            (0, 0, three, f"mov {three}, {one}; lea {one}, [{three} + {stride}]", ""),
            (0, 0, f"{one} + {two} * 2", "", f"sub {two}, {-stride // 2}"),
            (first, first * stride, f"{one} + {three}",
             f"movsxd {three}, {short}; imul {three}, {three}, {stride}", f"inc {short}"),
            (rounds // 2, 0, f"{one} + {three}", f"mov {shorter}, {short}; shl {shorter}, 28; "
             f"shr {three}, 24", f"dec {short}"),
            (rounds // 2, 0, f"{one} + {three}", f"imul {shorter}, {short}, 0x10000000; "
             f"shl {shorter}, 4", f"dec {short}"),
            (0, 0, one, "", f"add {one}, {two}; inc {two}; and {two}, 1")])
        self.load_by_turn(one, [start - lead for start in starts])
        self.code.append(f"mov {short if 'movsxd' in before else two}, {second}")
        return address, before, after

    def sequence(self, name):
        chance, rounds = self.chance, self.chance.randint(60, 130)
        self.free = chance.sample(REGISTERS, len(REGISTERS))
        counter = self.free.pop(0)
        self.code += [f"{name}: mov qword ptr [resume], offset {name}_after",
                      "mov [stack_pointer], rsp; mov qword ptr [rsp - 8], 0"]
        streams = [self.stream(rounds) for _ in range(chance.randint(1, 3))]
        body = [chance.choice(OTHERS) for _ in range(chance.randrange(5))]
        for address, _, _ in streams:
            body += [chance.choice(ACCESSES).replace("M", f"[{address} + {chance.randrange(64)}]")
                     for _ in range(chance.randint(1, 2))]
        if chance.random() < 0.2:
            body.append(f"add {{q}}, [rip + arena + {chance.randrange(SAFE_PAGES * PAGE - 8)}]")
        if chance.random() < 0.2:
            body.append(f"cmp {counter}, {chance.randrange(20)}; jb 2f")
        chance.shuffle(body)
        ending = chance.choice([f"dec {counter}; jnz 1b", f"sub {counter}, 1; jz 2f; jmp 1b"])
        self.code += [f"mov {counter}, {rounds}", "1:", *(before for _, before, _ in streams),
                      *map(self.with_data, body), *(after for _, _, after in streams), ending,
                      f"2: {name}_after: call note_registers; ret"]


def generate(seed):
    return LoopGenerator(seed).program(".intel_syntax noprefix", f".set arena, {ARENA}",
                                       turns=TURNS)
