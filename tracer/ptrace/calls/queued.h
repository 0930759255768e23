/* Reads through kernel AIO and io_uring. */
#pragma once

#include "tracer/ptrace/process/task.h"

void queued_enter(struct task *task);

/* The program is about to end: records the reads that are still under way. */
void queued_flush(struct task *task);
