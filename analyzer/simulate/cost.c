#include "analyzer/simulate/cost.h"

#include "analyzer/output/json_writer.h"

const struct pricing DEFAULT_PRICING = {
    .latency = 0.1,
    .bandwidth = 85000000,
    .request_price = 0.0004,
    .byte_price = 0.09,
};

static const struct column COLUMNS[COST_COLUMN_COUNT] = {
    {.key = "requests", .title = "requests"},
    {.key = "fetched_bytes", .title = "fetched"},
    {.key = "amplification", .title = "amplification"},
    {.key = "seconds", .title = "time"},
    {.key = "dollars", .title = "price"},
};

double cost_seconds(const struct pricing *pricing, struct traffic traffic)
{
    return (double)traffic.requests * pricing->latency +
           (double)traffic.bytes / (double)pricing->bandwidth;
}

double cost_dollars(const struct pricing *pricing, struct traffic traffic)
{
    return (double)traffic.requests / 1e3 * pricing->request_price +
           (double)traffic.bytes / 1e9 * pricing->byte_price;
}

void cost_add_columns(struct table *table)
{
    for (size_t i = 0; i < COST_COLUMN_COUNT; i++)
        table_add_column(table, COLUMNS[i].key, COLUMNS[i].title, 0);
}

void cost_fill_cells(struct cell *cells, const struct pricing *pricing, struct traffic traffic,
                     uint64_t wanted)
{
    cells[0] = cell_count(traffic.requests);
    cells[1] = cell_bytes(traffic.bytes);
    cells[2] = wanted ? cell_ratio((double)traffic.bytes / (double)wanted) : cell_null();
    cells[3] = cell_seconds(cost_seconds(pricing, traffic));
    cells[4] = cell_dollars(cost_dollars(pricing, traffic));
}

void cost_put_members(struct json_writer *json, const struct pricing *pricing,
                      struct traffic traffic, uint64_t wanted)
{
    struct cell cells[COST_COLUMN_COUNT];

    cost_fill_cells(cells, pricing, traffic, wanted);
    for (size_t i = 0; i < COST_COLUMN_COUNT; i++)
        json_put(json, COLUMNS[i].key, cells[i]);
}

void cost_add_assumptions(struct document *document, const struct pricing *pricing)
{
    struct json_writer json = json_writer_new(NULL, 0);

    json_begin_object(&json, NULL);
    json_put_real(&json, "latency_seconds", pricing->latency);
    json_put_count(&json, "bytes_per_second", pricing->bandwidth);
    json_put_real(&json, "dollars_per_1000_requests", pricing->request_price);
    json_put_real(&json, "dollars_per_gb", pricing->byte_price);
    json_end_object(&json);

    g_autofree char *text = json_writer_finish(&json);
    document_add_member(document, "pricing", cell_json(text));
    document_add_note(document, STYLE_DIM,
                      "Assumes one request at a time, %g ms latency, %g MB/s, $%g per 1,000 "
                      "requests and $%g per GB.",
                      pricing->latency * 1e3, (double)pricing->bandwidth / 1e6,
                      pricing->request_price, pricing->byte_price);
}
