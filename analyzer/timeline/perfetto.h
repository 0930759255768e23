#pragma once

#include "analyzer/dump/perfetto.h"
#include "analyzer/timeline/timeline.h"

/* Adds the stages, kernels and Spyre counters. */
void timeline_write_perfetto(const struct timeline *timeline, struct perfetto *perfetto);
