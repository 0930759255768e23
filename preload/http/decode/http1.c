/* HTTP/1.0 and 1.1, through http-parser. */
#include "preload/http/decode/protocols.h"

#include <http_parser.h>

enum {
    HAS_BODY = 0,
    HAS_NO_BODY = 1,
    STOP = -1,
};

struct side {
    http_parser parser;
    struct decoder *decoder;
    enum direction direction;
    uint64_t body_left; /* of the body or its chunk */
    bool has_value;
    char name[LONGEST_FIELD], value[LONGEST_FIELD];
};

struct http1 {
    struct side sides[2];
    bool asks_for_tunnel, is_tunnel, offers_http2, is_http2;
};

/* The oldest is being answered, and the newest written. A reply may end before its request has. */
static struct exchange *exchange_of(const struct side *side)
{
    struct exchange *exchange = side->decoder->pending;
    while (side->direction == SENT && exchange && exchange->next)
        exchange = exchange->next;
    return exchange;
}

static int on_begin(http_parser *parser)
{
    struct side *side = parser->data;
    side->name[0] = side->value[0] = '\0';
    side->has_value = false;
    return side->direction == RECEIVED || exchange_start(side->decoder, 1) ? 0 : STOP;
}

static int on_target(http_parser *parser, const char *text, size_t size)
{
    struct exchange *exchange = exchange_of(parser->data);
    if (exchange)
        exchange_add_target(exchange, text, size);
    return 0;
}

static void end_header(struct side *side)
{
    struct exchange *exchange = exchange_of(side);
    if (exchange && side->direction == RECEIVED)
        exchange_set_status(exchange, side->parser.status_code);
    if (exchange)
        exchange_add_header(exchange, side->direction, side->name, side->value);
    if (strcmp(side->name, "upgrade") == 0)
        side->decoder->http1->offers_http2 = strcmp(side->value, "h2c") == 0;
    side->name[0] = side->value[0] = '\0';
    side->has_value = false;
}

static int on_name(http_parser *parser, const char *text, size_t size)
{
    struct side *side = parser->data;
    if (side->has_value)
        end_header(side);
    field_append(side->name, text, size);
    return 0;
}

static int on_value(http_parser *parser, const char *text, size_t size)
{
    struct side *side = parser->data;
    side->has_value = true;
    field_append(side->value, text, size);
    return 0;
}

static int on_request_headers(struct side *side, struct exchange *exchange)
{
    if (!exchange || side->parser.http_major != 1)
        return STOP;
    bool is_connect = side->decoder->http1->asks_for_tunnel = side->parser.method == HTTP_CONNECT;
    exchange_set_method(exchange, http_method_str(side->parser.method));
    exchange->is_whole = !is_connect;
    side->decoder->has_requests |= !is_connect;
    return HAS_BODY;
}

static int on_headers(http_parser *parser)
{
    struct side *side = parser->data;
    struct exchange *exchange = exchange_of(side);
    struct http1 *http1 = side->decoder->http1;
    unsigned status = parser->status_code;
    end_header(side);
    /* The largest stands for none: such a reply runs to the end of the connection. */
    bool is_counted = parser->content_length != UINT64_MAX || side->direction == RECEIVED;
    side->body_left = is_counted && !(parser->flags & F_CHUNKED) ? parser->content_length : 0;
    if (side->direction == SENT)
        return on_request_headers(side, exchange);
    if (!exchange) /* a server may say why it closes an idle connection */
        return status >= 400 ? HAS_BODY : STOP;
    http1->is_tunnel = http1->asks_for_tunnel && status / 100 == 2;
    http1->is_http2 = status == 101 && http1->offers_http2;
    return exchange->method == TRACE_CALL_HEAD || http1->is_tunnel || status < 200 ||
                   status == 204 || status == 304
               ? HAS_NO_BODY
               : HAS_BODY;
}

static int on_chunk(http_parser *parser)
{
    ((struct side *)parser->data)->body_left = parser->content_length;
    return 0;
}

static int on_body(http_parser *parser, const char *data, size_t size)
{
    struct side *side = parser->data;
    side->body_left -= MIN(size, side->body_left);
    if (side->direction == RECEIVED && side->decoder->pending)
        exchange_add_body(side->decoder, side->decoder->pending, data, size);
    return 0;
}

static int on_end(http_parser *parser)
{
    struct side *side = parser->data;
    struct decoder *decoder = side->decoder;
    side->body_left = 0;
    if (side->direction == SENT || !decoder->pending)
        return 0;
    if (parser->status_code >= 200)
        exchange_end(decoder, decoder->pending);
    if (parser->status_code == 101 || decoder->http1->is_tunnel)
        http_parser_pause(parser, 1);
    return 0;
}

static const http_parser_settings SETTINGS = {
    .on_message_begin = on_begin,
    .on_url = on_target,
    .on_header_field = on_name,
    .on_header_value = on_value,
    .on_headers_complete = on_headers,
    .on_chunk_header = on_chunk,
    .on_body = on_body,
    .on_message_complete = on_end,
};

static struct http1 *http1_new(struct decoder *decoder)
{
    struct http1 *http1 = heap_allocate(sizeof *http1);
    for (enum direction direction = SENT; http1 && direction <= RECEIVED; direction++) {
        struct side *side = &http1->sides[direction];
        side->decoder = decoder;
        side->direction = direction;
        side->parser.data = side;
        http_parser_init(&side->parser, direction == SENT ? HTTP_REQUEST : HTTP_RESPONSE);
    }
    return http1;
}

size_t http1_feed(struct decoder *decoder, enum direction direction, const char *data, size_t size)
{
    struct http1 *http1 = decoder->http1 = decoder->http1 ?: http1_new(decoder);
    if (!http1) {
        decoder->has_failed = true;
        return 0;
    }
    http_parser *parser = &http1->sides[direction].parser;
    size_t taken = http_parser_execute(parser, &SETTINGS, data, size);
    if (http1->is_tunnel) {
        decoder_end(decoder);
        decoder->has_requests = false;
    } else if (http1->is_http2) {
        http2_start(decoder); /* the reply comes on stream 1 */
    } else if (HTTP_PARSER_ERRNO(parser) != HPE_OK || !taken) {
        decoder->has_failed = true;
    }
    return taken;
}

uint64_t http1_blind_bytes(const struct decoder *decoder, enum direction direction)
{
    return exchange_blind_bytes(direction == RECEIVED ? decoder->pending : NULL,
                                decoder->http1->sides[direction].body_left);
}
