#include "common/text.h"

#include <stdarg.h>

/* Writes backwards from `end`, and returns the first digit. */
static const char *in_decimal(uint64_t number, char *end)
{
    *--end = '\0';
    do
        *--end = '0' + number % 10;
    while (number /= 10);
    return end;
}

size_t text_format(char *buffer, size_t capacity, const char *format, ...)
{
    size_t length = 0;
    va_list values;
    va_start(values, format);
    for (; *format; format++) {
        char own[sizeof LARGEST_NUMBER] = {*format};
        const char *piece = own;
        if (*format == '%') {
            bool is_long = *++format == 'l';
            format += is_long;
            if (*format == 's')
                piece = va_arg(values, const char *);
            else
                piece = in_decimal(is_long ? va_arg(values, uint64_t) : va_arg(values, unsigned),
                                   own + sizeof own);
        }
        for (; *piece; piece++, length++)
            if (length < capacity)
                buffer[length] = *piece;
    }
    va_end(values);
    buffer[length < capacity ? length : capacity - 1] = '\0';
    return length;
}

const char *text_after(const char *string, const char *prefix)
{
    while (*prefix)
        if (*string++ != *prefix++)
            return NULL;
    return string;
}

const char *text_ending(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    const char *start = string + (length > suffix_length ? length - suffix_length : 0);
    return text_after(start, suffix) ? start : NULL;
}

const char *text_past(const char *string, const char *part)
{
    for (const char *rest; *string; string++)
        if (*string == *part && (rest = text_after(string, part)))
            return rest;
    return NULL;
}

uint64_t text_hash(uint64_t seed, const char *string)
{
    for (; *string; string++)
        seed = (seed ^ (uint8_t)*string) * 0x100000001b3;
    return seed;
}

const char *path_base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

const char *text_parse_number(const char *string, uint64_t *number)
{
    const char *at = string;
    for (*number = 0; *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, (uint64_t)(*at - '0'), number))
            return NULL;
    return at == string ? NULL : at;
}

const char *environment_get(char *const *environment, const char *name)
{
    for (; environment && *environment; environment++) {
        const char *rest = text_after(*environment, name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}
