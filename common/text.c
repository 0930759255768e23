#include "common/text.h"

#include <string.h>

struct text text_in(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct text){.bytes = buffer, .capacity = capacity};
}

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
    size_t room = text->capacity - 1 - text->length;
    if (count > room) {
        count = room;
        text->overflowed = true;
    }
    memcpy(text->bytes + text->length, bytes, count);
    text->length += count;
    text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_number(struct text *text, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = '0' + number % 10;
        number /= 10;
    } while (number);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

const char *text_after(const char *string, const char *prefix)
{
    while (*prefix)
        if (*string++ != *prefix++)
            return NULL;
    return string;
}

bool text_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && text_after(string + length - suffix_length, suffix);
}

bool text_contains(const char *string, const char *part)
{
    for (; *string; string++)
        if (*string == *part && text_after(string, part))
            return true;
    return false;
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
