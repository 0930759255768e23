#include "analyzer/simulate/forecast.h"

#include "analyzer/output/json_writer.h"

enum {
    LEADING_COLUMNS = 3,
    COLUMN_COUNT = LEADING_COLUMNS + COST_COLUMN_COUNT,
};

static void add_model(struct document *document, const struct model *model)
{
    g_autofree char *description = model_describe(model);

    document_add_heading(document, "Range requests with %s", description);
    document_add_member(document, "client", cell_text(model->client));
    document_add_member(document, "cache", cell_text(model_cache_name(model)));
    document_add_member(document, "block", model->block ? cell_bytes(model->block) : cell_null());
    document_add_member(document, "fsspec", cell_text(model_fsspec_version(model)));
    document_add_member(document, "from_source_only",
                        cell_bool(model->cache->family == FAMILY_ROS3));
}

static void fill_row(struct cell *cells, struct cell name, const struct pricing *pricing,
                     struct traffic wanted, struct traffic fetched)
{
    cells[0] = name;
    cells[1] = cell_count(wanted.requests);
    cells[2] = cell_bytes(wanted.bytes);
    cost_fill_cells(cells + LEADING_COLUMNS, pricing, fetched, wanted.bytes);
}

static struct table *add_phases(struct document *document, const struct simulation *simulation,
                                const struct pricing *pricing)
{
    struct table *table = document_add_table(document, "rows", NULL);
    struct cell cells[COLUMN_COUNT];

    table_add_column(table, "name", "phase", 0);
    table_add_column(table, "accesses", "accesses", COLUMN_OPTIONAL);
    table_add_column(table, "wanted_bytes", "wanted", 0);
    cost_add_columns(table);
    for (uint32_t i = 0; i < simulation_account_count(simulation); i++) {
        const struct account *account = simulation_account(simulation, i);

        if (account->wanted.requests == 0)
            continue;
        fill_row(cells, cell_text(account->phase), pricing, account->wanted,
                 simulation_traffic(simulation, 0, i));
        table_add_cells(table, cells, COLUMN_COUNT);
    }
    return table;
}

const char *forecast_add_download(struct document *document, const struct simulation *simulation,
                                  const struct pricing *pricing)
{
    struct traffic download = simulation_download(simulation);
    struct json_writer json = json_writer_new(NULL, 0);

    json_begin_object(&json, NULL);
    cost_put_members(&json, pricing, download, simulation_wanted(simulation).bytes);
    json_end_object(&json);

    g_autofree char *text = json_writer_finish(&json);
    document_add_member(document, "whole_file", cell_json(text));
    return download.requests == 1 ? "download the whole file" : "download the whole files";
}

void forecast_add(struct document *document, const struct simulation *simulation,
                  const struct pricing *pricing, enum output_format format)
{
    const struct model *model = simulation_model(simulation, 0);
    struct traffic wanted = simulation_wanted(simulation);
    struct cell cells[COLUMN_COUNT];

    add_model(document, model);

    struct table *table = add_phases(document, simulation, pricing);
    const char *download = forecast_add_download(document, simulation, pricing);
    fill_row(cells, cell_text("total"), pricing, wanted, simulation_total(simulation, 0));
    if (format == FORMAT_JSON) {
        table_set_total_cells(table, cells, COLUMN_COUNT);
    } else {
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            cells[i].style = STYLE_BOLD;
        table_add_cells(table, cells, COLUMN_COUNT);
        fill_row(cells, cell_text(download), pricing, wanted, simulation_download(simulation));
        table_add_cells(table, cells, COLUMN_COUNT);
    }
    cost_add_assumptions(document, pricing);
    if (model->cache->family == FAMILY_ROS3)
        document_add_note(document, STYLE_WARNING,
                          "The ros3 models come from reading libhdf5's source alone, and are not "
                          "checked against a server.");
}
