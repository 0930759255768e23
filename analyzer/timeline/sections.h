/* Private to this folder: the parts of timeline_describe. */
#pragma once

#include "analyzer/timeline/describe.h"
#include "analyzer/timeline/windows.h"

struct section_context {
    const struct timeline *timeline;
    const struct report *report;
    const struct trace_filter *filter;
    const struct phase_windows *phases;
    struct document *document;
    struct table *rows;
};

/* The cell of a row's phase, or of the total for TRACE_NONE. */
typedef struct cell phase_cell_source(const void *source, uint32_t phase);

/* Adds a column for scripts: to the total always, and to the rows if they are by phase. */
void add_phase_column(const struct section_context *context, const char *key,
                      phase_cell_source *cell_of, const void *source);

/* The part of `windows` that lies in the phases and stages that --phase chose. */
GArray *section_narrow(const struct section_context *context, const GArray *windows);

/* Rounded; blank for NaN. */
struct cell measured_cell(double value);

void describe_power(const struct section_context *context);
bool describe_stages(const struct section_context *context, GError **error);
bool describe_slowest_requests(const struct section_context *context, GError **error);
void describe_kernels(const struct section_context *context);
