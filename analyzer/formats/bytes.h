/* A cursor over untrusted bytes. Past their end it gives zeros and remembers that it did. */
#pragma once

#include "analyzer/input/slice.h"

struct bytes {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

static inline struct bytes bytes_of(GBytes *buffer)
{
    gsize size;
    const uint8_t *data = g_bytes_get_data(buffer, &size);
    return (struct bytes){.at = data, .left = size};
}

static inline struct bytes take_bytes(struct bytes *from, uint64_t count)
{
    if (from->overrun || count > from->left) {
        *from = (struct bytes){.at = from->at, .overrun = true};
        return *from;
    }
    struct bytes taken = {.at = from->at, .left = count};
    if (count > 0)
        from->at += count;
    from->left -= count;
    return taken;
}

static inline void skip(struct bytes *from, uint64_t count)
{
    take_bytes(from, count);
}

static inline struct bytes bytes_after(GBytes *buffer, uint64_t count)
{
    struct bytes rest = bytes_of(buffer);
    skip(&rest, count);
    return rest;
}

/* Little-endian. Of a field wider than eight bytes, the rest is dropped. */
static inline uint64_t take_number(struct bytes *from, unsigned width)
{
    struct bytes field = take_bytes(from, width);
    uint64_t number = 0;
    for (size_t i = MIN(field.left, 8); i-- > 0;)
        number = number << 8 | field.at[i];
    return number;
}

static inline uint64_t take_big_endian(struct bytes *from, unsigned width)
{
    struct bytes field = take_bytes(from, width);
    uint64_t number = 0;
    for (size_t i = 0; i < field.left; i++)
        number = number << 8 | field.at[i];
    return number;
}

static inline struct bytes bytes_of_slice(struct slice slice)
{
    return (struct bytes){.at = (const uint8_t *)slice.text, .left = slice.length};
}

static inline struct slice slice_of_bytes(struct bytes bytes)
{
    return (struct slice){bytes.left ? (const char *)bytes.at : "", bytes.left};
}

static inline uint64_t all_ones(unsigned width)
{
    return width >= 8 ? UINT64_MAX : ((uint64_t)1 << 8 * width) - 1;
}

/* Sizes that overflow stay too large for any file, yet differ from all ones. */
#define TOO_LARGE (UINT64_MAX - 1)

static inline uint64_t capped_sum(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? TOO_LARGE : MIN(sum, TOO_LARGE);
}

static inline uint64_t capped_product(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? TOO_LARGE : MIN(product, TOO_LARGE);
}

static inline uint64_t divide_up(uint64_t total, uint64_t part)
{
    return total / part + (total % part != 0);
}
