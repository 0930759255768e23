/* Finds the row that an access belongs to, and puts the finished rows in order. */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/formats/calls.h"
#include "analyzer/report/report.h"
#include "analyzer/trace/events.h"

/* A file's layout, with its names' numbers among the report's. */
struct named_layout {
    const struct layout *layout;
    uint32_t *names; /* plus 1, and 0 until needed */
};

struct row_finder {
    struct report *report;
    /* Level n numbers the combinations of the first n + 1 keys, so the last numbers the rows. */
    struct id_map levels[KEY_COUNT];
    GPtrArray *names; /* of objects, structures, calls and sites */
    GHashTable *name_numbers;
    struct stack_namer *namer;
    const char *const *site_names;
    uint32_t *stack_names[KEY_COUNT]; /* plus 1, and 0 until needed */
};

void row_finder_start(struct row_finder *finder, struct report *report,
                      const char *const *site_names);
void row_finder_finish(struct row_finder *finder);

/* `piece` is NULL in a file with no layout. */
uint32_t row_finder_find(struct row_finder *finder, const struct trace_event *event,
                         struct named_layout *layout, const struct layout_piece *piece);

/* Sorts rows and files, and keeps the `top` rows, or all for 0. */
void report_order(struct report *report, size_t top);
