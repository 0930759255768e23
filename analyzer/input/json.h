/* The one way to read JSON: whole as a tree, or as a stream of yajl's events. */
#pragma once

#include "analyzer/input/input.h"

#include <stdbool.h>
#include <stdint.h>
#include <yajl/yajl_parse.h>
#include <yajl/yajl_tree.h>

enum {
    JSON_DEPTH_LIMIT = 256,
    JSON_TOKEN_LIMIT = 16 << 20,
    JSON_TREE_LIMIT = 256 << 20,     /* bytes of text in a document that is read whole */
    JSON_TREE_VALUE_LIMIT = 8 << 20, /* and its values */
};

enum json_token {
    JSON_NULL,
    JSON_BOOLEAN, /* text: "true" or "false" */
    JSON_NUMBER,  /* text: as it was written */
    JSON_STRING,
    JSON_KEY,
    JSON_OBJECT_START,
    JSON_OBJECT_END,
    JSON_ARRAY_START,
    JSON_ARRAY_END,
};

struct json_event {
    enum json_token token;
    unsigned depth;   /* how many objects and arrays enclose it; the outermost braces have 0 */
    const char *text; /* has no terminator, and need not be valid UTF-8 */
    size_t length;
};

/* Returns false, with an error that gives only the cause, to stop. */
typedef bool json_handler(void *context, const struct json_event *event, GError **error);

/* Parses one document. Errors start with the input's name and the line. */
bool json_stream(struct input *input, json_handler *handler, void *context, GError **error);

/* The same for a short document in memory. Errors give only the cause. */
bool json_stream_text(const char *text, size_t length, json_handler *handler, void *context,
                      GError **error);

/* Reads a whole document. Free it with json_free, or hold it in a g_auto(yajl_val). */
yajl_val json_read(struct input *input, GError **error);
void json_free(yajl_val root);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(yajl_val, json_free, NULL)

/* NULL unless `object` is an object whose `key` has this type; yajl_t_any allows all. */
yajl_val json_member(yajl_val object, const char *key, yajl_type type);
const char *json_member_string(yajl_val object, const char *key);
