/*
 * What stepping and translating in the process need from the shim, beyond what the guards do.
 *
 * The shim calls the tracer with the program's signal handlers held off, so the tracer may take
 * locks and write to the thread's stream. Vector registers are still the program's: code that may
 * touch them, such as Zydis and libc, runs under host_on_work_stack.
 */
#pragma once

#include "tracer/loads/guards/host.h"

/* Whether every load by this instruction has the same stack, whoever called it. */
bool host_load_has_one_stack(struct frame_state state);

/*
 * Just after a load's stack was asked for: where the return address lies that alone decided it, at
 * this stack pointer, or CALLER_IN_REGISTER. 0 if more did.
 */
uintptr_t host_load_caller_place(struct frame_state state);

/* Runs on the thread's large private stack, and restores the vector registers afterwards. */
void host_on_work_stack(void (*work)(void *), void *argument);

/*
 * While `depth` is not zero, a signal for the program is kept back and `kept` is set. Whoever
 * brings `depth` back to zero, or reaches the program's own state after loads_interrupt refused,
 * checks `kept` and releases the signal.
 */
struct signal_hold {
    volatile uint32_t depth;
    volatile uint32_t kept;
};
extern __thread struct signal_hold host_signal_hold;

/* The kept signal arrives at once, or, given a handler's context, when that handler returns. */
void host_release_signal(ucontext_t *handler_context);
