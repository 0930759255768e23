/* The parts of a signal handler's context that the shim reads and changes. */
#pragma once

#include "arch/context.h"
#include "preload/signals/state.h"

/* The kernel's mask is the first word of libc's much larger type. */
static inline signal_mask *context_mask(ucontext_t *context)
{
    return (signal_mask *)&context->uc_sigmask;
}
