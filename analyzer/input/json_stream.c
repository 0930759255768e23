#include "analyzer/input/json_reader.h"

enum {
    LENGTH_SHIFT = 4, /* a packed token's header holds its kind below its length */
};

struct walk {
    struct json_reader *reader;
    json_handler *handler;
    void *context;
};

static bool emit(const struct walk *walk, enum token_kind kind, unsigned depth, struct slice text)
{
    struct json_reader *reader = walk->reader;
    struct json_token token = {kind, depth, text,
                               reader->earlier_bytes + (reader->at - reader->buffer->str)};
    return !reader->error && walk->handler(walk->context, &token, &reader->error);
}

static bool walk_value(const struct walk *walk, unsigned depth)
{
    struct json_reader *reader = walk->reader;
    struct slice text, nothing = {"", 0};
    char first = json_peek(reader);
    bool is_object = first == '{';
    if (!is_object && first != '[') {
        enum token_kind kind = first == '"'                   ? TOKEN_STRING
                               : first == 'n'                 ? TOKEN_NULL
                               : first == 't' || first == 'f' ? TOKEN_BOOLEAN
                                                              : TOKEN_NUMBER;
        return json_take(reader, &text) && emit(walk, kind, depth, text);
    }
    if (!json_enter(reader, first) ||
        !emit(walk, is_object ? TOKEN_OBJECT_START : TOKEN_ARRAY_START, depth, nothing))
        return false;
    while (is_object ? json_next_key(reader, &text) : json_next_item(reader))
        if ((is_object && !emit(walk, TOKEN_KEY, depth + 1, text)) || !walk_value(walk, depth + 1))
            return false;
    return emit(walk, is_object ? TOKEN_OBJECT_END : TOKEN_ARRAY_END, depth, nothing);
}

static bool walk_document(const struct walk *walk, GError **error)
{
    if (!walk_value(walk, 0) && !walk->reader->error)
        return false;
    return json_finish(walk->reader, error);
}

bool json_stream(struct input *input, json_handler *handler, void *context, GError **error)
{
    g_auto(JsonReader) reader = json_reader_for(input);
    return walk_document(&(struct walk){&reader, handler, context}, error);
}

bool json_stream_text(struct slice text, json_handler *handler, void *context, GError **error)
{
    g_auto(JsonReader) reader = json_reader_for(NULL);
    json_reader_load(&reader, text);
    return walk_document(&(struct walk){&reader, handler, context}, error);
}

void json_tokens_append(GString *tokens, const struct json_token *token)
{
    uint32_t header = token->text.length << LENGTH_SHIFT | token->kind;
    size_t start = tokens->len, end = start + sizeof header + token->text.length;
    if (end >= tokens->allocated_len)
        g_string_set_size(tokens, end);
    tokens->len = end;
    memcpy(mempcpy(tokens->str + start, &header, sizeof header), token->text.text,
           token->text.length);
}

enum token_kind json_tokens_take(struct slice *tokens, struct slice *text)
{
    uint32_t header;
    g_assert(tokens->length >= sizeof header);
    memcpy(&header, tokens->text, sizeof header);
    *text = (struct slice){tokens->text + sizeof header, header >> LENGTH_SHIFT};
    *tokens = slice_between(slice_end(*text), slice_end(*tokens));
    return header & ((1U << LENGTH_SHIFT) - 1);
}
