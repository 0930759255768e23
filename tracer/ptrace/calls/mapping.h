/* mmap, which may bring data to guard, code, or an io_uring's rings. */
#pragma once

#include "tracer/ptrace/process/task.h"

void mapping_enter(struct task *task);
