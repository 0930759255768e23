/* HTTP/2. nghttp2 unpacks the headers; its sessions cannot follow a connection from the side. */
#include "preload/http/decode/protocols.h"

#include <nghttp2/nghttp2.h>

enum {
    FRAME_HEADER_SIZE = 9,
    PRIORITY_SIZE = 5,
    PROMISE_SIZE = 4,
    LARGEST_HEADER_TABLE = 1 << 20,
};

struct side {
    nghttp2_hd_inflater *inflater;
    uint8_t start[FRAME_HEADER_SIZE + 1 + PRIORITY_SIZE]; /* of the frame, before its content */
    uint8_t start_length;
    bool is_in_content;
    uint32_t content_left, ignored_left; /* the second is padding, or the client's preface */
    uint8_t type, flags;
    /* A block of headers may go on in further frames. */
    uint32_t stream;
    bool ends_stream, is_request;
};

struct http2 {
    struct side sides[2];
    uint32_t last_stream;
};

static void *allocate(size_t size, UNUSED void *nothing)
{
    return heap_allocate(size);
}

static void *allocate_array(size_t count, size_t size, UNUSED void *nothing)
{
    return __builtin_mul_overflow(count, size, &size) ? NULL : heap_allocate(size);
}

static void *resize(void *block, size_t size, UNUSED void *nothing)
{
    return heap_resize(block, size);
}

static void release(void *block, UNUSED void *nothing)
{
    heap_free(block);
}

void http2_start(struct decoder *decoder)
{
    static nghttp2_mem memory = {NULL, allocate, release, allocate_array, resize};
    struct http2 *http2 = decoder->http2 = heap_allocate(sizeof *http2);
    decoder->has_failed |= !http2;
    if (!http2)
        return;
    http2->sides[SENT].ignored_left = NGHTTP2_CLIENT_MAGIC_LEN;
    FOR_EACH_IN(side, http2->sides, 2)
        decoder->has_failed |=
            nghttp2_hd_inflate_new2(&side->inflater, &memory) ||
            nghttp2_hd_inflate_change_table_size(side->inflater, LARGEST_HEADER_TABLE);
}

void http2_free(struct http2 *http2)
{
    for (int i = 0; http2 && i < 2; i++)
        if (http2->sides[i].inflater)
            nghttp2_hd_inflate_del(http2->sides[i].inflater);
    heap_free(http2);
}

/* NULL for a stream that has ended. */
static struct exchange *exchange_of(const struct decoder *decoder, const struct side *side)
{
    struct exchange *exchange = decoder->pending;
    while (exchange && exchange->stream != side->stream)
        exchange = exchange->next;
    return exchange;
}

static void take_header(struct exchange *exchange, bool is_request, const nghttp2_nv *header)
{
    char name[LONGEST_FIELD] = "", value[LONGEST_FIELD] = "";
    uint64_t status;
    field_append(name, (const char *)header->name, header->namelen);
    field_append(value, (const char *)header->value, header->valuelen);
    if (is_request && strcmp(name, ":path") == 0)
        exchange_add_target(exchange, (const char *)header->value, header->valuelen);
    else if (is_request && strcmp(name, ":method") == 0)
        exchange_set_method(exchange, (const char *)header->value);
    else if (!is_request && strcmp(name, ":status") == 0 && text_parse_number(value, &status))
        exchange_set_status(exchange, MIN(status, 999));
    else
        exchange_add_header(exchange, is_request ? SENT : RECEIVED, name, value);
}

static void inflate(struct decoder *decoder, struct side *side, const char *data, size_t size)
{
    struct exchange *exchange = exchange_of(decoder, side);
    bool is_last = side->flags & NGHTTP2_FLAG_END_HEADERS && !side->content_left;
    int found = 0;
    do {
        nghttp2_nv header;
        ssize_t taken = nghttp2_hd_inflate_hd2(side->inflater, &header, &found,
                                               (const uint8_t *)data, size, is_last);
        if (taken < 0) {
            decoder->has_failed = true;
            return;
        }
        data += taken;
        size -= taken;
        if (found & NGHTTP2_HD_INFLATE_EMIT && exchange)
            take_header(exchange, side->is_request, &header);
    } while (!(found & NGHTTP2_HD_INFLATE_FINAL) && (size || found & NGHTTP2_HD_INFLATE_EMIT));
    if (!(found & NGHTTP2_HD_INFLATE_FINAL))
        return;
    nghttp2_hd_inflate_end_headers(side->inflater);
    if (exchange && side->is_request)
        decoder->has_requests = exchange->is_whole = true;
}

