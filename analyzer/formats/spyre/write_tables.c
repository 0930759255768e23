#include "analyzer/formats/spyre/readings.h"

static char *shown_value(struct spyre_value value, const struct spyre_metric_type *type)
{
    if (!value.present)
        return NULL;
    if (strcmp(type->unit, "bytes") == 0 && !value.is_real && value.integer <= UINT64_MAX)
        return g_strdup(human_size(value.integer).text);
    return g_strdup_printf("%s%s%s", spyre_value_digits(value).text, *type->unit ? " " : "",
                           type->unit);
}

static void add_metric_rows(struct document *document, const struct spyre_readings *all)
{
    struct table *table = document_add_table(document, NULL, NULL);
    table_add_column(table, NULL, "Metric", 0);
    FOR_EACH_POINTER(struct spyre_device, device, all->devices)
        table_add_column(table, NULL, device->name, 0);
    unsigned meaning = table_add_column(table, NULL, "Meaning", COLUMN_OPTIONAL);
    for (size_t metric = 0; metric < all->types->metrics->len; metric++) {
        if (!spyre_readings_have(all, metric))
            continue;
        const struct spyre_metric_type *type = spyre_metric_type(all->types, metric);
        size_t row = table->row_count;
        table_add_row(table, cell_text(type->name));
        table_set(table, row, meaning, cell_styled(cell_text(type->meaning), STYLE_DIM));
        for (size_t i = 0; i < all->devices->len; i++) {
            g_autofree char *text =
                shown_value(spyre_device(all, i)->snapshot->values[metric], type);
            table_set(table, row, 1 + i, cell_text(text));
        }
    }
}

/* Every known metric has a column, so that a stream's header holds when metrics appear later. */
static void add_device_rows(struct document *document, const struct spyre_readings *all)
{
    struct table *table = document_add_table(document, "files", NULL);
    table_add_column(table, "time_ms", NULL, 0);
    table_add_column(table, "path", NULL, 0);
    unsigned first = table_add_column(table, "device", NULL, 0) + 1;
    FOR_EACH(struct spyre_metric_type, type, all->types->metrics) {
        g_autofree char *key = g_strconcat("metrics.", type->name, NULL);
        table_add_column(table, key, NULL, 0);
    }
    for (size_t row = 0; row < all->devices->len; row++) {
        const struct spyre_device *device = spyre_device(all, row);
        table_add_row(table, cell_id(all->unix_ms), cell_path(device->path),
                      cell_text(device->name));
        for (size_t metric = 0; metric < all->types->metrics->len; metric++)
            if (device->snapshot->values[metric].present)
                table_set(table, row, first + metric,
                          cell_json(spyre_value_digits(device->snapshot->values[metric]).text));
    }
}

static void add_section_rows(struct document *document, const struct spyre_readings *all)
{
    struct table *table = document_add_table(document, "sections", "Sections");
    table_add_columns(table, {"device", "Device", 0}, {"name", "Section", 0}, {"id", "Id", 0},
                      {"state", "State", 0}, {"offset", "Offset", 0}, {"size", "Size", 0},
                      {"metrics", "Metrics", 0}, {"sequence", "Sequence", 0},
                      {"interval", "Interval", 0}, {"updated_ms", "Updated, Unix ms", 0});
    FOR_EACH_POINTER(const struct spyre_device, device, all->devices) {
        FOR_EACH(const struct spyre_section, section, device->snapshot->sections) {
            bool was_read = section->state == SPYRE_SECTION_READ;
            g_autofree char *id = g_strdup_printf("0x%02x", section->id);
            table_add_row(table, cell_text(device->name),
                          cell_text(section->type ? section->type->name : NULL), cell_text(id),
                          cell_text(spyre_section_states[section->state]), cell_id(section->offset),
                          cell_id(section->size),
                          was_read ? cell_count(section->entry_count) : cell_none(),
                          was_read ? cell_id(section->sequence) : cell_none(),
                          was_read ? cell_id(section->interval) : cell_none(),
                          was_read ? cell_id(section->updated_ms) : cell_none());
        }
    }
}

void spyre_write_tables(const struct spyre_readings *readings, bool with_sections,
                        enum output_format format, FILE *out)
{
    g_autoptr(Document) document = document_new();
    if (format != FORMAT_CSV)
        add_metric_rows(document, readings);
    if (with_sections)
        add_section_rows(document, readings);
    else if (format == FORMAT_CSV)
        add_device_rows(document, readings);
    document_write(document, format, out);
}
