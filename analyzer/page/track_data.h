/* What the page draws beside the chart on the same clock: phases, stages, kernels and counters. */
#pragma once

#include "analyzer/page/names.h"
#include "analyzer/timeline/timeline.h"

/* Writes the members "phases", "tracks" and "counters". */
void track_data_write(const struct trace_selection *selection, const struct timeline *timeline,
                      unsigned share, struct page_names *names, struct json_writer *json);
