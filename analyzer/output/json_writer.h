/*
 * Streams JSON, placing the commas. Each call takes the member's key, or NULL inside an array and
 * at the top. Each value at the top ends its line, so several of them make JSON Lines.
 */
#pragma once

#include "analyzer/output/cell.h"

struct json_writer {
    FILE *stream; /* NULL to build a string */
    GString *buffer;
    unsigned line_depth; /* containers this deep or less get a line for each item; 0 for none */
    unsigned depth;
    bool has_items;
};

struct json_writer json_writer_new(FILE *stream, unsigned line_depth);

/* Flushes and frees. Without a stream it returns the text, which has no line end; else NULL. */
char *json_writer_finish(struct json_writer *writer);

void json_begin_object(struct json_writer *writer, const char *key);
void json_end_object(struct json_writer *writer);
void json_begin_array(struct json_writer *writer, const char *key);
void json_end_array(struct json_writer *writer);

/* A number that is not finite, and a NULL string, are written as null. */
void json_put(struct json_writer *writer, const char *key, struct cell value);
/* The same for a key that many rows have, and that was escaped once. */
void json_put_by_escaped(struct json_writer *writer, const GString *key, struct cell value);
#define json_put_text(writer, key, value) json_put(writer, key, cell_text(value))
#define json_put_count(writer, key, value) json_put(writer, key, cell_count(value))
#define json_put_integer(writer, key, value) json_put(writer, key, cell_integer(value))
#define json_put_real(writer, key, value) json_put(writer, key, cell_real(value))
#define json_put_bool(writer, key, value) json_put(writer, key, cell_bool(value))

struct member {
    const char *key;
    struct cell value;
};

void json_put_list(struct json_writer *writer, const struct member *members, size_t count);
#define json_put_members(writer, ...) json_put_list(writer, LIST_OF(struct member, __VA_ARGS__))

/* An array of strings. */
void json_put_texts(struct json_writer *writer, const char *key, const GPtrArray *texts);
