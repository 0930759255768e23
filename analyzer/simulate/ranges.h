/* Replays a table of the ranges that one client read from one file, in order. */
#pragma once

#include "analyzer/input/input.h"
#include "analyzer/simulate/simulation.h"

/* Adds to `warnings`, an array that owns its strings. */
bool replay_ranges(struct simulation *simulation, struct input *input, uint64_t file_size,
                   GPtrArray *warnings, GError **error);
