/* JSON and CSV: the columns that have keys, with exact values. */
#include "analyzer/output/writers.h"

static const int SCHEMA = 1;

/* The length of "keys." in "keys.file", or 0. */
static size_t group_length(const char *key)
{
    const char *dot = strchr(key, '.');
    return dot ? (size_t)(dot + 1 - key) : 0;
}

/* `members` has each column's own key, escaped; or NULL for one that nests or has none. */
static void put_row(struct json_writer *json, const char *key, const struct table *table,
                    GString *const *members, const struct cell *cells)
{
    const char *group = NULL; /* a key of the nested object that is open */
    json_begin_object(json, key);
    for (unsigned i = 0; i < table->columns->len; i++) {
        const char *name = table_column(table, i)->key;
        if (!name || cells[i].type == CELL_NONE)
            continue;
        size_t length = members[i] ? 0 : group_length(name);
        if (group && strncmp(group, name, group_length(group)) != 0) {
            json_end_object(json);
            group = NULL;
        }
        if (length && !group) {
            g_autofree char *group_name = g_strndup(name, length - 1);
            json_begin_object(json, group_name);
            group = name;
        }
        if (members[i])
            json_put_by_escaped(json, members[i], cells[i]);
        else
            json_put(json, name + length, cells[i]);
    }
    if (group)
        json_end_object(json);
    json_end_object(json);
}

static void put_table(struct json_writer *json, const struct table *table)
{
    g_autofree struct cell *cells = g_new(struct cell, table->columns->len);
    g_autofree GString **members = g_new0(GString *, table->columns->len);
    for (unsigned i = 0; i < table->columns->len; i++) {
        const char *name = table_column(table, i)->key;
        if (name && !group_length(name))
            escape_json(members[i] = g_string_new(NULL), name);
    }
    json_begin_array(json, table->key);
    for (size_t row = 0; row < table->row_count && !ferror(json->stream); row++) {
        table_get_row(table, row, cells);
        put_row(json, NULL, table, members, cells);
    }
    json_end_array(json);
    if (table->total && table->total_key)
        put_row(json, table->total_key, table, members, table->total);
    for (unsigned i = 0; i < table->columns->len; i++)
        if (members[i])
            g_string_free(members[i], TRUE);
}

void write_json(const struct document *document, FILE *out)
{
    struct json_writer json = json_writer_new(out, 2);
    json_begin_object(&json, NULL);
    json_put_count(&json, "schema", SCHEMA);
    FOR_EACH(const struct part, part, document->parts)
        if (part->kind == PART_MEMBER)
            json_put(&json, part->text, cell_json(part->json));
        else if (part->table && part->table->key)
            put_table(&json, part->table);
    json_end_object(&json);
    json_writer_finish(&json);
}

static void write_csv_row(FILE *out, const struct table *table, const struct cell *cells,
                          GString *line)
{
    bool first = true;
    g_string_truncate(line, 0);
    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct column *column = table_column(table, i);
        if (!column->key || column->flags & COLUMN_NOT_IN_CSV)
            continue;
        if (!first)
            g_string_append_c(line, ',');
        first = false;
        cell_append_csv(line, cells[i]);
    }
    g_string_append_c(line, '\n');
    fwrite(line->str, 1, line->len, out);
}

void write_csv(const struct document *document, FILE *out)
{
    const struct table *table = NULL;
    for (unsigned i = 0; i < document->parts->len && !(table && table->key); i++)
        table = document_part(document, i)->table;
    if (!table || !table->key)
        return;

    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree struct cell *cells = g_new(struct cell, table->columns->len);
    for (unsigned i = 0; i < table->columns->len; i++) {
        const char *key = table_column(table, i)->key;
        cells[i] = cell_text(key ? key + group_length(key) : NULL);
    }
    write_csv_row(out, table, cells, line);
    for (size_t row = 0; row < table->row_count && !ferror(out); row++) {
        table_get_row(table, row, cells);
        write_csv_row(out, table, cells, line);
    }
    if (table->total)
        write_csv_row(out, table, table->total, line);
}
