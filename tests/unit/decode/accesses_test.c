/* Instructions whose accesses are not simply their operand, with the ranges worked out by hand. */
#include "arch/x86_64/decode/accesses.h"
#include "arch/x86_64/decode/emit.h"

#include <criterion/criterion.h>
#include <stdio.h>

static _Alignas(64) uint8_t xsave[4096];
static struct cpu_state state = {
    .registers = {[GPR_RAX] = 0x1003,
                  [GPR_RCX] = 5,
                  [GPR_RBX] = 0x2000,
                  [GPR_RSP] = 0x7000,
                  [GPR_RBP] = 0x7100,
                  [GPR_RSI] = 0x3000,
                  [GPR_RDI] = 0x4000},
    .fs_base = 0x50000,
    .xsave = xsave,
    .xsave_size = sizeof xsave,
};

static struct instruction decode(const char *hex)
{
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    size_t size = 0;
    for (char *end; *hex; hex = end)
        bytes[size++] = strtoul(hex, &end, 16);
    struct instruction instruction;
    cr_assert_eq(instruction_decode(&instruction, 0x100, bytes, size), DECODE_DONE);
    cr_assert_eq(instruction.length, size);
    return instruction;
}

static void expect_list(const struct memory_accesses *list, const char *expected)
{
    char text[512] = "", *end = text;
    for (const struct memory_access *access = list->items; access < list->items + list->count;
         access++)
        end += sprintf(end, "%s%s%s %lx+%lu", end > text ? ", " : "", access->reads ? "r" : "",
                       access->writes ? "w" : "", access->address, access->size);
    cr_expect_str_eq(text, expected, "\"%s\" is not \"%s\"", text, expected);
}

static void expect(const char *hex, const char *expected)
{
    struct instruction instruction = decode(hex);
    struct memory_accesses list;
    accesses_of(&instruction, &state, &list);
    expect_list(&list, expected);
}

static void need_avx512(void)
{
    if (!__builtin_cpu_supports("avx512f"))
        cr_skip_test("the processor has no place for masks in its XSAVE image");
}

Test(accesses, addressing_modes)
{
    expect("48 8b 44 cb f0", "r 2018+8");                  /* mov rax, [rbx + rcx * 8 - 16] */
    expect("8b 05 10 00 00 00", "r 116+4");                /* mov eax, [rip + 16] */
    expect("64 8a 03", "r 52000+1");                       /* mov al, fs:[rbx] */
    expect("67 8b 83 00 d0 ff ff", "r fffff000+4");        /* mov eax, [ebx - 0x3000] */
    expect("a1 08 00 00 00 01 00 00 00", "r 100000008+4"); /* movabs eax, [...] */
    expect("d7", "r 2003+1");                              /* xlat */
}

Test(accesses, what_is_and_is_not_a_load)
{
    expect("48 8d 03", "");             /* lea */
    expect("0f 1f 03", "");             /* nop */
    expect("0f 18 0b", "");             /* prefetcht0 */
    expect("0f ae 3b", " 2000+1");      /* clflush */
    expect("89 03", "w 2000+4");        /* mov [rbx], eax */
    expect("f0 0f b1 03", "rw 2000+4"); /* lock cmpxchg */
    expect("0f 44 03", "r 2000+4");     /* cmovz */
    expect("db 2b", "r 2000+10");       /* fld tbyte */
    expect("66 0f 2f 03", "r 2000+8");  /* comisd */
}

Test(accesses, the_stack)
{
    expect("ff 33", "r 2000+8, w 6ff8+8");       /* push [rbx] */
    expect("8f 44 24 08", "w 7010+8, r 7000+8"); /* pop [rsp + 8] */
    expect("ff 13", "r 2000+8, w 6ff8+8");       /* call [rbx] */
    expect("c9", "r 7100+8");                    /* leave */
}

Test(accesses, a_bit_number_moves_the_operand)
{
    state.registers[GPR_RDX] = 130;
    expect("48 0f a3 13", "r 2010+8"); /* bt [rbx], rdx */
    state.registers[GPR_RDX] = 0xffff;
    expect("66 0f ab 13", "rw 1ffe+2"); /* bts [rbx], dx */
    expect("0f ba 23 ff", "r 2000+4");  /* bt dword [rbx], 255 */
}

