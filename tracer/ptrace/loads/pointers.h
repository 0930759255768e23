/* System calls that are given guarded memory. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* At the entry: points the call at the real bytes. Sets call.redirected if there were any. */
void pointers_redirect(struct task *task);

/* The kernel may use an io_uring request's memory at any time, so that loses its guard. */
void pointers_lift_ring_entry(struct task *task, uintptr_t place);

/* At the exit: records what the kernel read, and returns the result that the program sees. */
long pointers_restore(struct task *task, long result);
