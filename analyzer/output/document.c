#include "analyzer/output/writers.h"

static void clear_part(void *data)
{
    struct part *part = data;
    free_all(part->text, part->json);
    g_clear_pointer(&part->table, table_free);
}

struct document *document_new(void)
{
    struct document *document = on_heap((struct document){.parts = array_of(struct part)});
    g_array_set_clear_func(document->parts, clear_part);
    return document;
}

void document_free(struct document *document)
{
    if (document)
        g_array_unref(document->parts);
    g_free(document);
}

static void add_part(struct document *document, struct part part)
{
    g_array_insert_val(document->parts, document->parts->len - document->footnote_count, part);
}

struct table *document_add_table(struct document *document, const char *key, const char *title)
{
    struct table *table = table_new(key, title);
    add_part(document, (struct part){.kind = PART_TABLE, .table = table});
    return table;
}

struct table *document_find_table(const struct document *document, const char *key)
{
    FOR_EACH(struct part, part, document->parts) {
        struct table *table = part->table;
        if (table && g_strcmp0(table->key, key) == 0)
            return table;
    }
    return NULL;
}

void document_add_text(struct document *document, enum part_kind kind, enum style style,
                       const char *format, ...)
{
    va_list values;
    va_start(values, format);
    struct part part = {.kind = kind, .text = g_strdup_vprintf(format, values), .style = style};
    va_end(values);
    if (kind == PART_FOOTNOTE)
        g_array_append_val(document->parts, part);
    else
        add_part(document, part);
    document->footnote_count += kind == PART_FOOTNOTE;
}

void document_add_code(struct document *document, const char *code)
{
    add_part(document, (struct part){.kind = PART_CODE, .text = g_strchomp(g_strdup(code))});
}

void document_add_member(struct document *document, const char *key, struct cell value)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_put(&json, NULL, value);
    document_add_json(document, key, &json);
}

void document_add_json(struct document *document, const char *key, struct json_writer *json)
{
    add_part(document, (struct part){PART_MEMBER, g_strdup(key), .json = json_writer_finish(json)});
}

void document_add_list(struct document *document, const char *key, const struct member *members,
                       size_t count)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_object(&json, NULL);
    json_put_list(&json, members, count);
    json_end_object(&json);
    document_add_json(document, key, &json);
}

void document_add_texts(struct document *document, const char *key, const GPtrArray *texts)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_put_texts(&json, NULL, texts);
    document_add_json(document, key, &json);
}

bool part_is_for_people(const struct part *part)
{
    if (part->kind == PART_TABLE)
        return !part->table->data_only && (part->table->row_count || part->table->total);
    return part->kind != PART_MEMBER;
}

void document_write(const struct document *document, enum output_format format, FILE *out)
{
    static void (*const WRITERS[])(const struct document *, FILE *) = {
        [FORMAT_TEXT] = write_text,
        [FORMAT_MARKDOWN] = write_markdown,
        [FORMAT_JSON] = write_json,
        [FORMAT_CSV] = write_csv,
    };
    progress_give_way(out);
    WRITERS[format](document, out);
}
