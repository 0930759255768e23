/* Decimal digits, for output where printf would take most of the time. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum {
    DIGITS_MAX = 20
};

/* Writes at `out`, with no terminator, and returns the end. */
static inline char *digits_put(char *out, uint64_t number)
{
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    size_t length = 1;
    for (uint64_t bound = 10; length < DIGITS_MAX && number >= bound; bound *= 10)
        length++;
    char *at = out + length;
    for (; number >= 100; number /= 100)
        memcpy(at -= 2, PAIRS + number % 100 * 2, 2);
    if (number >= 10)
        memcpy(at - 2, PAIRS + number * 2, 2);
    else
        at[-1] = (char)('0' + number);
    return out + length;
}

static inline void digits_append(GString *out, uint64_t number)
{
    char text[DIGITS_MAX];
    g_string_append_len(out, text, digits_put(text, number) - text);
}
