"""Writes sequences of x86-64 instructions as assembly, for harness.c to run turn after turn."""
from mmap import PAGESIZE
from pathlib import Path

from . import forms
from .arena import ARENA, STEPS_PER_SEQUENCE, TURNS, Writer

OLD = ["rax", "rcx", "rdx", "rbx", "rbp", "rsi", "rdi"]
REGISTERS = OLD + [f"r{number}" for number in range(8, 16)]


def cpu_features():
    line = next(text for text in Path("/proc/cpuinfo").read_text().splitlines() if "flags" in text)
    return {"", *line.split()}


def register_widths(name):
    if name not in OLD:
        return dict(q=name, d=name + "d", w=name + "w", b=name + "b")
    return dict(q=name, d="e" + name[1:], w=name[1:], b=name[1:].rstrip("x") + "l")


class Generator(Writer):
    def __init__(self, seed):
        super().__init__(seed)
        self.features = cpu_features()

    def pick(self, candidates):
        usable = [form for form in candidates if form.needs in self.features]
        return self.chance.choice(usable or forms.GENERAL[:1])

    def fill(self, text):
        chance, names = self.chance, {}
        for suffix in "", "2":
            vector = chance.randrange(16)
            drawn = dict(register_widths(chance.choice(REGISTERS)), x=f"xmm{vector}",
                         y=f"ymm{vector}", z=f"zmm{vector}", e=f"zmm{chance.randrange(32)}",
                         k=f"k{chance.randint(1, 7)}", h=chance.choice("abcd") + "h",
                         i=chance.randrange(256), n=chance.randint(-2000, 2000))
            names.update({name + suffix: value for name, value in drawn.items()})
        return text.format(**names)

    def load_by_turn(self, register, values):
        self.code += [f"mov {register}, [turn]",
                      f"mov {register}, [{self.table(values)} + {register} * 8]"]

    def operand(self, form):
        """Sets up registers, and returns an operand in one of the addressing modes."""
        chance, targets = self.chance, self.addresses(form.alignment)
        free = [name for name in (OLD if form.old_registers else REGISTERS)
                if name not in form.reserved]
        base, index = chance.sample(free, 2)
        scale, steps = chance.choice([1, 2, 4, 8]), chance.randint(-300, 300)
        offset = chance.choice([0, 64, -128, 5, chance.randint(-70000, 70000)])
        mode = chance.choice(["base", "base", "indexed", "indexed", "index", "short", "segment",
                              "absolute", "relative"])
        if mode == "absolute":
            return f"ds:[{targets[0]}]"
        if mode == "relative":
            return f"[rip + arena + {targets[0] - ARENA}]"
        if mode == "index":
            self.load_by_turn(index, [target // scale - 16 for target in targets])
            return f"[{index} * {scale} + {16 * scale}]"
        if mode == "indexed":
            self.code.append(f"mov {index}, {steps}")
            self.load_by_turn(base, [target - offset - steps * scale for target in targets])
            return f"[{base} + {index} * {scale} + {offset}]"
        beyond = {"short": 7 << 32, "segment": -ARENA}.get(mode, 0)
        self.load_by_turn(base, [target - offset + beyond for target in targets])
        if mode == "short":
            return f"[{register_widths(base)['d']} + {offset}]"
        return f"{'gs:' if mode == 'segment' else ''}[{base} + {offset}]"

    def set_masks(self, text):
        chance = self.chance
        for number in range(1, 8):
            if f"{{k{number}}}" in text:
                self.load_by_turn("rax", [chance.choice([-1, 0, chance.getrandbits(64),
                                                         (1 << chance.randrange(20)) - 1 << 2])
                                          for _ in range(TURNS)])
                self.code.append(f"kmovq k{number}, rax")

    def with_operand(self):
        form = self.pick(self.chance.choice(forms.WITH_OPERAND))
        text = self.fill(form.text)
        self.set_masks(text)
        self.code.append(text.replace("M", self.operand(form)))

    def indexed(self):
        form = self.pick(forms.INDEXED)
        if not form.needs:
            return
        size, width, text = self.fill(form.text).split(" ", 2)
        self.set_masks(text)
        base, scale = self.chance.choice(REGISTERS), self.chance.choice([1, 4, 8])
        middle = ARENA + 5 * PAGESIZE
        indexes = [(target - middle) // scale for target in self.addresses(may_fault=False)[:16]]
        table = self.table(indexes, ".long" if size == "4" else ".quad")
        signs = self.table([self.chance.getrandbits(64) for _ in range(4)])
        self.load_by_turn(base, [middle - 16 + turn for turn in range(TURNS)])
        self.code += [f"vmovups {width}1, [{table}]", f"vmovups ymm2, [{signs}]",
                      text.replace("V", f"[{base} + {width}1 * {scale} + 16]")]

    def string(self):
        chance, text = self.chance, self.chance.choice(forms.STRINGS)
        # Processors differ in how far a repeated instruction has got when it faults.
        for register in "rsi", "rdi":
            self.load_by_turn(register, self.addresses(may_fault="rep" not in text))
        self.load_by_turn("rcx", [chance.choice([0, 1, chance.randrange(60)])
                                  for _ in range(TURNS)])
        self.code.append(f"std; {text}; cld" if chance.random() < 0.25 else text)

    def implied(self):
        target = self.addresses()[0]
        register, text = self.chance.choice([
            ("rbx", "xlatb"), ("rdi", "maskmovdqu {x}, {x2}"), ("rsi", f"movabs eax, [{target}]"),
            ("rsi", f"movabs [{target}], rax"), ("rsi", f"movabs al, [{target}]"),
            ("rsi", "lea rax, [rip + 1f]; mov [rsi], rax; jmp [rsi]; ud2; 1:"),
            ("rsi", "lea rax, [rip + 1f]; mov [rsi], rax; call [rsi]; jmp 2f; 1: ret; 2:")])
        self.load_by_turn(register, self.addresses(may_fault=register != "rdi"))
        self.code.append(self.fill(text))

    def without_memory(self):
        self.code.append(self.fill(self.chance.choice(forms.WITHOUT_MEMORY)))

    def sequence(self, name):
        self.code.append(f"{name}:")
        for number in range(STEPS_PER_SEQUENCE):
            after = f"{name}_after_{number}"
            self.code.append(f"mov qword ptr [resume], offset {after}; mov [stack_pointer], rsp")
            self.chance.choices([self.with_operand, self.indexed, self.string, self.implied,
                                 self.without_memory], [12, 1, 2, 1, 3])[0]()
            self.code.append(f"{after}: call note_registers")
        self.code.append("ret")


def generate(seed):
    return Generator(seed).program(".intel_syntax noprefix", f".set arena, {ARENA}")
