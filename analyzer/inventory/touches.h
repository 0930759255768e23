/* Which stacks touched which files in a trace, and the code behind each. */
#pragma once

#include "analyzer/symbols/symbolizer.h"

/* Ways to group stacks, from the widest. */
enum grouping {
    BY_LIBRARY,
    BY_SOURCE,
    BY_FUNCTION,
    BY_SITE,
    GROUPING_COUNT,
};

struct touch {
    uint32_t file, stack;
    uint64_t reads, loads, bytes;
};

struct stack_origin {
    const struct code_place *site; /* or NULL */
    const char *library, *source, *function;
    unsigned line;
};

typedef struct touches {
    struct symbolizer *symbolizer;
    GPtrArray *all; /* of struct touch */

    /* By stack, for those that touched something. Equal groups have the same pointer. */
    struct stack_origin *origins;
    const char **groups[GROUPING_COUNT];

    GStringChunk *strings;
    GHashTable *starts; /* struct binary -> its function_starts_of */
} Touches;

struct touches *touches_gather(const struct trace_selection *selection, GError **error);
void touches_free(struct touches *touches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Touches, touches_free)

/* Where the function around a place starts; the place itself if that is unknown. */
uint64_t touches_function_start(struct touches *touches, const struct code_place *place);
