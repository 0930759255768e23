/* What the timeline adds to a report. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/report/report.h"
#include "analyzer/timeline/timeline.h"

typedef struct timeline_tables TimelineTables;

/* Adds what counts the stages to the scan that `report` was started in, with that `filter`. */
struct timeline_tables *timeline_tables_start(struct scan *scan, const struct timeline *timeline,
                                              const struct report *report,
                                              const struct trace_filter *filter);
void timeline_tables_free(struct timeline_tables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimelineTables, timeline_tables_free)

/*
 * After the scan, adds the tables "power", "stages", "slowest_requests" and "kernels", and columns
 * to `rows`, the table that report_describe returned.
 */
void timeline_describe(struct timeline_tables *tables, struct document *document,
                       struct table *rows);

/*
 * Appends the "stages" to a report's rows by phase, marked with "stage". It is for JSON and CSV:
 * stages overlap the phases and each other, which people see better in a table of their own.
 */
void timeline_append_stage_rows(const struct report *report, const struct document *document,
                                struct table *rows);
