/*
 * The CSV and JSON of launch calls that rocprof_log_parser.py writes. The calls wait in a
 * temporary file, the spool, until their order is known, so that memory holds only their numbers.
 */
#pragma once

#include "analyzer/streams/kernels/chrome_events.h"
#include "analyzer/streams/kernels/kernel_trace.h"

FILE *launch_spool_open(GError **error);

/* Returns how many bytes it added. A failure shows in launch_files_write. */
size_t launch_spool_add(FILE *spool, const struct chrome_event *event);

/* How many calls launch_files_write would write. */
size_t launch_count(const struct kernel_trace *trace);

/* A blank line follows every `group_size` rows of the CSV, unless that is 0. */
bool launch_files_write(const struct kernel_trace *trace, FILE *spool, size_t group_size, FILE *csv,
                        FILE *json, GError **error);
