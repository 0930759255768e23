/* The processor's part of harness.c. */
#include <asm/prctl.h>

enum {
    SIGNAL_PERIOD_US = 150,
    VISIBLE_FLAGS = 0xcd5,
    VECTOR_WORDS = (2112 + 64) / 8,
};

/* Shared with the assembly. */
uint64_t resume, stack_pointer;

static uint32_t set_up_processor(char *arena)
{
    syscall(SYS_arch_prctl, ARCH_SET_GS, arena);
    return __builtin_cpu_supports("avx512bw") ? 64 : __builtin_cpu_supports("avx") ? 32 : 16;
}

/* Returns how many of the words it has filled with registers. */
static size_t skip_instruction(mcontext_t *context, uint64_t *words)
{
    greg_t *registers = context->gregs;
    memcpy(words, registers, REG_RSP * sizeof *words);
    words[REG_RSP] = registers[REG_RSP] - stack_pointer;
    words[REG_RIP] = registers[REG_RIP];
    words[REG_EFL] = registers[REG_EFL] & VISIBLE_FLAGS;
    registers[REG_RIP] = resume;
    registers[REG_RSP] = stack_pointer;
    registers[REG_EFL] &= ~0x400;
    return REG_EFL + 1;
}
