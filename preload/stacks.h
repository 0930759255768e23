/* Which code made a read or a load, as the id of a stack note that is written once. */
#pragma once

#include "arch/context.h"
#include "common/writer/writer.h"
#include "tracer/unwind/code_module.h"

/* The program's state at a system-call instruction. */
struct call_origin {
    struct frame_state state;
    bool runtime_file; /* the call reads a runtime file, so no HDF5 call is looked for */
};

/* Called once from the shim's constructor, before any code is patched. */
void stacks_start(bool whole_stacks);

/* A module's segments are all mapped. It is not yet relocated, if new. */
void stacks_module_loaded(const struct code_module *module);
void stacks_code_unmapped(uintptr_t start, size_t size);

/* These keep the vector registers and need little stack. Call them with signals held. */
uint32_t stacks_of_call(struct trace_stream *stream, const struct call_origin *origin);
uint32_t stacks_of_load(struct trace_stream *stream, struct frame_state state);

/* Whether the instruction alone decides the stack, so that its id may be kept. Not so in memcpy. */
bool stacks_load_has_one_stack(struct frame_state state);

void stacks_before_fork(void);
void stacks_after_fork(bool in_child);