Test(accesses, strings)
{
    struct instruction compare = decode("f3 48 a7");
    struct memory_accesses list;
    cr_expect_eq(compare.repeat, REPEAT_WHILE_EQUAL);
    cr_expect_eq(decode("f2 a4").repeat, REPEAT_COUNTED);
    accesses_of_rounds(&compare, &state, 3, &list);
    expect_list(&list, "r 3000+24, r 4000+24");
    state.flags = CPU_FLAG_DIRECTION;
    accesses_of_rounds(&compare, &state, 3, &list);
    expect_list(&list, "r 2ff0+24, r 3ff0+24");
    state.registers[GPR_RCX] = 0;
    expect("f3 a4", "");
}

Test(accesses, lanes_under_an_opmask, .init = need_avx512)
{
    opmask_set(&state, 1, 0x8000000000000036);
    expect("62 f1 7f 49 6f 03", "r 2001+2, r 2004+2, r 203f+1"); /* vmovdqu8 zmm0{k1}, [rbx] */
    expect("62 f1 fe 09 6f 03", "r 2008+8");                     /* vmovdqu64 xmm0{k1}, [rbx] */
    expect("62 f2 7d 49 89 03", "r 2000+16");                    /* vpexpandd */
    expect("62 f2 7d 49 5a 03", "r 2000+12");                    /* vbroadcasti32x4 */
    expect("62 f1 7c 59 58 03", "r 2000+4");                     /* vaddps, broadcast */
    expect("62 f1 7e 09 10 03", "");                             /* vmovss */
    expect("62 f2 7d 49 36 03", "r 2000+64");                    /* vpermd */
    opmask_set(&state, 1, UINT64_MAX);
    expect("62 f1 7f 49 6f 03", "r 2000+64");
}

Test(accesses, lanes_under_sign_bits)
{
    vector_set(&state, 1, &(union vector){.dwords = {-1, 1, -5, INT32_MIN}});
    vector_set(&state, 2, &(union vector){.dwords = {10, 20, -2, 10}});
    expect("c4 e2 71 2c 03", "r 2000+4, r 2008+8");              /* vmaskmovps xmm0, xmm1, [rbx] */
    expect("c4 e2 71 90 04 93", "r 2028+4, r 1ff8+4, r 2028+4"); /* vpgatherdd [rbx + xmm2 * 4] */
}

Test(accesses, bytes_that_are_no_instruction)
{
    struct instruction instruction;
    cr_expect_eq(instruction_decode(&instruction, 0, "\x48\x8b", 2), DECODE_CUT_SHORT);
    cr_expect_eq(instruction_decode(&instruction, 0, "", 0), DECODE_CUT_SHORT);
    cr_expect_eq(instruction_decode(&instruction, 0, "\x06", 1), DECODE_INVALID);
}

static void expect_copy(const char *original, const char *expected)
{
    struct instruction instruction = decode(original), wanted = decode(expected);
    uint8_t copy[INSTRUCTION_MAX_LENGTH];
    cr_assert_eq(redirect_copy(&instruction, redirect_spare_register(&instruction), copy),
                 wanted.length);
    cr_expect_arr_eq(copy, wanted.bytes, wanted.length, "%s", original);
}

Test(redirect, keeps_all_but_the_address)
{
    expect_copy("64 67 4f 69 44 cd 08 01 00 00 00",
                "4c 69 03 01 00 00 00");                         /* imul r8, fs:[...], 1 */
    expect_copy("8a 3c 30", "8a 3f");                            /* mov bh, [rax + rsi] */
    expect_copy("62 91 7f 49 6f 44 08 01", "62 f1 7f 49 6f 03"); /* vmovdqu8 [r8 + r9 + 64] */
    expect_copy("48 a3 08 00 00 00 01 00 00 00", "48 89 03");    /* movabs [...], rax */
}
