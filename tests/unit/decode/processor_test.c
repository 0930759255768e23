/*
 * Asks the processor. Every opcode with a memory operand is run at the edge of an inaccessible
 * page, where it must fault exactly when the decoder says that it reaches across.
 */
#include "arch/x86_64/decode/accesses.h"

#include <criterion/criterion.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    MODRM_AT_RSI = 0x06,
};

enum outcome {
    COMPLETED = 1,
    PAGE_FAULT,
    REFUSED, /* unknown to this processor, misaligned, or in need of other operands */
};

static uint8_t *code, *page;
static sigjmp_buf way_back;
static size_t forms_checked;

static void note_outcome(int number, siginfo_t *info, void *context)
{
    bool at_edge = number == SIGSEGV && info->si_code == SEGV_ACCERR;
    (void)context;
    siglongjmp(way_back, number == SIGTRAP ? COMPLETED : at_edge ? PAGE_FAULT : REFUSED);
}

static void set_up(void)
{
    static uint8_t stack[1 << 16];
    struct sigaction action = {.sa_sigaction = note_outcome,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &action, NULL);
    code = mmap(NULL, 4 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page = code + 2 * PAGE;
    cr_assert_eq(mprotect(code, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC), 0);
    cr_assert_eq(mprotect(page, PAGE, PROT_READ | PROT_WRITE), 0);
}

static enum outcome run_at(const uint8_t *address, uint64_t mask)
{
    int outcome = sigsetjmp(way_back, 0);
    if (outcome)
        return outcome;
    if (mask)
        __asm__ volatile("kmovq %0, %%k1" : : "r"(mask));
    __asm__ volatile("jmp *%0" : : "r"(code), "S"(address) : "memory");
    __builtin_unreachable();
}

static void check_edge(const struct instruction *instruction, const uint8_t *fits, int further,
                       uint64_t mask)
{
    enum outcome inside = run_at(fits, mask);
    if (inside == REFUSED)
        return;
    char bytes[3 * INSTRUCTION_MAX_LENGTH + 1];
    for (size_t i = 0; i < instruction->length; i++)
        sprintf(bytes + 3 * i, "%02x ", instruction->bytes[i]);
    if (inside == PAGE_FAULT)
        cr_expect_fail("%sunder mask %lx accesses more", bytes, mask);
    /* Where a processor is free to read lanes that are masked off, it is also free not to. */
    bool must_reach = !mask || instruction->lanes.rule != LANES_ALL;
    if (must_reach && run_at(fits + further, mask) == COMPLETED)
        cr_expect_fail("%sunder mask %lx accesses less", bytes, mask);
    forms_checked++;
}

static bool is_comparable(const struct instruction *instruction, uint64_t mask)
{
    const struct memory_operand *operand = &instruction->operands[0];
    enum lane_rule rule = instruction->lanes.rule;
    return instruction->flow == FLOW_NEXT && instruction->operand_count == 1 &&
           operand->addressing == ADDRESSING_MODRM && (operand->reads || operand->writes) &&
           (rule == LANES_ALL || (mask && (rule == LANES_MASKED || rule == LANES_PACKED)));
}

static void check(const uint8_t *opcode, size_t size, unsigned reg, uint64_t mask)
{
    static _Alignas(64) uint8_t xsave[4096];
    struct cpu_state state = {.xsave = xsave, .xsave_size = sizeof xsave};
    struct instruction instruction;
    struct memory_accesses list;
    uint8_t bytes[INSTRUCTION_MAX_LENGTH] = {0};
    memcpy(bytes, opcode, size);
    bytes[size] = reg << 3 | MODRM_AT_RSI;
    if (instruction_decode(&instruction, 0, bytes, sizeof bytes) != DECODE_DONE ||
        instruction.layout.modrm != size || !is_comparable(&instruction, mask))
        return;
    opmask_set(&state, 1, mask);
    accesses_of(&instruction, &state, &list);
    memcpy(code, bytes, instruction.length);
    code[instruction.length] = 0xcc;

    if (!list.count) {
        cr_expect_neq(run_at(page - PAGE, mask), PAGE_FAULT);
        return;
    }
    const struct memory_access *last = &list.items[list.count - 1];
    check_edge(&instruction, page + PAGE - (last->address + last->size), 1, mask);
    if (list.items[0].address)
        check_edge(&instruction, page - list.items[0].address, -1, mask);
}

Test(processor, agrees_on_legacy_opcodes, .init = set_up)
{
    static const char *const prefixes[] = {"",     "\x66",     "\xf2",    "\xf3",
                                           "\x48", "\x66\x48", "\xf3\x48"};
    static const char *const maps[] = {"", "\x0f", "\x0f\x38", "\x0f\x3a"};
    for (size_t prefix = 0; prefix < sizeof prefixes / sizeof *prefixes; prefix++)
        for (size_t map = 0; map < sizeof maps / sizeof *maps; map++)
            for (unsigned form = 0; form < 256 * 8; form++) {
                char opcode[8];
                size_t size = sprintf(opcode, "%s%s%c", prefixes[prefix], maps[map], form / 8);
                check((uint8_t *)opcode, size, form % 8, 0);
            }
    cr_expect_gt(forms_checked, 5000);
}

Test(processor, agrees_on_vex_opcodes, .init = set_up)
{
    if (!__builtin_cpu_supports("avx2"))
        cr_skip_test("needs AVX2");
    for (unsigned map = 1; map <= 3; map++)
        for (unsigned variant = 0; variant < 16; variant++)
            for (unsigned opcode = 0; opcode < 256; opcode++) {
                uint8_t wide_length_prefix = (variant & 8) << 4 | 0x78 | (variant & 7);
                check((uint8_t[]){0xc4, 0xe0 | map, wide_length_prefix, opcode}, 4, 2, 0);
            }
    cr_expect_gt(forms_checked, 1000);
}

Test(processor, agrees_on_evex_opcodes_and_masks, .init = set_up)
{
    static const uint64_t masks[] = {0, 0x1, 0x6, 0x30, 0x100100};
    if (!__builtin_cpu_supports("avx512bw"))
        cr_skip_test("needs AVX-512");
    for (size_t mask = 0; mask < sizeof masks / sizeof *masks; mask++)
        for (unsigned map = 1; map <= 6; map++)
            for (unsigned variant = 0; variant < 8 * 6; variant++)
                for (unsigned opcode = 0; opcode < 256; opcode++) {
                    uint8_t wide_prefix = (variant & 4) << 5 | 0x7c | (variant & 3);
                    uint8_t length_broadcast_mask = variant / 8 << 4 | 0x08 | (masks[mask] != 0);
                    check((uint8_t[]){0x62, 0xf0 | map, wide_prefix, length_broadcast_mask, opcode},
                          5, 2, masks[mask]);
                }
    cr_expect_gt(forms_checked, 5000);
}
