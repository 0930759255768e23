/* The code in an address space, for module notes and for finding who made a read or a load. */
#pragma once

#include "tracer/ptrace/process/task.h"

struct modules *modules_new(bool whole_stacks);
struct modules *modules_copy(const struct modules *parent);
void modules_free(struct modules *modules);

/* Learns of all the code that is mapped now. */
void modules_scan(struct task *task);
void modules_add(struct task *task, const char *path, uintptr_t start, uintptr_t end,
                 uint64_t offset);

/* The stack id for the instruction at `address`. The task's trace file must be open. */
uint32_t modules_stack(struct task *task, uintptr_t address, bool is_load, bool runtime_file);
