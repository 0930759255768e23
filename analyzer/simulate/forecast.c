#include "analyzer/simulate/forecast.h"

enum {
    CURRENT = 0, /* in a sweep, the model to improve on comes first, and is not a candidate */
    SHOWN_SETTINGS = 12,
};

const struct pricing DEFAULT_PRICING = {
    .latency = 0.1,
    .bandwidth = 85000000,
    .concurrency = 1,
    .request_price = 0.0004,
    .byte_price = 0.09,
};

struct cost {
    const struct model *model;
    struct traffic traffic;
    double seconds, dollars;
    struct cell amplification;
};

/* What every table of costs ends with. */
static const struct column COST_COLUMNS[] = {
    {"requests", "requests", 0},
    {"fetched_bytes", "fetched", 0},
    {"amplification", "amplification", 0},
    {"seconds", "time", 0},
    {"dollars", "price", 0},
};
#define COST_CELLS(cost)                                                                           \
    cell_count((cost).traffic.requests), cell_bytes((cost).traffic.bytes), (cost).amplification,   \
        cell_seconds((cost).seconds), cell_dollars((cost).dollars)

double traffic_seconds(struct traffic traffic, const struct pricing *pricing)
{
    return ceil((double)traffic.requests / (double)pricing->concurrency) * pricing->latency +
           (double)traffic.bytes / (double)pricing->bandwidth;
}

static struct cost cost_of(const struct pricing *pricing, struct traffic traffic,
                           struct traffic wanted)
{
    double requests = (double)traffic.requests, bytes = (double)traffic.bytes;

    return (struct cost){
        .traffic = traffic,
        .seconds = traffic_seconds(traffic, pricing),
        .dollars = requests / 1e3 * pricing->request_price + bytes / 1e9 * pricing->byte_price,
        .amplification = wanted.bytes ? cell_ratio(bytes / (double)wanted.bytes) : cell_null()};
}

static struct cost cost_of_model(const struct simulation *simulation, const struct pricing *pricing,
                                 size_t model)
{
    struct cost cost = cost_of(pricing, simulation_total(simulation, model), simulation->wanted);

    cost.model = &simulation->clients[model].model;
    return cost;
}

static void put_cost(struct json_writer *json, struct cost cost)
{
    const struct cell cells[] = {COST_CELLS(cost)};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        json_put(json, COST_COLUMNS[i].key, cells[i]);
}

/* The JSON members "whole_file" and "pricing", and the pricing for people. */
static void add_assumptions(struct document *document, const struct pricing *pricing,
                            struct cost download)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_object(&json, NULL);
    put_cost(&json, download);
    json_end_object(&json);
    document_add_json(document, "whole_file", &json);
    document_add_object(document, "pricing", {"latency_seconds", cell_real(pricing->latency)},
                        {"bytes_per_second", cell_count(pricing->bandwidth)},
                        {"dollars_per_1000_requests", cell_real(pricing->request_price)},
                        {"dollars_per_gb", cell_real(pricing->byte_price)},
                        {"concurrency", cell_count(pricing->concurrency)});
    document_add_note(document, STYLE_DIM,
                      "Assumes %s request%s at a time, %g ms latency, %g MB/s, $%g per 1,000 "
                      "requests and $%g per GB.",
                      pricing->concurrency == 1 ? "one" : human_count(pricing->concurrency).text,
                      plural(pricing->concurrency), pricing->latency * 1e3,
                      (double)pricing->bandwidth / 1e6, pricing->request_price,
                      pricing->byte_price);
}

static const char *download_name(struct cost download)
{
    return download.traffic.requests == 1 ? "download the whole file" : "download the whole files";
}

static struct cell block_cell(const struct model *model)
{
    return model->block ? cell_bytes(model->block) : cell_null();
}

#define PHASE_CELLS(name, wanted, cost)                                                            \
    cell_text(name), cell_count((wanted).requests), cell_bytes((wanted).bytes), COST_CELLS(cost)

void forecast_add(struct document *document, const struct simulation *simulation,
                  const struct pricing *pricing, enum output_format format)
{
    struct cost total = cost_of_model(simulation, pricing, 0);
    struct cost download = cost_of(pricing, simulation->download, simulation->wanted);
    const struct model *model = total.model;
    g_autofree char *description = model_describe(model);

    document_add_heading(document, "Range requests with %s", description);
    document_add_member(document, "client", cell_text(model->client));
    document_add_member(document, "cache", cell_text(model_cache_name(model)));
    document_add_member(document, "block", block_cell(model));
    document_add_member(document, "fsspec", cell_text(model_fsspec_version(model)));
    document_add_member(document, "from_source_only", cell_bool(model->caveat));

    struct table *table = document_add_table(document, "rows", NULL);
    table_add_columns(table, {"name", "phase", 0}, {"accesses", "accesses", COLUMN_OPTIONAL},
                      {"wanted_bytes", "wanted", 0});
    table_add_column_list(table, COST_COLUMNS, G_N_ELEMENTS(COST_COLUMNS));
    for (uint32_t i = 0; i < simulation->accounts->len; i++) {
        const struct account *account = simulation_account(simulation, i);
        struct cost cost = cost_of(pricing, simulation_traffic(simulation, 0, i), account->wanted);

        if (account->wanted.requests)
            table_add_row(table, PHASE_CELLS(account->phase, account->wanted, cost));
    }

    struct cell cells[] = {PHASE_CELLS("total", simulation->wanted, total)};
    if (format == FORMAT_JSON) {
        table_set_total_cells(table, cells, G_N_ELEMENTS(cells));
    } else {
        for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
            cells[i].style = STYLE_BOLD;
        table_add_cells(table, cells, G_N_ELEMENTS(cells));
        table_add_row(table, PHASE_CELLS(download_name(download), simulation->wanted, download));
    }
    add_assumptions(document, pricing, download);
    if (model->caveat)
        document_add_note(document, STYLE_WARNING, "%s", model->caveat);
}

