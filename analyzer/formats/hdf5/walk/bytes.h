/* The fields and sums that are particular to HDF5. */
#pragma once

#include "analyzer/formats/bytes.h"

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

/* Bob Jenkins's lookup3 hash with a seed of 0, which ends the format's newer structures. */
uint32_t hdf5_checksum(const uint8_t *data, size_t size);
