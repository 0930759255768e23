/* Percentiles and rankings of a finished log. */
#pragma once

#include "analyzer/streams/ib_trace/log.h"

/* All but `count` are NaN when it is 0. A percentile is the value at an index rounded down. */
struct ib_distribution {
    size_t count;
    double mean, p50, p95, p99, max;
};

/* Sorts `values`, an array of double. */
struct ib_distribution ib_distribution_of(GArray *values);
struct ib_distribution ib_stage_distribution(const struct ib_log *log,
                                             const struct ib_stage *stage);
struct ib_distribution ib_sample_distribution(const GArray *samples);

/* At most `count` requests, by total_ms; where none has one, by the time that their events span. */
GPtrArray *ib_slowest_requests(const struct ib_log *log, size_t count);

GPtrArray *ib_requests_with_outcome(const struct ib_log *log, enum ib_outcome outcome);
