/*
 * JSON's grammar, over text in memory that ends in JSON_PADDING zero bytes. Each step returns what
 * follows the piece that it took, or NULL with a fault.
 */
#pragma once

#include "analyzer/input/json.h"

enum {
    JSON_PADDING = 32,
};

/* What to pick from an object. A list of them ends with {0}. */
struct json_field {
    struct slice key;
    unsigned slot; /* below 64: where the value goes, unless it is an object with wanted fields
                      `inside` */
    const struct json_field *inside;
};

// clang-format off
#define JSON_FIELD(key, slot) {SLICE_INITIALIZER(key), slot, NULL}
#define JSON_OBJECT_FIELD(key, ...)                                                                \
    {SLICE_INITIALIZER(key), 0, (const struct json_field[]){__VA_ARGS__, {{0}, 0, NULL}}}
#define JSON_FIELDS(...) {__VA_ARGS__, {{0}, 0, NULL}}
// clang-format on

enum json_fault {
    JSON_BAD_VALUE,
    JSON_BAD_NUMBER,
    JSON_BAD_CHARACTER,
    JSON_BAD_ESCAPE,
    JSON_NO_KEY,
    JSON_NO_COLON,
    JSON_NO_COMMA,
    JSON_TRAILING_TEXT,
    JSON_TOO_DEEP,
    JSON_TOO_LONG,
};

struct json_scan {
    /* A string's content, nothing for null, and any other value as it was written. */
    struct slice *values;
    uint64_t escaped; /* a bit for each slot whose string has escapes still in it */
    enum json_fault fault;
    const char *fault_at;
};

static inline const char *json_past_blanks(const char *at)
{
    while ((uint8_t)*at <= ' ' && (*at == ' ' || (*at >= '\t' && *at <= '\r')))
        at++;
    return at;
}

/* Takes one value, which `depth` containers enclose. `fields` may be NULL. */
const char *json_scan_value(struct json_scan *scan, const char *at, const struct json_field *fields,
                            unsigned depth);

/* Undoes the escapes of a string's valid content. The result is no longer, and goes to `out`. */
struct slice json_unescape(struct slice content, char *out);
