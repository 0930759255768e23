/*
 * Tries fsspec's caches at many block sizes, and recommends the fastest.
 *
 *     g_autoptr(Simulation) sweep = sweep_new(NULL);
 *     if (replay_trace(sweep, ...))
 *         sweep_add_recommendation(document, sweep, &DEFAULT_PRICING);
 */
#pragma once

#include "analyzer/simulate/cost.h"
#include "analyzer/simulate/simulation.h"

/* `current` is the model to improve on, and sets fsspec's version. NULL means fsspec-http. */
struct simulation *sweep_new(const struct model *current);

/* Each of the following takes a sweep that has been replayed. */

/* Adds a table of all settings, fastest first, as the JSON member `key`; and "whole_file". */
struct table *sweep_add_ranking(struct document *document, const struct simulation *sweep,
                                const struct pricing *pricing, const char *key);

/* Adds a sentence and a line of Python to paste, and the JSON member "recommendation". */
void sweep_add_recommendation(struct document *document, const struct simulation *sweep,
                              const struct pricing *pricing);
