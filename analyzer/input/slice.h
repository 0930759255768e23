/* A piece of somebody else's text, and the numbers that it can hold. */
#pragma once

#include "analyzer/base/base.h"

struct slice {
    const char *text;
    size_t length;
};

// clang-format off
#define SLICE_INITIALIZER(literal) {literal, sizeof(literal) - 1}
// clang-format on

static inline bool is_digit(char character)
{
    return (unsigned)(character - '0') < 10;
}

static inline struct slice slice_between(const char *start, const char *end)
{
    return (struct slice){start, end - start};
}

static inline const char *slice_end(struct slice slice)
{
    return slice.text + slice.length;
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.length == b.length &&
           (a.length == 0 || (a.text[0] == b.text[0] && memcmp(a.text, b.text, a.length) == 0));
}

static inline bool slice_is(struct slice slice, const char *text)
{
    return slice_equal(slice, (struct slice){text, strlen(text)});
}

static inline bool slice_starts_with(struct slice slice, const char *prefix)
{
    size_t length = strlen(prefix);
    return slice.length >= length && memcmp(slice.text, prefix, length) == 0;
}

static inline bool slice_ends_with(struct slice slice, const char *suffix)
{
    size_t length = strlen(suffix);
    return slice.length >= length && memcmp(slice_end(slice) - length, suffix, length) == 0;
}

/* The slice as a string, which lasts until `scratch` changes. */
static inline const char *slice_assign(GString *scratch, struct slice slice)
{
    return g_string_append_len(g_string_truncate(scratch, 0), slice.text, slice.length)->str;
}

/* Where `wanted` first occurs, or NULL. */
const char *slice_find(struct slice slice, const char *wanted);

/* Times stay within this bound, in the year 2116, so that two can be added or subtracted. */
#define SLICE_INTEGER_LIMIT (INT64_MAX / 2)

/* Digits with an optional sign, and nothing else. */
bool slice_to_integer(struct slice slice, int64_t *value);

/* A decimal number times 10^places, exactly: microseconds with a fraction become nanoseconds. */
bool slice_to_scaled(struct slice slice, int places, int64_t *value);

/* Correctly rounded in every locale. "nan" and "inf" are numbers. */
bool slice_to_double(struct slice slice, double *value);
