#include "arch/x86_64/step/context.h"

#include <signal.h>
#include <string.h>

static const uint8_t PLACES[GPR_COUNT] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

/* The kernel says how much it saved in the unused end of the legacy area. */
static size_t saved_size(const struct _libc_fpstate *saved)
{
    struct _fpx_sw_bytes note;
    if (!saved)
        return 0;
    memcpy(&note, (const uint8_t *)(saved + 1) - sizeof note, sizeof note);
    return note.magic1 == FP_XSTATE_MAGIC1 ? note.xstate_size : sizeof *saved;
}

void context_get(const ucontext_t *context, struct cpu_state *state)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    for (size_t i = 0; i < GPR_COUNT; i++)
        state->registers[i] = saved[PLACES[i]];
    state->flags = saved[REG_EFL];
    state->instruction_pointer = saved[REG_RIP];
    state->fs_base = state->gs_base = 0;
    state->xsave = context->uc_mcontext.fpregs;
    state->xsave_size = saved_size(context->uc_mcontext.fpregs);
}

void context_set(ucontext_t *context, const struct cpu_state *state)
{
    greg_t *saved = context->uc_mcontext.gregs;
    for (size_t i = 0; i < GPR_COUNT; i++)
        saved[PLACES[i]] = state->registers[i];
    saved[REG_EFL] = state->flags;
    saved[REG_RIP] = state->instruction_pointer;
}
