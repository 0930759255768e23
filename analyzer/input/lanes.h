/* Looks at sixteen bytes at once, on any processor. The text must have that many left. */
#pragma once

#include "analyzer/base/base.h"
#include "arch/lanes.h"

static inline lanes lanes_at(const char *text)
{
    lanes bytes;
    memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

/* The place of the first hit, or 16. */
static inline unsigned lanes_first(lane_hits hits)
{
    return __builtin_ctz(lanes_mask(hits) | 1U << sizeof hits);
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

/* Passes letters, digits and underscores; and bytes from `first` to `last`. */
static inline const char *lanes_past_word(const char *at, const char *end, uint8_t first,
                                          uint8_t last)
{
    for (; at < end; at += sizeof(lanes)) {
        lanes bytes = lanes_at(at);
        unsigned others = 0xffff ^ lanes_mask(((lanes)((bytes | ' ') - 'a') <= 'z' - 'a') |
                                              ((lanes)(bytes - '0') <= 9) | (bytes == '_') |
                                              ((lanes)(bytes - first) <= (uint8_t)(last - first)));
        if (others)
            return MIN(at + __builtin_ctz(others), end);
    }
    return end;
}
