/* What requests cost in time and money, made one after another over one connection. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/simulate/cache.h"

struct pricing {
    double latency;       /* seconds for each request */
    uint64_t bandwidth;   /* bytes a second */
    double request_price; /* dollars for 1,000 requests */
    double byte_price;    /* dollars for 10^9 bytes */
};

/* An object store, read from outside its region. */
extern const struct pricing DEFAULT_PRICING;

double cost_seconds(const struct pricing *pricing, struct traffic traffic);
double cost_dollars(const struct pricing *pricing, struct traffic traffic);

/* The columns that every table of costs ends with. */
enum {
    COST_COLUMN_COUNT = 5
};
void cost_add_columns(struct table *table);

/* Fills in those columns. `wanted` is how many bytes the program asked for. */
void cost_fill_cells(struct cell *cells, const struct pricing *pricing, struct traffic traffic,
                     uint64_t wanted);

/* The same as members of a JSON object that is being written. */
struct json_writer;
void cost_put_members(struct json_writer *json, const struct pricing *pricing,
                      struct traffic traffic, uint64_t wanted);

/* States the pricing, to people and in JSON. */
void cost_add_assumptions(struct document *document, const struct pricing *pricing);
