/* Which code of a stopped thread made a read or a load, as the id of a stack note. */
#pragma once

#include "arch/context.h"
#include "common/writer/writer.h"

#include <sys/types.h>

/* One for each address space. Its notes all go to one writer. */
struct remote_stacks;

struct remote_stacks *remote_stacks_new(bool whole_stacks);

/* For a forked child: the same modules, and no stacks yet. */
struct remote_stacks *remote_stacks_copy(const struct remote_stacks *parent);
void remote_stacks_free(struct remote_stacks *stacks);

/* [start, end) is the module's code, or all of it. */
void remote_stacks_module_loaded(struct remote_stacks *stacks, const char *path, uintptr_t bias,
                                 uintptr_t start, uintptr_t end);
void remote_stacks_code_unmapped(struct remote_stacks *stacks, uintptr_t start, size_t size);

/* `registers` point at the system call or the load, not past it. */
uint32_t remote_stacks_id(struct remote_stacks *stacks, struct trace_stream *stream, pid_t tid,
                          struct frame_state state, bool is_load, bool runtime_file);
