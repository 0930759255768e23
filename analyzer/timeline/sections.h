/* Private to this folder: the parts of timeline_describe. */
#pragma once

#include "analyzer/timeline/describe.h"

struct timeline_tables {
    const struct timeline *timeline;
    const struct report *report;
    const struct trace_filter *filter;
    struct phase_windows *phases;
    struct report *stages[IB_STAGE_COUNT]; /* NULL for one that has no time in what was chosen */
    GArray *passages;
    struct document *document;
    struct table *rows;
};

/*
 * Adds a column for scripts: to the total always, and to the rows if they are by phase. There is a
 * cell for each of the trace's phases, and then one for the total.
 */
void add_phase_column(const struct timeline_tables *tables, const char *key,
                      const struct cell *cells);

/* Rounded; blank for NaN. */
struct cell measured_cell(double value);

void stages_start(struct timeline_tables *tables, struct scan *scan);
void describe_stages(const struct timeline_tables *tables);
void describe_kernels(const struct timeline_tables *tables);
