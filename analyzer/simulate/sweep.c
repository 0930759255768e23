#include "analyzer/simulate/sweep.h"

#include "analyzer/base/compare.h"
#include "analyzer/base/units.h"
#include "analyzer/output/json_writer.h"
#include "analyzer/simulate/forecast.h"

#include <inttypes.h>

enum {
    CURRENT = 0, /* the model to improve on comes first, and is not a candidate */
    SHOWN_SETTINGS = 12,
    LEADING_COLUMNS = 4,
    COLUMN_COUNT = LEADING_COLUMNS + COST_COLUMN_COUNT,
};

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

    models[CURRENT] = current ? *current : *model_preset("fsspec-http");
    for (size_t i = 0; i < G_N_ELEMENTS(CACHES); i++) {
        /* fsspec 2022.11 raises AttributeError when it opens an HTTP file with this cache. */
        if (CACHES[i] == &cache_all && models[CURRENT].old_fsspec)
            continue;
        for (size_t j = 0; j < (CACHES[i]->has_block ? G_N_ELEMENTS(BLOCKS) : 1); j++)
            models[count++] = model_of_fsspec(CACHES[i], BLOCKS[j], models[CURRENT].old_fsspec);
    }
    return simulation_new(models, count);
}

struct setting {
    const struct model *model;
    struct traffic traffic;
    double seconds, dollars;
};

static struct setting setting_of(const struct simulation *sweep, const struct pricing *pricing,
                                 size_t model)
{
    struct traffic traffic = simulation_total(sweep, model);

    return (struct setting){simulation_model(sweep, model), traffic, cost_seconds(pricing, traffic),
                            cost_dollars(pricing, traffic)};
}

static int compare_settings(const void *left, const void *right)
{
    const struct setting *a = left;
    const struct setting *b = right;

    if (a->seconds != b->seconds)
        return a->seconds < b->seconds ? -1 : 1;
    return COMPARE(a->dollars, b->dollars);
}

static GArray *rank(const struct simulation *sweep, const struct pricing *pricing)
{
    GArray *settings = g_array_new(false, false, sizeof(struct setting));

    for (size_t i = CURRENT + 1; i < simulation_model_count(sweep); i++) {
        struct setting setting = setting_of(sweep, pricing, i);

        g_array_append_val(settings, setting);
    }
    g_array_sort(settings, compare_settings); /* stable */
    return settings;
}

static struct cell block_cell(const struct model *model)
{
    return model->block ? cell_bytes(model->block) : cell_null();
}

static const char *default_of(const struct model *model)
{
    for (const struct model *preset = MODEL_PRESETS; preset->client; preset++)
        if (preset->cache == model->cache && preset->block == model->block)
            return preset->client;
    return NULL;
}

static void fill_row(struct cell *cells, const struct setting *setting,
                     const struct pricing *pricing, uint64_t wanted)
{
    const char *client = default_of(setting->model);

    cells[1] = cell_text(model_cache_name(setting->model));
    cells[2] = block_cell(setting->model);
    cells[3] = client ? cell_text(client) : cell_none();
    cost_fill_cells(cells + LEADING_COLUMNS, pricing, setting->traffic, wanted);
}

static char *summarise(const struct pricing *pricing, struct traffic traffic)
{
    return g_strdup_printf("%s request%s, %s, %s", human_count(traffic.requests).text,
                           plural(traffic.requests), human_size(traffic.bytes).text,
                           human_duration(cost_seconds(pricing, traffic)).text);
}

struct table *sweep_add_ranking(struct document *document, const struct simulation *sweep,
                                const struct pricing *pricing, const char *key)
{
    g_autoptr(GArray) settings = rank(sweep, pricing);
    struct table *table =
        document_add_table(document, key, "Caches and block sizes, fastest first");
    uint64_t wanted = simulation_wanted(sweep).bytes;
    struct cell cells[COLUMN_COUNT];

    table->human_limit = SHOWN_SETTINGS;
    table_add_column(table, "rank", "rank", 0);
    table_add_column(table, "cache", "cache", 0);
    table_add_column(table, "block", "block", 0);
    table_add_column(table, "client", "default of", COLUMN_OPTIONAL);
    cost_add_columns(table);
    for (guint i = 0; i < settings->len; i++) {
        cells[0] = cell_count(i + 1);
        fill_row(cells, &g_array_index(settings, struct setting, i), pricing, wanted);
        table_add_cells(table, cells, COLUMN_COUNT);
    }

    const char *download = forecast_add_download(document, sweep, pricing);
    g_autofree char *summary = summarise(pricing, simulation_download(sweep));
    document_add_note(document, STYLE_PLAIN, "To %s: %s.", download, summary);
    cost_add_assumptions(document, pricing);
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

static void add_recommendation_member(struct document *document, const struct setting *best,
                                      const struct pricing *pricing, uint64_t wanted,
                                      const char *python)
{
    struct json_writer json = json_writer_new(NULL, 0);

    json_begin_object(&json, NULL);
    json_put_text(&json, "cache", model_cache_name(best->model));
    json_put(&json, "block", block_cell(best->model));
    json_put_text(&json, "fsspec", model_fsspec_version(best->model));
    cost_put_members(&json, pricing, best->traffic, wanted);
    json_put_text(&json, "python", python);
    json_end_object(&json);

    g_autofree char *text = json_writer_finish(&json);
    document_add_member(document, "recommendation", cell_json(text));
}

static void add_setting_note(struct document *document, enum style style, const char *lead,
                             const struct setting *setting, const struct pricing *pricing)
{
    g_autofree char *description = model_describe(setting->model);
    g_autofree char *summary = summarise(pricing, setting->traffic);

    document_add_note(document, style, "%s %s: %s.", lead, description, summary);
}

void sweep_add_recommendation(struct document *document, const struct simulation *sweep,
                              const struct pricing *pricing)
{
    g_autoptr(GArray) settings = rank(sweep, pricing);
    const struct setting *best = &g_array_index(settings, struct setting, 0);
    struct setting current = setting_of(sweep, pricing, CURRENT);
    g_autofree char *python = python_for(best->model);

    add_recommendation_member(document, best, pricing, simulation_wanted(sweep).bytes, python);
    add_setting_note(document, STYLE_PLAIN, "With", &current, pricing);
    add_setting_note(document, STYLE_GOOD, "Best is", best, pricing);
    if (best->traffic.bytes >= simulation_download(sweep).bytes)
        document_add_note(document, STYLE_PLAIN,
                          "That is no less than the whole file, so downloading it does as well.");
    document_add_code(document, python);
}
