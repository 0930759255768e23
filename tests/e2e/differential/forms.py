"""The instructions to draw from. `M` stands for the memory operand; see Form for the rest."""
from dataclasses import dataclass


@dataclass
class Form:
    """{q} {d} {w} {b} are the widths of one general register, and {h} one of AH to DH; {x} {y} {z}
    those of a vector register, and {e} one that needs EVEX; {k} a mask; {i} a byte. A 2 after any
    of these names draws another."""
    text: str
    needs: str = ""
    alignment: int = 1
    old_registers: bool = False  # no REX prefix may be needed
    reserved: tuple = ()         # registers that must not be in the address


def forms(needs, texts, **options):
    return [Form(text.strip(), needs, **options) for text in texts.split("|")]


def widths(text):
    sizes = {"b": "byte", "w": "word", "d": "dword", "q": "qword"}
    return "|".join(text.replace("R", "{%s}" % letter).replace("SIZE", f"{size} ptr")
                    for letter, size in sizes.items())


GENERAL = [
    *(form for name in ["mov", "add", "adc", "sbb", "xor", "cmp", "test", "xchg"]
      for form in forms("", widths(name + " R, M") + "|" + widths(name + " M, R"))),
    *(form for text in ["inc SIZE M", "neg SIZE M", "mul SIZE M", "div SIZE M", "rcl SIZE M, 1",
                        "shr SIZE M, cl", "cmp SIZE M, 7", "mov SIZE M, 5"]
      for form in forms("", widths(text))),
    *forms("", "mov {h}, M | add M, {h} | cmp {h}, M", old_registers=True),
    *forms("", """movzx {d}, byte ptr M | movsx {q}, word ptr M | movsxd {q}, dword ptr M
           | imul {q}, M, 77 | cmovc {q}, M | cmovo {d}, M | setp byte ptr M | shld M, {q}, 9
           | bsf {q}, M | bt dword ptr M, 9 | push qword ptr M; pop {q} | push {q}; pop qword ptr M
           | lea {q}, M | nop dword ptr M | prefetcht0 M | clflush M"""),
    *forms("", "mov rdx, {n}; bt M, rdx | mov edx, {n}; btc M, edx | mov dx, {n}; bts M, dx",
           reserved=("rdx",)),
    *forms("bmi2", "mulx {q}, {q2}, M | shlx {q}, M, {q2} | rorx {d}, M, 3 | pext {q}, {q2}, M"),
    *forms("sse4_2", "crc32 {q}, qword ptr M | pcmpestri {x}, M, 12 | pcmpistrm {x}, M, 8"),
]

ATOMIC = [
    *forms("", "|".join(widths(text) for text in ["lock xadd M, R", "lock cmpxchg M, R",
                                                  "lock or M, R"]), alignment=8),
    *forms("cx16", "lock cmpxchg8b M | lock cmpxchg16b M", alignment=16),
]

X87 = forms("", """fld dword ptr M; fstp st(1) | fld qword ptr M; fstp st(2) | fiadd word ptr M
            | fld tbyte ptr M; fstp st(3) | fild qword ptr M; fstp st(1) | fmul qword ptr M
            | fcom dword ptr M; fnstsw ax | fst qword ptr M | fist dword ptr M | fnstcw M""")

VECTOR = [
    *forms("", "movups {x}, M | movups M, {x} | movhps {x}, M | movq {x}, M | comisd {x}, M"
           "| addss {x}, M | cvtsi2sd {x}, dword ptr M | pinsrw {x}, word ptr M, 3 | stmxcsr M"),
    *forms("", "movaps {x}, M | paddb {x}, M | pshufd {x}, M, {i} | movntdq M, {x}", alignment=16),
    *forms("avx2", """vmovdqu {y}, M | vmovdqu M, {y} | vpcmpeqb {y}, {y2}, M | vptest {y}, M
           | vpbroadcastw {y}, word ptr M | vinserti128 {y}, {y2}, M, 1 | vpmovzxbd {y}, qword ptr M
           | vblendvps {y}, {y2}, M, {y} | vextracti128 M, {y}, 1 | vpermq {y}, M, {i}"""),
    *forms("avx512bw", """vmovdqu64 {e}, M | vmovdqu8 M, {e} | vpaddq {e}, {z}, qword bcst M
           | vpternlogd {e}, {z}, M, {i} | vpcmpub {k}, {e}, M, 1 | kmovq {k}, M | kmovw M, {k}"""),
]

MASKED = [
    *forms("avx2", """vmaskmovps {y}, {y2}, M | vpmaskmovq {x}, {x2}, M | vmaskmovpd M, {y}, {y2}
           | vpmaskmovd M, {x}, {x2}"""),
    *forms("avx512bw", """vmovdqu8 {e}{{{k}}}{{z}}, M | vmovdqu16 {y}{{{k}}}, M
           | vmovdqu64 M{{{k}}}, {e} | vmovdqu8 M{{{k}}}, {x} | vpcmpeqb {k2}{{{k}}}, {y}, M
           | vpaddd {e}{{{k}}}, {z}, dword bcst M | vbroadcasti32x4 {e}{{{k}}}, M
           | vpmovzxbq {e}{{{k}}}, qword ptr M | vpmovqw xmmword ptr M{{{k}}}, {e}
           | vpexpandd {e}{{{k}}}, M | vpcompressq M{{{k}}}, {e} | vpermd {e}{{{k}}}, {z}, M
           | vmovsd {x}{{{k}}}, M"""),
]

WITH_OPERAND = [GENERAL, GENERAL, ATOMIC, X87, VECTOR, MASKED]

# V is the memory operand, with vector register 1 as its index; the digit is an index's size.
INDEXED = [
    *forms("avx2", """4 xmm vgatherdpd ymm0, V, ymm2 | 8 ymm vgatherqps xmm3, V, xmm2
           | 4 ymm vpgatherdd ymm9, V, ymm2 | 8 xmm vpgatherqq xmm0, V, xmm2
           | 8 xmm vpgatherqd xmm5, V, xmm2"""),
    *forms("avx512bw", """4 zmm vpgatherdd zmm20{{{k}}}, V | 8 zmm vgatherqps ymm4{{{k}}}, V
           | 4 xmm vpgatherdq xmm7{{{k}}}, V | 8 zmm vpscatterqq V{{{k}}}, zmm17
           | 4 ymm vscatterdps V{{{k}}}, ymm3"""),
]

STRINGS = [f"{prefix} {name}{width}" for width in "bwdq" for name, prefixes in
           [("movs", ["", "rep"]), ("stos", ["", "rep"]), ("lods", ["", "rep"]),
            ("cmps", ["", "repe", "repne"]), ("scas", ["", "repe", "repne"])]
           for prefix in prefixes]

WITHOUT_MEMORY = ["stc", "cmc", "add {q}, {q2}", "rol {d}, 1", "not {q}", "pushfq; pop {q}",
                  "lea {q}, [rip + turn]", "mov {q}, [rip + turn]", "jo 1f; inc {q}; 1:",
                  "jrcxz 1f; bswap {q}; 1:", "mov ecx, 3; 1: lea rax, [rax + 5]; loop 1b",
                  "call 1f; 1: pop {q}", "push {q}; call 1f; jmp 2f; 1: ret 8; 2:",
                  "lea rdx, [rip + 1f]; jmp rdx; ud2; 1:"]
