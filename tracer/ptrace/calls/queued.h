/* Reads through kernel AIO and io_uring. */
#pragma once

#include "tracer/ptrace/process/task.h"

void queued_enter(struct task *task);
