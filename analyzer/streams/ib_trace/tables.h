/* A finished log as parts of a document. Tables may borrow from the log. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/streams/ib_trace/statistics.h"

/* "requests", with only analyze_trace.py's keys unless `with_outcome`. */
void ib_add_requests(struct document *document, struct ib_log *log, bool with_outcome);
void ib_add_observation_samples(struct document *document, const struct ib_log *log);
void ib_add_summary(struct document *document, const struct ib_log *log, const GPtrArray *warnings);

void ib_add_stages(struct document *document, const struct ib_log *log);
void ib_add_observation_summary(struct document *document, const struct ib_log *log);

/* The slowest, failed and unfinished requests. People see `top` of each. */
void ib_add_notable_requests(struct document *document, const struct ib_log *log, size_t top);

/* The text of IB-Robot's analyze_trace.py, byte for byte, which people already compare and grep. */
void ib_write_classic_report(const struct ib_log *log, FILE *out);

/* The log's observations in order of key, as the report lists them. */
GPtrArray *ib_observations_by_key(const struct ib_log *log);
