/* Turns accesses to guarded memory into loads of files. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* Which code made an access. Accesses from one origin fold into runs. */
struct load_origin {
    uintptr_t instruction;
    unsigned operand;
    bool is_call; /* the kernel read the bytes */
};

/* The task's registers must be as they were at the instruction. */
void recording_load(struct task *task, struct load_origin origin, uintptr_t start, uintptr_t end);
