/*
 * Walks a JSON document of any size, and picks fields from its records.
 *
 *     if (json_enter(&reader, '['))
 *         while (json_next_item(&reader) && json_pick(&reader, fields, values, count))
 *             use(values);
 *     return json_finish(&reader, error);
 *
 * After a key or an item, one call must take its value. After an error, every call gives false.
 */
#pragma once

#include "analyzer/input/json_scan.h"

enum {
    JSON_RECORD_LIMIT = 64 << 20, /* of a value that is picked from */
};

typedef struct json_reader {
    struct input *input; /* borrowed; NULL for a text */
    GString *buffer, *decoded;
    const char *at, *end; /* what the buffer holds that is not yet taken */
    uint64_t earlier_bytes, earlier_lines;
    bool has_all;  /* nothing follows `end` */
    bool is_fresh; /* in a container, before its first value */
    unsigned depth;
    struct slice record; /* the text that was last picked from */
    struct json_scan scan;
    GError *error; /* gives only the cause */
    bool is_input_error;
} JsonReader;

struct json_reader json_reader_for(struct input *input);

/* Starts again on a copy of `text`, in a reader that has no input. */
void json_reader_load(struct json_reader *reader, struct slice text);

void json_reader_clear(struct json_reader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonReader, json_reader_clear)

/* The first character of what comes next, or 0. */
char json_peek(struct json_reader *reader);

/* Enters an object or array. False for a value that opens with another character; it is skipped. */
bool json_enter(struct json_reader *reader, char bracket);

/* Each is false where the container ends. Texts last until the next call. */
bool json_next_key(struct json_reader *reader, struct slice *key);
bool json_next_item(struct json_reader *reader);

/* Takes a value and, if it is a string, a number or a word, gives its text. */
bool json_take(struct json_reader *reader, struct slice *text);
bool json_skip(struct json_reader *reader);

/* Takes a value. Those of the `count` values that it has no field for are empty. */
bool json_pick(struct json_reader *reader, const struct json_field *fields, struct slice *values,
               size_t count);

/* The same, but a value that is not valid JSON gives false and no error, and is not taken. */
bool json_try_pick(struct json_reader *reader, const struct json_field *fields,
                   struct slice *values, size_t count);

/* For getting past damage: adds to the text at `at`, which moves. False at the end, or past the
 * limit of a record. */
bool json_read_more(struct json_reader *reader);

/* Of the place that was reached, from 1. */
uint64_t json_line(const struct json_reader *reader);

/* Checks that the document ends here. An input's errors get its name and the line. */
bool json_finish(struct json_reader *reader, GError **error);
