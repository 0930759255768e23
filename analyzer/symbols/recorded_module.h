/* The file behind a module of a trace, provided that it is still the one that ran. */
#pragma once

#include "analyzer/symbols/elf_file.h"
#include "analyzer/trace/trace.h"

/* For hash tables keyed by struct trace_module, in which all loadings of one file are equal. */
guint recorded_module_hash(gconstpointer module);
gboolean recorded_module_equal(gconstpointer a, gconstpointer b);

/* Fails if the file is gone or was rebuilt, and no debug file with its build id stands in. */
struct elf_file *recorded_module_open(const struct trace_module *module, GError **error);

/* An address within the instruction that a frame was at: for all but the first, its call. */
static inline uint64_t stack_instruction(const struct trace_stack *stack, uint32_t frame)
{
    return stack->addresses[frame] - (frame > 0);
}
