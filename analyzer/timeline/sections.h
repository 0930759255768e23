/* Private to this folder: the parts of timeline_describe. */
#pragma once

#include "analyzer/timeline/describe.h"
#include "analyzer/timeline/windows.h"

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

/* The cell of a row's phase, or of the total for TRACE_NONE. */
typedef struct cell phase_cell_source(const void *source, uint32_t phase);

/* Adds a column for scripts: to the total always, and to the rows if they are by phase. */
void add_phase_column(const struct timeline_tables *tables, const char *key,
                      phase_cell_source *cell_of, const void *source);

/* Rounded; blank for NaN. */
struct cell measured_cell(double value);

void describe_power(const struct timeline_tables *tables);
void stages_start(struct timeline_tables *tables, struct scan *scan);
void describe_stages(const struct timeline_tables *tables);
void describe_kernels(const struct timeline_tables *tables);