static uint32_t big_endian(const uint8_t *bytes, size_t size)
{
    uint32_t number = 0;
    FOR_EACH_IN(byte, bytes, size)
        number = number << 8 | *byte;
    return number & INT32_MAX;
}

static bool holds_headers(const struct side *side)
{
    return side->type == NGHTTP2_HEADERS || side->type == NGHTTP2_PUSH_PROMISE ||
           side->type == NGHTTP2_CONTINUATION;
}

static bool is_padded(const struct side *side)
{
    return side->flags & NGHTTP2_FLAG_PADDED &&
           (side->type <= NGHTTP2_HEADERS || side->type == NGHTTP2_PUSH_PROMISE);
}

static void start_frame(struct decoder *decoder, struct side *side, enum direction direction)
{
    if (side->start_length < FRAME_HEADER_SIZE)
        return;
    side->type = side->start[3];
    side->flags = side->start[4];
    bool is_promise = side->type == NGHTTP2_PUSH_PROMISE;
    uint32_t prefix =
        is_padded(side) + (is_promise ? PROMISE_SIZE : 0) +
        (side->type == NGHTTP2_HEADERS && side->flags & NGHTTP2_FLAG_PRIORITY ? PRIORITY_SIZE : 0);
    if (side->start_length < FRAME_HEADER_SIZE + prefix)
        return;
    uint32_t length = big_endian(side->start, 3),
             padding = is_padded(side) ? side->start[FRAME_HEADER_SIZE] : 0;
    decoder->has_failed |= prefix + padding > length;
    side->content_left = length - prefix - padding;
    side->ignored_left = padding;
    side->is_in_content = true;
    if (side->type == NGHTTP2_CONTINUATION)
        return;
    side->stream =
        big_endian(side->start + (is_promise ? side->start_length - PROMISE_SIZE : 5), 4);
    side->is_request = direction == SENT || is_promise;
    side->ends_stream = side->type == NGHTTP2_RST_STREAM ||
                        (direction == RECEIVED && side->type <= NGHTTP2_HEADERS &&
                         side->flags & NGHTTP2_FLAG_END_STREAM);
    bool is_new = direction == SENT && side->type == NGHTTP2_HEADERS &&
                  side->stream > decoder->http2->last_stream;
    if (is_new)
        decoder->http2->last_stream = side->stream;
    if (is_new || is_promise)
        exchange_start(decoder, side->stream);
}

static size_t take_content(struct decoder *decoder, struct side *side, enum direction direction,
                           const char *data, size_t size)
{
    struct exchange *exchange = exchange_of(decoder, side);
    size = MIN(size, side->content_left);
    side->content_left -= size;
    if (holds_headers(side))
        inflate(decoder, side, data, size);
    else if (side->type == NGHTTP2_DATA && direction == RECEIVED && exchange)
        exchange_add_body(decoder, exchange, data, size);
    if (side->content_left)
        return size;
    side->is_in_content = false;
    side->start_length = 0;
    if (exchange && side->ends_stream &&
        (!holds_headers(side) || side->flags & NGHTTP2_FLAG_END_HEADERS))
        exchange_end(decoder, exchange);
    return size;
}

size_t http2_feed(struct decoder *decoder, enum direction direction, const char *data, size_t size)
{
    struct side *side = &decoder->http2->sides[direction];
    if (side->is_in_content)
        return take_content(decoder, side, direction, data, size);
    if (side->ignored_left) {
        size = MIN(size, side->ignored_left);
        side->ignored_left -= size;
        return size;
    }
    side->start[side->start_length++] = *data;
    start_frame(decoder, side, direction);
    if (side->is_in_content && !side->content_left)
        take_content(decoder, side, direction, data, 0);
    return 1;
}

uint64_t http2_blind_bytes(const struct decoder *decoder, enum direction direction)
{
    const struct side *side = &decoder->http2->sides[direction];
    return side->is_in_content && side->type == NGHTTP2_DATA
               ? exchange_blind_bytes(direction == RECEIVED ? exchange_of(decoder, side) : NULL,
                                      side->content_left)
               : 0;
}
