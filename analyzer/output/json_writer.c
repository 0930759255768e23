#include "analyzer/output/json_writer.h"

#include "analyzer/base/append.h"

static const int FLUSH_SIZE = 64 << 10;

struct json_writer json_writer_new(FILE *stream, unsigned line_depth)
{
    return (struct json_writer){
        .stream = stream, .buffer = g_string_new(NULL), .line_depth = line_depth};
}

static void flush(struct json_writer *writer)
{
    fwrite(writer->buffer->str, 1, writer->buffer->len, writer->stream);
    g_string_truncate(writer->buffer, 0);
}

char *json_writer_finish(struct json_writer *writer)
{
    if (writer->stream)
        flush(writer);
    return g_string_free(g_steal_pointer(&writer->buffer), writer->stream != NULL);
}

static void start_line(struct json_writer *writer, unsigned depth)
{
    g_string_append_c(writer->buffer, '\n');
    while (depth--)
        append_bytes(writer->buffer, "  ", 2);
}

static inline void begin_item(struct json_writer *writer, const char *key)
{
    if (writer->depth == 0)
        return;
    if (writer->has_items)
        g_string_append_c(writer->buffer, ',');
    if (writer->depth <= writer->line_depth)
        start_line(writer, writer->depth);
    else if (writer->has_items)
        g_string_append_c(writer->buffer, ' ');
    if (key) {
        escape_json(writer->buffer, key);
        g_string_append_c(writer->buffer, ':');
        g_string_append_c(writer->buffer, ' ');
    }
}

static inline void end_item(struct json_writer *writer)
{
    writer->has_items = true;
    if (!writer->stream)
        return;
    if (writer->depth == 0)
        g_string_append_c(writer->buffer, '\n');
    if (writer->depth == 0 || writer->buffer->len >= FLUSH_SIZE)
        flush(writer);
}

static void begin_container(struct json_writer *writer, const char *key, char bracket)
{
    begin_item(writer, key);
    g_string_append_c(writer->buffer, bracket);
    writer->depth++;
    writer->has_items = false;
}

static void end_container(struct json_writer *writer, char bracket)
{
    if (writer->has_items && writer->depth <= writer->line_depth)
        start_line(writer, writer->depth - 1);
    writer->depth--;
    g_string_append_c(writer->buffer, bracket);
    end_item(writer);
}

void json_begin_object(struct json_writer *writer, const char *key)
{
    begin_container(writer, key, '{');
}

void json_end_object(struct json_writer *writer)
{
    end_container(writer, '}');
}

void json_begin_array(struct json_writer *writer, const char *key)
{
    begin_container(writer, key, '[');
}

void json_end_array(struct json_writer *writer)
{
    end_container(writer, ']');
}

void json_put(struct json_writer *writer, const char *key, struct cell value)
{
    begin_item(writer, key);
    cell_append_json(writer->buffer, value);
    end_item(writer);
}

void json_put_by_escaped(struct json_writer *writer, const GString *key, struct cell value)
{
    begin_item(writer, NULL);
    append_bytes(writer->buffer, key->str, key->len);
    append_bytes(writer->buffer, ": ", 2);
    cell_append_json(writer->buffer, value);
    end_item(writer);
}

void json_put_list(struct json_writer *writer, const struct member *members, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_put(writer, members[i].key, members[i].value);
}

void json_put_texts(struct json_writer *writer, const char *key, const GPtrArray *texts)
{
    json_begin_array(writer, key);
    for (unsigned i = 0; i < texts->len; i++)
        json_put_text(writer, NULL, texts->pdata[i]);
    json_end_array(writer);
}
