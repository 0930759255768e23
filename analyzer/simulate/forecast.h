/* A replayed simulation as tables, with what its requests cost. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/simulate/simulation.h"

struct pricing {
    double latency;       /* seconds for each request */
    uint64_t bandwidth;   /* bytes a second */
    double request_price; /* dollars for 1,000 requests */
    uint64_t concurrency; /* requests that wait at once; they share the bandwidth */
    double byte_price;    /* dollars for 10^9 bytes */
};

/* An object store, read from outside its region. */
extern const struct pricing DEFAULT_PRICING;

double traffic_seconds(struct traffic traffic, const struct pricing *pricing);

/* The first model, phase by phase. JSON sets the download apart; elsewhere it is the last row. */
void forecast_add(struct document *document, const struct simulation *simulation,
                  const struct pricing *pricing, enum output_format format);

/*
 * A simulation of fsspec's caches at many block sizes. `current` is the model to improve on, and
 * sets fsspec's version; NULL means the default client.
 */
struct simulation *sweep_new(const struct model *current);

/* Adds a table of all settings, fastest first, as the JSON member `key`; and "whole_file". */
struct table *sweep_add_ranking(struct document *document, const struct simulation *sweep,
                                const struct pricing *pricing, const char *key);

/* Adds a sentence and a line of Python to paste, and the JSON member "recommendation". */
void sweep_add_recommendation(struct document *document, const struct simulation *sweep,
                              const struct pricing *pricing);
