#include "analyzer/input/json.h"

#include <yajl/yajl_parse.h>

enum {
    /* yajl scans an unfinished token again with each piece, so pieces must not be small. */
    PIECE_SIZE = 256 * 1024,
    LENGTH_SHIFT = 4, /* a packed token's header holds its kind below its length */
};

struct parser {
    yajl_handle yajl;
    json_handler *handler;
    void *context;
    unsigned depth;
    uint64_t piece_start, last_end; /* places in the document; the second of the last token */
    GError *error;
};

static bool fail_too_long(struct parser *parser)
{
    return fail(&parser->error,
                "a JSON string, number or run of blanks is longer than the limit of %d MiB",
                JSON_TOKEN_LIMIT >> 20);
}

static inline int emit(struct parser *parser, enum token_kind kind, const void *text, size_t length)
{
    if (length > JSON_TOKEN_LIMIT)
        return fail_too_long(parser);
    parser->last_end = parser->piece_start + yajl_get_bytes_consumed(parser->yajl);
    struct json_token token = {kind, parser->depth, {text, length}, parser->last_end};
    return parser->handler(parser->context, &token, &parser->error);
}

static int enter(struct parser *parser, enum token_kind kind)
{
    if (parser->depth == JSON_DEPTH_LIMIT)
        return fail(&parser->error, "JSON is nested deeper than the limit of %d", JSON_DEPTH_LIMIT);
    int accepted = emit(parser, kind, "", 0);
    parser->depth++;
    return accepted;
}

static int leave(struct parser *parser, enum token_kind kind)
{
    parser->depth--;
    return emit(parser, kind, "", 0);
}

static int on_null(void *parser)
{
    return emit(parser, TOKEN_NULL, "", 0);
}

static int on_boolean(void *parser, int value)
{
    const char *text = value ? "true" : "false";
    return emit(parser, TOKEN_BOOLEAN, text, strlen(text));
}

static int on_number(void *parser, const char *text, size_t length)
{
    return emit(parser, TOKEN_NUMBER, text, length);
}

static int on_string(void *parser, const unsigned char *text, size_t length)
{
    return emit(parser, TOKEN_STRING, text, length);
}

static int on_key(void *parser, const unsigned char *text, size_t length)
{
    return emit(parser, TOKEN_KEY, text, length);
}

static int on_object_start(void *parser)
{
    return enter(parser, TOKEN_OBJECT_START);
}

static int on_object_end(void *parser)
{
    return leave(parser, TOKEN_OBJECT_END);
}

static int on_array_start(void *parser)
{
    return enter(parser, TOKEN_ARRAY_START);
}

static int on_array_end(void *parser)
{
    return leave(parser, TOKEN_ARRAY_END);
}

static void start(struct parser *parser, json_handler *handler, void *context)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object_start,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_array_start,
        .yajl_end_array = on_array_end,
    };
    *parser = (struct parser){.handler = handler, .context = context};
    parser->yajl = yajl_alloc(&callbacks, NULL, parser);
    yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
}

static bool finish(struct parser *parser, GError **error)
{
    yajl_free(parser->yajl);
    if (!parser->error)
        return true;
    g_propagate_error(error, parser->error);
    return false;
}

static bool feed(struct parser *parser, struct slice text)
{
    yajl_status status = yajl_parse(parser->yajl, (const unsigned char *)text.text, text.length);
    if (status == yajl_status_error) {
        char *message = (char *)yajl_get_error(parser->yajl, 0, NULL, 0);
        const char *colon = strstr(g_strchomp(message), ": ");
        fail(&parser->error, "not valid JSON: %s", colon ? colon + 2 : message);
        yajl_free_error(parser->yajl, (unsigned char *)message);
    }
    return status == yajl_status_ok;
}

static void feed_end(struct parser *parser)
{
    if (yajl_complete_parse(parser->yajl) == yajl_status_error)
        fail(&parser->error, parser->last_end ? "the JSON is cut short" : "there is no JSON in it");
}

bool json_stream(struct input *input, json_handler *handler, void *context, GError **error)
{
    struct parser parser;
    start(&parser, handler, context);
    g_autofree char *piece = g_malloc(PIECE_SIZE);
    uint64_t line = 1;
    gssize size = 0;
    while (!parser.error && (size = input_read(input, piece, PIECE_SIZE, &parser.error)) > 0) {
        bool accepted = feed(&parser, (struct slice){piece, size});
        size_t consumed = accepted ? (size_t)size : yajl_get_bytes_consumed(parser.yajl);
        const char *end = piece + MIN(consumed, (size_t)size);
        for (const char *at = piece; (at = memchr(at, '\n', end - at)); at++)
            line++;
        if (accepted && parser.piece_start > parser.last_end + JSON_TOKEN_LIMIT)
            fail_too_long(&parser);
        parser.piece_start += size;
    }
    if (size == 0)
        feed_end(&parser);
    if (size >= 0)
        g_prefix_error(&parser.error, "%s:%" PRIu64 ": ", input_name(input), line);
    return finish(&parser, error);
}

bool json_stream_text(struct slice text, json_handler *handler, void *context, GError **error)
{
    struct parser parser;
    start(&parser, handler, context);
    if (feed(&parser, text))
        feed_end(&parser);
    return finish(&parser, error);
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
