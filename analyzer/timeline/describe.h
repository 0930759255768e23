/* What the timeline adds to a report. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/report/report.h"
#include "analyzer/timeline/timeline.h"

/*
 * Adds the tables "power", "stages", "slowest_requests" and "kernels", and columns to `rows`, the
 * table that report_describe returned. `filter` is the one that the report was built with.
 */
bool timeline_describe(const struct timeline *timeline, const struct report *report,
                       const struct trace_filter *filter, struct document *document,
                       struct table *rows, GError **error);

/*
 * Appends the "stages" to a report's rows by phase, marked with "stage". It is for JSON and CSV:
 * stages overlap the phases and each other, which people see better in a table of their own.
 */
void timeline_append_stage_rows(const struct report *report, const struct document *document,
                                struct table *rows);
