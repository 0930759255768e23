#pragma once

#include "analyzer/streams/ib_trace/log.h"

#include <stdio.h>

/* The text of IB-Robot's analyze_trace.py, byte for byte, which people already compare and grep. */
void ib_write_classic_report(const struct ib_log *log, FILE *out);

/* The log's observations in order of key, as the report lists them. */
GPtrArray *ib_observations_by_key(const struct ib_log *log);