/* Among equals the earlier wins: a cache that forgets less, then a smaller block. */
static const struct cache_type *const CACHES[] = {
    &cache_none,  &cache_mmap,  &cache_blocks, &cache_readahead,
    &cache_bytes, &cache_first, &cache_all,
};

static const uint64_t BLOCKS[] = {
    16 * KIB, 64 * KIB, 256 * KIB, MIB,      2 * MIB,  4 * MIB,
    5 * MIB,  8 * MIB,  16 * MIB,  32 * MIB, 50 * MIB,
};

struct simulation *sweep_new(const struct model *current)
{
    struct model models[1 + G_N_ELEMENTS(CACHES) * G_N_ELEMENTS(BLOCKS)];
    size_t count = 1;

    models[CURRENT] = current ? *current : MODEL_PRESETS[0];
    for (size_t i = 0; i < G_N_ELEMENTS(CACHES); i++) {
        /* fsspec 2022.11 raises AttributeError when it opens an HTTP file with this cache. */
        if (CACHES[i] == &cache_all && models[CURRENT].old_fsspec)
            continue;
        for (size_t j = 0; j < (CACHES[i]->has_block ? G_N_ELEMENTS(BLOCKS) : 1); j++)
            models[count++] = model_of_fsspec(CACHES[i], BLOCKS[j], models[CURRENT].old_fsspec);
    }
    return simulation_new(models, count);
}

static int compare_costs(const void *left, const void *right)
{
    const struct cost *a = left, *b = right;

    return COMPARE(a->seconds, b->seconds) ?: COMPARE(a->dollars, b->dollars);
}

static GArray *rank(const struct simulation *sweep, const struct pricing *pricing)
{
    GArray *costs = array_of(struct cost);

    for (size_t i = CURRENT + 1; i < sweep->client_count; i++)
        array_add(costs, cost_of_model(sweep, pricing, i));
    g_array_sort(costs, compare_costs); /* stable */
    return costs;
}

static struct cell default_of(const struct model *model)
{
    for (const struct model *preset = MODEL_PRESETS; preset->client; preset++)
        if (preset->cache == model->cache && preset->block == model->block)
            return cell_text(preset->client);
    return cell_none();
}

static void add_summary(struct document *document, enum style style, const char *lead,
                        struct cost cost)
{
    g_autofree char *what = cost.model ? model_describe(cost.model) : g_strdup(download_name(cost));

    document_add_note(document, style, "%s %s: %s request%s, %s, %s.", lead, what,
                      human_count(cost.traffic.requests).text, plural(cost.traffic.requests),
                      human_size(cost.traffic.bytes).text, human_duration(cost.seconds).text);
}

struct table *sweep_add_ranking(struct document *document, const struct simulation *sweep,
                                const struct pricing *pricing, const char *key)
{
    g_autoptr(GArray) costs = rank(sweep, pricing);
    struct cost download = cost_of(pricing, sweep->download, sweep->wanted);
    struct table *table =
        document_add_table(document, key, "Caches and block sizes, fastest first");

    table->human_limit = SHOWN_SETTINGS;
    table_add_columns(table, {"rank", "rank", 0}, {"cache", "cache", 0}, {"block", "block", 0},
                      {"client", "default of", COLUMN_OPTIONAL});
    table_add_column_list(table, COST_COLUMNS, G_N_ELEMENTS(COST_COLUMNS));
    for (guint i = 0; i < costs->len; i++) {
        struct cost cost = g_array_index(costs, struct cost, i);

        table_add_row(table, cell_count(i + 1), cell_text(model_cache_name(cost.model)),
                      block_cell(cost.model), default_of(cost.model), COST_CELLS(cost));
    }
    add_summary(document, STYLE_PLAIN, "To", download);
    add_assumptions(document, pricing, download);
    return table;
}

/* fsspec.open would hand these settings to the file system, and s3fs names them differently. */
static char *python_for(const struct model *model)
{
    GString *code = g_string_new("f = fsspec.core.url_to_fs(url)[0].open(url, \"rb\", ");

    g_string_append_printf(code, "cache_type=\"%s\"", model_cache_name(model));
    if (model->block)
        g_string_append_printf(code, ", block_size=%" PRIu64, model->block);
    g_string_append_c(code, ')');
    return g_string_free(code, false);
}

void sweep_add_recommendation(struct document *document, const struct simulation *sweep,
                              const struct pricing *pricing)
{
    g_autoptr(GArray) costs = rank(sweep, pricing);
    struct cost best = g_array_index(costs, struct cost, 0);
    g_autofree char *python = python_for(best.model);
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_object(&json, NULL);

    json_put_text(&json, "cache", model_cache_name(best.model));
    json_put(&json, "block", block_cell(best.model));
    json_put_text(&json, "fsspec", model_fsspec_version(best.model));
    put_cost(&json, best);
    json_put_text(&json, "python", python);
    json_end_object(&json);
    document_add_json(document, "recommendation", &json);
    add_summary(document, STYLE_PLAIN, "With", cost_of_model(sweep, pricing, CURRENT));
    if (sweep->clients[CURRENT].model.caveat)
        document_add_note(document, STYLE_WARNING, "%s", sweep->clients[CURRENT].model.caveat);
    add_summary(document, STYLE_GOOD, "Best is", best);
    if (best.traffic.bytes >= sweep->download.bytes)
        document_add_note(document, STYLE_PLAIN,
                          "That is no less than the whole file, so downloading it does as well.");
    document_add_code(document, python);
}
