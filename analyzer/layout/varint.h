/* Unsigned numbers at seven bits to a byte, lowest first; a set top bit says that more follow. */
#pragma once

#include "analyzer/base/base.h"

static inline void varint_append(GByteArray *bytes, uint64_t number)
{
    uint8_t encoded[10];
    guint size = 0;
    for (; number >= 0x80; number >>= 7)
        encoded[size++] = number | 0x80;
    encoded[size++] = number;
    g_byte_array_append(bytes, encoded, size);
}

struct varint_reader {
    const uint8_t *at, *end;
    bool failed, is_past_limit;
};

/* Gives 0, and sets `failed`, for one that is cut or too long. */
static inline uint64_t varint_take(struct varint_reader *from)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && from->at < from->end; shift += 7) {
        uint8_t byte = *from->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    from->failed = true;
    return 0;
}
