/* The one way to read JSON: as a stream of tokens, or whole, as Jansson's values.
 * json_reader.h is for large documents of which little is wanted. */
#pragma once

#include "analyzer/input/input.h"

#include <jansson.h>

enum {
    JSON_DEPTH_LIMIT = 256,
    JSON_TOKEN_LIMIT = 16 << 20,
    JSON_TREE_LIMIT = 256 << 20,     /* bytes of a document that is read whole */
    JSON_TREE_VALUE_LIMIT = 8 << 20, /* and its values */
};

enum token_kind {
    TOKEN_NULL,
    TOKEN_BOOLEAN, /* text: "true" or "false" */
    TOKEN_NUMBER,  /* text: as it was written */
    TOKEN_STRING,
    TOKEN_KEY,
    TOKEN_OBJECT_START,
    TOKEN_OBJECT_END,
    TOKEN_ARRAY_START,
    TOKEN_ARRAY_END,
};

struct json_token {
    enum token_kind kind;
    unsigned depth;    /* how many objects and arrays enclose it; the outermost braces have 0 */
    struct slice text; /* need not be valid UTF-8 */
    uint64_t end;      /* how many bytes of the document have been read with it */
};

/* Returns false, with an error that gives only the cause, to stop. */
typedef bool json_handler(void *context, const struct json_token *token, GError **error);

/* Parses one document. Errors start with the input's name and the line. */
bool json_stream(struct input *input, json_handler *handler, void *context, GError **error);

/* The same for a short document in memory. Errors give only the cause. */
bool json_stream_text(struct slice text, json_handler *handler, void *context, GError **error);

/* Tokens kept for later, packed: each one's kind and text. Taking removes the first. */
void json_tokens_append(GString *tokens, const struct json_token *token);
enum token_kind json_tokens_take(struct slice *tokens, struct slice *text);

/* Reads a whole document; hold it in a json_auto_t. Every number in it is a JSON_REAL. */
json_t *json_read(struct input *input, GError **error);

/* NULL unless `object` is an object whose `key` has this type. */
json_t *json_member(const json_t *object, const char *key, json_type type);
const char *json_member_string(const json_t *object, const char *key);
