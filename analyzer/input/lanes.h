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
