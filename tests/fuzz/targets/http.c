/* Decodes the input as a connection, whose direction turns at each byte 0xff: whole, and then a
 * byte at a time with the bodies hidden. Both must give the same requests, and no query. */
#include "preload/http/decode/decoder.h"
#include "preload/http/decode/heap.h"

#include <glib.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static GString *reported;

/* The sanitizers know nothing of the shim's heap. */
void *heap_allocate(size_t size)
{
    return size < 1 << 22 ? calloc(1, size) : NULL;
}

void *heap_resize(void *data, size_t size)
{
    return realloc(data, size);
}

void heap_free(void *data)
{
    free(data);
}

static void report(UNUSED struct decoder *decoder, const struct exchange *exchange, bool is_part)
{
    char url[PATH_MAX];
    exchange_url(exchange, url, sizeof url);
    if (strpbrk(exchange->path, "?#") || exchange->offset + exchange->length < exchange->offset)
        abort();
    g_string_append_printf(reported, "%s %u %u %" G_GUINT64_FORMAT "+%" G_GUINT64_FORMAT " %d\n",
                           url, exchange->method, exchange->status, exchange->offset,
                           exchange->length, is_part);
}

/* NULL if it failed. */
static char *decode(const char *data, size_t size, bool by_byte)
{
    struct decoder decoder = {.report = report};
    enum direction direction = SENT;
    reported = g_string_new(NULL);
    for (const char *at = data, *end = data + size; at < end; direction = !direction) {
        const char *turn = memchr(at, 0xff, end - at) ?: end;
        for (; by_byte && (decoder.http1 || decoder.http2) && at < turn; at++)
            decoder_feed(&decoder, direction, decoder_blind_bytes(&decoder, direction) ? "\n" : at,
                         1);
        if (at < turn)
            decoder_feed(&decoder, direction, at, turn - at);
        at = turn + (turn < end);
    }
    decoder_end(&decoder);
    return g_string_free(reported, decoder.has_failed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *whole = decode((const char *)data, size, false);
    g_autofree char *by_byte = decode((const char *)data, size, true);
    if (whole && by_byte && strcmp(whole, by_byte) != 0)
        abort();
    return 0;
}
