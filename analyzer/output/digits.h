/* Decimal digits, for output where printf would take most of the time. */
#pragma once

#include "analyzer/base/append.h"
#include "analyzer/base/base.h"

enum {
    DIGITS_MAX = 20
};

static const uint64_t DIGITS_GROUP = 100000000;

/* The eight digits of a number below DIGITS_GROUP, one to a byte, the first in the lowest. */
static inline uint64_t digits_spread(uint64_t number)
{
    uint64_t halves = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = halves * 10486 >> 20 & 0x7f0000007f;
    uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
    return tens | (pairs - 10 * tens) << 8;
}

static inline char *digits_put_group(char *out, uint64_t digits, unsigned skipped)
{
    uint64_t text = GUINT64_TO_LE((digits | 0x3030303030303030) >> 8 * skipped);
    memcpy(out, &text, sizeof text);
    return out + sizeof text - skipped;
}

static inline char *digits_put_leading(char *out, uint64_t number)
{
    uint64_t digits = digits_spread(number);
    return digits_put_group(out, digits, __builtin_ctzll(digits | 1ULL << 56) / 8);
}

/* Writes at `out`, which has room for DIGITS_MAX, with no terminator. Returns the end. */
static inline char *digits_put(char *out, uint64_t number)
{
    if (number < 10) {
        *out = (char)('0' + number);
        return out + 1;
    }
    if (number < DIGITS_GROUP)
        return digits_put_leading(out, number);
    uint64_t high = number / DIGITS_GROUP;
    if (high < DIGITS_GROUP)
        out = digits_put_leading(out, high);
    else
        out = digits_put_group(digits_put_leading(out, high / DIGITS_GROUP),
                               digits_spread(high % DIGITS_GROUP), 0);
    return digits_put_group(out, digits_spread(number % DIGITS_GROUP), 0);
}

static inline void digits_append(GString *out, uint64_t number)
{
    char text[DIGITS_MAX];
    append_bytes(out, text, digits_put(text, number) - text);
}
