/* Looks at sixteen bytes at once, on any processor. The text must have that many left. */
#pragma once

#include "analyzer/base/base.h"

typedef uint8_t lanes __attribute__((vector_size(16)));
typedef int8_t lane_hits __attribute__((vector_size(16))); /* what a comparison gives */

static inline lanes lanes_at(const char *text)
{
    lanes bytes;
    memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

/* The place of the first hit, or 16. */
static inline unsigned lanes_first(lane_hits hits)
{
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    if (halves[0])
        return __builtin_ctzll(GUINT64_FROM_LE(halves[0])) / 8;
    return halves[1] ? 8 + __builtin_ctzll(GUINT64_FROM_LE(halves[1])) / 8 : 16;
}

/* A bit for each hit, the first in the lowest. */
static inline unsigned lanes_mask(lane_hits hits)
{
    const uint64_t one_bit_each = 0x8040201008040201, sum_of_bytes = 0x0101010101010101;
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    return (GUINT64_FROM_LE(halves[0]) & one_bit_each) * sum_of_bytes >> 56 |
           (GUINT64_FROM_LE(halves[1]) & one_bit_each) * sum_of_bytes >> 56 << 8;
}

/* Like memchr, and quicker over a few bytes. `end` if there is none. */
static inline const char *lanes_find(const char *at, const char *end, char wanted)
{
    for (; at < end; at += sizeof(lanes)) {
        unsigned place = lanes_first(lanes_at(at) == (uint8_t)wanted);
        if (place < sizeof(lanes))
            return MIN(at + place, end);
    }
    return end;
}

/* Passes letters, digits and underscores; with `is_wide`, bytes beyond ASCII too. */
static inline const char *lanes_past_word(const char *at, const char *end, bool is_wide)
{
    for (unsigned length = sizeof(lanes); length == sizeof(lanes) && at < end; at += length) {
        lanes bytes = lanes_at(at);
        lane_hits others =
            ((lanes)((bytes | ' ') - 'a') >= 26) & ((lanes)(bytes - '0') >= 10) & (bytes != '_');
        length = lanes_first(is_wide ? others & (bytes < 0x80) : others);
    }
    return MIN(at, end);
}
