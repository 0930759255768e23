/* What the files of this folder share. */
#pragma once

#include "preload/http/decode/decoder.h"
#include "preload/http/decode/heap.h"

enum {
    LONGEST_FIELD = LONGEST_HOST
};

/* NULL, and the decoder has failed, without memory. */
struct exchange *exchange_start(struct decoder *decoder, uint32_t stream);
void exchange_end(struct decoder *decoder, struct exchange *exchange);

/* The target may come in pieces. */
void exchange_add_target(struct exchange *exchange, const char *text, size_t size);

/* Both texts are in lower case. */
void exchange_add_header(struct exchange *exchange, enum direction direction, const char *name,
                         const char *value);
void exchange_set_method(struct exchange *exchange, const char *name);
void exchange_set_status(struct exchange *exchange, unsigned status);
void exchange_add_body(struct decoder *decoder, struct exchange *exchange, const char *data,
                       size_t size);
uint64_t exchange_blind_bytes(const struct exchange *exchange, uint64_t body_bytes);

/* Appends in lower case, as far as it fits. */
void field_append(char field[LONGEST_FIELD], const char *text, size_t size);

/* Each returns how much it took, which is less than all only when the protocol changes or fails. */
size_t http1_feed(struct decoder *decoder, enum direction direction, const char *data, size_t size);
size_t http2_feed(struct decoder *decoder, enum direction direction, const char *data, size_t size);
uint64_t http1_blind_bytes(const struct decoder *decoder, enum direction direction);
uint64_t http2_blind_bytes(const struct decoder *decoder, enum direction direction);
void http2_start(struct decoder *decoder);
void http2_free(struct http2 *http2);
