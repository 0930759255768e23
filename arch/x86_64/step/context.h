/* Between a signal handler's context and the decoder's idea of the registers. */
#pragma once

#include "arch/x86_64/decode/accesses.h"

#include <ucontext.h>

/* The vector registers are not copied: the state points at those in the signal frame. */
void context_get(const ucontext_t *context, struct cpu_state *state);
void context_set(ucontext_t *context, const struct cpu_state *state);
