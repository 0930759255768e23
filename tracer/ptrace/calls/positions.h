/* The position of an open file, before and after a read that uses it. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* Sets the call's offset, or marks the call as contended. */
void positions_before(struct task *task);

/* Whether the read surely began at the call's offset. */
bool positions_after(struct task *task, uint64_t length);

/* Some call other than a read may be moving a position, or closing a descriptor. */
void positions_forget(void);
