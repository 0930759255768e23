/*
 * Calls that use the position of one open file take turns, as the kernel would make them, so the
 * position that the tracer sees before a read is the one that the read uses.
 */
#pragma once

#include "tracer/ptrace/process/task.h"

/* Sets the call's offset to the position, now or after holding the task until its turn comes. */
void turns_join(struct task *task);
void turns_leave(struct task *task);
