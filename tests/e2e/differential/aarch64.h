/* The processor's part of harness.c. */
#include <sys/prctl.h>

enum {
    SIGNAL_PERIOD_US = 3000, /* an emulated machine takes long over each */
    VECTOR_WORDS = 34 * 64 / 8,
};

/* The arena's margins allow for vectors of up to 64 bytes. */
static uint32_t set_up_processor(char *arena)
{
    (void)arena;
    if ((prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK) > 64)
        prctl(PR_SVE_SET_VL, 64);
    return prctl(PR_SVE_GET_VL) > 0;
}

/* Returns how many of the words it has filled with registers. */
static size_t skip_instruction(mcontext_t *context, uint64_t *words)
{
    memcpy(words, context->regs, sizeof context->regs);
    words[31] = context->pc;
    words[32] = context->pstate >> 28;
    context->pc += 4;
    return 33;
}
