/* What a report says of recorded requests beyond its rows: their waits, and what came twice. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/report/report.h"

/* Adds a sink to the report's scan. NULL for a trace with no requests. */
struct request_log *request_log_start(struct scan *scan, const struct trace_selection *selection);
void request_log_free(struct request_log *log);

void describe_http(const struct report *report, struct document *document);
