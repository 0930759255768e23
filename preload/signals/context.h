/* The parts of a signal handler's context that the shim reads and changes. */
#pragma once

#include "preload/signals/state.h"

#include <ucontext.h>

/* The kernel's mask is the first word of libc's much larger type. */
static inline signal_mask *context_mask(ucontext_t *context)
{
    return (signal_mask *)&context->uc_sigmask;
}

static inline uintptr_t context_instruction(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RIP];
}

static inline void context_resume_at(ucontext_t *context, uintptr_t instruction)
{
    context->uc_mcontext.gregs[REG_RIP] = instruction;
}
