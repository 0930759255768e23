/*
 * What the in-process load tracer needs from the shim, which implements it.
 *
 * The shim calls the tracer with the program's signal handlers held off, so the tracer may take
 * locks and write to the thread's stream. Vector registers are still the program's: code that may
 * touch them, such as Zydis and libc, runs under host_on_work_stack.
 */
#pragma once

#include "arch/context.h"
#include "common/writer/writer.h"

/* The calling thread's stream, set to the current phase; NULL once recording has stopped. */
struct trace_stream *host_stream(void);
uint64_t host_time_ns(void);

/* The stack id for a load by the program in this state. */
uint32_t host_stack_of_load(struct frame_state state);

/* Whether every load by this instruction has the same stack, whoever called it. */
bool host_load_has_one_stack(struct frame_state state);

/* Runs on the thread's large private stack, and restores the vector registers afterwards. */
void host_on_work_stack(void (*work)(void *), void *argument);

/* Runs work that opens a file where no other thread can find a descriptor's number taken. */
void host_with_unseen_descriptors(void (*work)(void *), void *argument);

/* A read of the tracer's own, which is not to be taken for one that escaped the hooks. */
long host_read(int fd, void *buffer, size_t size);

/* Copy to and from the program's memory, guarded or not; false where it would fault. */
bool host_copy_in(void *to, uintptr_t from, size_t size);
bool host_copy_out(uintptr_t to, const void *from, size_t size);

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
