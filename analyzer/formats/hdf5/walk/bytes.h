/* A cursor over untrusted bytes. Past their end it gives zeros and remembers that it did. */
#pragma once

#include "analyzer/base/base.h"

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

/* Takes a string and its terminator, padded to a multiple of `alignment`. */
static inline struct bytes take_string(struct bytes *from, size_t alignment)
{
    size_t length = from->left ? strnlen((const char *)from->at, from->left) : 0;
    struct bytes text = take_bytes(from, (length / alignment + 1) * alignment);
    text.left = MIN(text.left, length);
    return text;
}

static inline uint64_t align8(uint64_t size)
{
    return (size + 7) & ~(uint64_t)7;
}

static inline unsigned floor_log2(uint64_t number)
{
    return number ? 63 - __builtin_clzll(number) : 0;
}

static inline bool is_power_of_two(uint64_t number)
{
    return number && !(number & (number - 1));
}

/* The width that the format gives to a field whose values go up to `limit`. */
static inline unsigned width_for(uint64_t limit)
{
    return floor_log2(limit) / 8 + 1;
}

static inline uint64_t all_ones(unsigned width)
{
    return width >= 8 ? UINT64_MAX : ((uint64_t)1 << 8 * width) - 1;
}

/* Sizes that overflow stay too large for any file, yet differ from the undefined address. */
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

/* Bob Jenkins's lookup3 hash with a seed of 0, which ends the format's newer structures. */
uint32_t hdf5_checksum(const uint8_t *data, size_t size);
