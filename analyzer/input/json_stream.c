#include "analyzer/input/json.h"

#include "analyzer/base/error.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* yajl scans an unfinished token again with each piece, so pieces must not be small. */
    PIECE_SIZE = 256 * 1024
};

struct parser {
    yajl_handle yajl;
    json_handler *handler;
    void *context;
    unsigned depth;
    uint64_t events;
    GError *error;
};

static inline int emit(void *state, enum json_token token, const void *text, size_t length)
{
    struct parser *parser = state;
    struct json_event event = {token, parser->depth, text, length};
    parser->events++;
    return parser->handler(parser->context, &event, &parser->error);
}

static int enter(struct parser *parser, enum json_token token)
{
    if (parser->depth == JSON_DEPTH_LIMIT)
        return fail(&parser->error, "JSON is nested deeper than the limit of %d", JSON_DEPTH_LIMIT);
    int accepted = emit(parser, token, "", 0);
    parser->depth++;
    return accepted;
}

static int leave(struct parser *parser, enum json_token token)
{
    parser->depth--;
    return emit(parser, token, "", 0);
}

static int on_null(void *parser)
{
    return emit(parser, JSON_NULL, "", 0);
}

static int on_boolean(void *parser, int value)
{
    const char *text = value ? "true" : "false";
    return emit(parser, JSON_BOOLEAN, text, strlen(text));
}

static int on_number(void *parser, const char *text, size_t length)
{
    return emit(parser, JSON_NUMBER, text, length);
}

static int on_string(void *parser, const unsigned char *text, size_t length)
{
    return emit(parser, JSON_STRING, text, length);
}

static int on_key(void *parser, const unsigned char *text, size_t length)
{
    return emit(parser, JSON_KEY, text, length);
}

static int on_object_start(void *parser)
{
    return enter(parser, JSON_OBJECT_START);
}

static int on_object_end(void *parser)
{
    return leave(parser, JSON_OBJECT_END);
}

static int on_array_start(void *parser)
{
    return enter(parser, JSON_ARRAY_START);
}

static int on_array_end(void *parser)
{
    return leave(parser, JSON_ARRAY_END);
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

static bool feed(struct parser *parser, const char *text, size_t length)
{
    yajl_status status = yajl_parse(parser->yajl, (const unsigned char *)text, length);
    if (status == yajl_status_error) {
        char *message = (char *)yajl_get_error(parser->yajl, 0, NULL, 0);
        const char *colon = strstr(g_strchomp(message), ": ");
        fail(&parser->error, "not valid JSON: %s", colon ? colon + 2 : message);
        yajl_free_error(parser->yajl, (unsigned char *)message);
    }
    return status == yajl_status_ok;
}

static bool feed_end(struct parser *parser)
{
    yajl_status status = yajl_complete_parse(parser->yajl);
    if (status == yajl_status_error)
        fail(&parser->error, parser->events ? "the JSON is cut short" : "there is no JSON in it");
    return status == yajl_status_ok;
}

static uint64_t count_newlines(const char *text, size_t length)
{
    /* Fixed blocks with a narrow sum let the compiler use vectors. */
    enum {
        BLOCK = 128
    };
    uint64_t count = 0;
    for (; length >= BLOCK; text += BLOCK, length -= BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block += text[i] == '\n';
        count += in_block;
    }
    for (size_t i = 0; i < length; i++)
        count += text[i] == '\n';
    return count;
}

static gssize read_piece(struct input *input, char *piece, GError **error)
{
    gssize size = 0;
    for (gssize count = 1; count > 0 && size < PIECE_SIZE; size += count) {
        count = input_read(input, piece + size, PIECE_SIZE - size, error);
        if (count < 0)
            return -1;
    }
    return size;
}

bool json_stream(struct input *input, json_handler *handler, void *context, GError **error)
{
    struct parser parser;
    start(&parser, handler, context);
    g_autofree char *piece = g_malloc(PIECE_SIZE);
    uint64_t line = 1;
    size_t token_size = 0;
    gssize size;
    while ((size = read_piece(input, piece, &parser.error)) > 0) {
        uint64_t events_before = parser.events;
        bool accepted = feed(&parser, piece, size);
        size_t consumed = accepted ? (size_t)size : yajl_get_bytes_consumed(parser.yajl);
        line += count_newlines(piece, MIN(consumed, (size_t)size));
        token_size = parser.events == events_before ? token_size + size : 0;
        if (accepted && token_size > JSON_TOKEN_LIMIT)
            fail(&parser.error, "a JSON value is longer than the limit of %d MiB",
                 JSON_TOKEN_LIMIT >> 20);
        if (parser.error)
            break;
    }
    if (size == 0)
        feed_end(&parser);
    if (size >= 0)
        g_prefix_error(&parser.error, "%s:%" PRIu64 ": ", input_name(input), line);
    return finish(&parser, error);
}

bool json_stream_text(const char *text, size_t length, json_handler *handler, void *context,
                      GError **error)
{
    struct parser parser;
    start(&parser, handler, context);
    if (feed(&parser, text, length))
        feed_end(&parser);
    return finish(&parser, error);
}
