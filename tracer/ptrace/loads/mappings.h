/* Guards mappings, and carries out the calls that change guarded ones. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* At the exit of the mmap that gave `start`. */
void mappings_guard_new(struct task *task, struct opening *opening, uintptr_t start);

/* On attaching, while every task of the space is parked. */
void mappings_guard_existing(struct task *task);

/* At the entry of a call of the role SYSCALL_MEMORY, other than mmap. */
void mappings_enter(struct task *task);
void mappings_remap(struct task *task);

/* At any call's exit: if it failed for want of the room that guards take, they give way. */
void mappings_retry_with_room(struct task *task);
