#include "analyzer/input/slice.h"

enum {
    EXACT_DIGITS = 15, /* so many fit a double exactly */
    LONGEST_NUMBER = 400,
};

const char *slice_find(struct slice slice, const char *wanted)
{
    /* memmem builds a table on each call, which costs more than a short line does. */
    size_t length = strlen(wanted);
    const char *end = slice_end(slice);
    for (const char *at = slice.text; (size_t)(end - at) >= length; at++) {
        at = memchr(at, wanted[0], end - at - length + 1);
        if (!at || memcmp(at, wanted, length) == 0)
            return at;
    }
    return NULL;
}

/* Removes a leading sign, and tells whether it was a minus. */
static bool take_sign(struct slice *slice)
{
    if (slice->length == 0 || (slice->text[0] != '-' && slice->text[0] != '+'))
        return false;
    slice->length--;
    return *slice->text++ == '-';
}

static bool append_digit(int64_t *value, int digit)
{
    if (*value >= SLICE_INTEGER_LIMIT / 10)
        return false;
    *value = *value * 10 + digit;
    return true;
}

bool slice_to_integer(struct slice slice, int64_t *value)
{
    bool negative = take_sign(&slice);
    int64_t sum = 0;
    for (size_t i = 0; i < slice.length; i++)
        if (!is_digit(slice.text[i]) || !append_digit(&sum, slice.text[i] - '0'))
            return false;
    *value = negative ? -sum : sum;
    return slice.length > 0;
}

/* Removes a trailing "e-3", and adds it to `places`. */
static bool take_exponent(struct slice *slice, int64_t *places)
{
    for (size_t i = 0; i < slice->length; i++) {
        if (slice->text[i] != 'e' && slice->text[i] != 'E')
            continue;
        int64_t exponent;
        if (!slice_to_integer(slice_between(slice->text + i + 1, slice_end(*slice)), &exponent) ||
            ABS(exponent) > LONGEST_NUMBER)
            return false;
        *places += exponent;
        slice->length = i;
    }
    return true;
}

bool slice_to_scaled(struct slice slice, int places, int64_t *value)
{
    if (places == 0 && slice_to_integer(slice, value))
        return true;
    bool negative = take_sign(&slice);
    int64_t wanted = places; /* digits still to take */
    if (slice.length == 0 || !take_exponent(&slice, &wanted))
        return false;
    const char *point = memchr(slice.text, '.', slice.length);
    if (slice.length == (point != NULL))
        return false;
    wanted += (point ? point : slice_end(slice)) - slice.text;

    int64_t sum = 0;
    for (const char *at = slice.text; at < slice_end(slice); at++) {
        if (at == point)
            continue;
        if (!is_digit(*at) || (wanted > 0 && !append_digit(&sum, *at - '0')))
            return false;
        sum += wanted == 0 && *at >= '5';
        wanted--;
    }
    for (; wanted > 0; wanted--)
        if (!append_digit(&sum, 0))
            return false;
    *value = negative ? -sum : sum;
    return true;
}

/* One division of two exact doubles is correctly rounded, and far quicker than strtod. */
static bool short_decimal_to_double(struct slice slice, double *value)
{
    bool negative = take_sign(&slice);
    if (slice.length == 0 || slice.length > EXACT_DIGITS || !is_digit(slice.text[0]))
        return false;
    int64_t digits = 0, divisor = 0;
    for (size_t i = 0; i < slice.length; i++) {
        if (is_digit(slice.text[i])) {
            digits = digits * 10 + (slice.text[i] - '0');
            divisor *= 10;
        } else if (slice.text[i] == '.' && divisor == 0) {
            divisor = 1;
        } else {
            return false;
        }
    }
    double magnitude = (double)digits / (double)MAX(divisor, 1);
    *value = negative ? -magnitude : magnitude;
    return true;
}

bool slice_to_double(struct slice slice, double *value)
{
    if (short_decimal_to_double(slice, value))
        return true;
    if (slice.length == 0 || slice.length > LONGEST_NUMBER || slice_find(slice, "x"))
        return false;
    char copy[LONGEST_NUMBER + 1];
    memcpy(copy, slice.text, slice.length);
    copy[slice.length] = '\0';
    char *end;
    *value = g_ascii_strtod(copy, &end);
    return end == copy + slice.length;
}
