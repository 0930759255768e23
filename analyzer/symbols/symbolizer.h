/* Names the frames of a trace's stacks. Each address is looked up once, whichever process
 * had it. */
#pragma once

#include "analyzer/symbols/binary.h"
#include "analyzer/trace/selection.h"

/* One instruction. It lasts as long as the symbolizer, and its strings as long as the trace. */
struct code_place {
    const char *library;   /* a path; NULL for generated code */
    uint64_t offset;       /* the address in that ELF file, as addr2line takes it */
    struct binary *binary; /* NULL if the file is gone or was rebuilt */
    GArray *frames;        /* at least one struct source_frame, the innermost inlined one first */
    guint own_frame;       /* the first of them that is not a wrapper from libc's headers */
    char *address;         /* "libz.so.1+0x9c4f" */
    char *name;            /* "inflate (inflate.c:612)", or less where less is known */
};

#define place_frame(place, i) (&g_array_index((place)->frames, struct source_frame, i))

typedef struct symbolizer Symbolizer;
struct symbolizer *symbolizer_new(const struct trace *trace);
void symbolizer_free(struct symbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)

/* `frame` counts from the innermost, and is below the stack's depth. */
const struct code_place *symbolizer_place(struct symbolizer *symbolizer, uint32_t stack,
                                          uint32_t frame);

/* What an event with this stack is charged to: its first frame outside libc. NULL if it
 * has none. */
const struct code_place *symbolizer_site(struct symbolizer *symbolizer, uint32_t stack);

/* callers.c: a stack's native and Python frames together, from the innermost. */
struct mixed_walk {
    const struct trace *trace;
    const struct trace_stack *stack;
    uint32_t native, python; /* how many are done */
};
struct mixed_frame {
    struct python_frame python; /* its file is NULL for a native one */
    uint32_t native;
};
#define mixed_walk_of(trace, index) ((struct mixed_walk){trace, trace_stack(trace, index), 0, 0})
bool mixed_walk_next(struct mixed_walk *walk, struct mixed_frame *frame);

/* "load (train.py:12)", as a new string. */
char *python_frame_name(struct python_frame frame);

/* A new name for the innermost frame that is the user's own, or the next best; NULL for none. */
char *symbolizer_caller(struct symbolizer *symbolizer, uint32_t index);

/* For callers.c. */
const struct trace *symbolizer_trace(const struct symbolizer *symbolizer);
bool symbolizer_is_in_libc(struct symbolizer *symbolizer, const struct trace_stack *stack,
                           uint32_t frame);

/* Adds a warning for each file that was needed so far and is gone or was rebuilt. */
void symbolizer_warn(const struct symbolizer *symbolizer, struct trace_selection *selection);

/* The file behind a module of a trace, provided that it is still the one that ran. */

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
