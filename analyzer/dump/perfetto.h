/* Chrome's trace JSON, which Perfetto opens. Times are on the trace's clock. */
#pragma once

#include "analyzer/trace/selection.h"

#include <stdio.h>

struct perfetto;

struct perfetto *perfetto_begin(const struct trace_selection *selection, FILE *out);
void perfetto_end(struct perfetto *perfetto);

/* The processes, with their phases, reads and loads. */
bool perfetto_add_events(struct perfetto *perfetto, GError **error);

/* Returns a group of tracks that belongs to no process: "Kernels", or a device. */
uint32_t perfetto_add_group(struct perfetto *perfetto, const char *name);

/* Spans of a track come in order of start; those that overlap are put on further rows. */
void perfetto_add_span(struct perfetto *perfetto, uint32_t group, const char *track,
                       const char *name, int64_t start_ns, int64_t end_ns);
void perfetto_add_counter(struct perfetto *perfetto, uint32_t group, const char *name,
                          int64_t time_ns, double value);
