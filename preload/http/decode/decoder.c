#include "preload/http/decode/protocols.h"

enum {
    MOST_PENDING = 4 << 10
};

struct exchange *exchange_start(struct decoder *decoder, uint32_t stream)
{
    struct exchange **end = &decoder->pending;
    unsigned count = 0;
    for (; *end; count++)
        end = &(*end)->next;
    struct exchange *exchange = *end = count < MOST_PENDING ? heap_allocate(sizeof **end) : NULL;
    decoder->has_failed |= !exchange;
    if (exchange) {
        exchange->origin = decoder->origin;
        exchange->stream = stream;
        exchange->position = decoder->sent_bytes;
        exchange->is_secure = decoder->is_secure;
    }
    return exchange;
}

void exchange_end(struct decoder *decoder, struct exchange *exchange)
{
    struct exchange **link = &decoder->pending;
    while (*link != exchange)
        link = &(*link)->next;
    *link = exchange->next;
    if (exchange->is_whole)
        decoder->report(decoder, exchange, false);
    heap_free(exchange);
}

/* A server may send its SETTINGS, which are short and on stream 0, before the client's preface. */
static bool starts_http2(enum direction direction, const char *data, size_t size)
{
    return direction == SENT
               ? size >= 3 && memcmp(data, "PRI", 3) == 0
               : size >= 9 && !data[0] && !data[1] && memcmp(data + 3, "\4\0\0\0\0\0", 6) == 0;
}

void decoder_feed(struct decoder *decoder, enum direction direction, const char *data, size_t size)
{
    if (!decoder->http1 && !decoder->http2) {
        if (!decoder->has_failed && starts_http2(direction, data, size))
            http2_start(decoder);
        else if (direction == RECEIVED)
            decoder->has_failed = true;
    }
    for (size_t done = 0; done < size && !decoder->has_failed;)
        done += (decoder->http2 ? http2_feed : http1_feed)(decoder, direction, data + done,
                                                           size - done);
    decoder->sent_bytes += direction == SENT ? size : 0;
    if (decoder->has_failed)
        decoder_end(decoder);
}

uint64_t decoder_blind_bytes(const struct decoder *decoder, enum direction direction)
{
    return decoder->has_failed ? UINT64_MAX
           : decoder->http2    ? http2_blind_bytes(decoder, direction)
           : decoder->http1    ? http1_blind_bytes(decoder, direction)
                               : 0;
}

void decoder_end(struct decoder *decoder)
{
    while (decoder->pending)
        exchange_end(decoder, decoder->pending);
    heap_free(decoder->http1);
    http2_free(decoder->http2);
    decoder->http1 = NULL;
    decoder->http2 = NULL;
}

void decoder_disown(struct decoder *decoder)
{
    for (struct exchange *exchange = decoder->pending; exchange; exchange = exchange->next)
        exchange->is_whole = false;
}
