/* Which stacks touched which files in a trace, and the code behind each. */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/metrics/metric.h"
#include "analyzer/output/document.h"
#include "analyzer/scan/scan.h"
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
    struct report_counts counts;
};

struct stack_origin {
    const struct code_place *site; /* or NULL */
    const char *library, *source, *function;
    unsigned line;
};

typedef struct touches {
    struct symbolizer *symbolizer;
    GArray *all;           /* of struct touch */
    struct id_map numbers; /* in that, by file and stack */

    /* By stack, for those that touched something. Equal groups have the same pointer. */
    struct stack_origin *origins;
    const char **groups[GROUPING_COUNT];

    GHashTable *starts; /* struct binary -> its function_starts_of */
} Touches;

#define touch_at(touches, i) (&g_array_index((touches)->all, struct touch, i))

/* Adds a sink. Stacks have their groups by the time that later sinks finish. */
struct touches *touches_start(struct scan *scan, const struct trace_selection *selection);
void touches_free(struct touches *touches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Touches, touches_free)

/* Where the function around a place starts; the place itself if that is unknown. */
uint64_t touches_function_start(struct touches *touches, const struct code_place *place);

/*
 * The instructions that ran most often, disassembled. A load stands for itself and a read for its
 * call out of the program. `top` may be 0, for all.
 */
void hottest_describe(struct touches *touches, const struct trace *trace, size_t top,
                      struct document *document);
