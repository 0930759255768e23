/* Names the bytes of a Spyre metric file, for a report by structure. */
#pragma once

#include "analyzer/layout/layout.h"
#include "analyzer/streams/spyre/snapshot.h"

/* A metric's words are raw, under the metric's name. The objects are the sections. */
struct layout *spyre_layout_of(const struct spyre_snapshot *snapshot);

/*
 * NULL for a file of another kind. Its values change all the time, so only a size other than
 * `recorded_size` counts as a change; that, or damage, sets *warning.
 */
struct layout *spyre_layout_of_recorded(const char *path, uint64_t recorded_size, char **warning);
