/* Builds a string in a fixed buffer without libc's formatting, which may allocate or lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Always terminated. What does not fit is dropped and sets `overflowed`. */
struct text {
    char *bytes;
    size_t capacity;
    size_t length;
    bool overflowed;
};

struct text text_in(char *buffer, size_t capacity);
void text_add_bytes(struct text *text, const char *bytes, size_t count);
void text_add(struct text *text, const char *string);
void text_add_number(struct text *text, uint64_t number);

/* Returns what follows `prefix`, or NULL if `string` does not start with it. */
const char *text_after(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);
bool text_contains(const char *string, const char *part);

/* Not for secrets. `seed` may be another text's hash. */
uint64_t text_hash(uint64_t seed, const char *string);

const char *path_base_name(const char *path);

/* Reads a decimal number, and returns what follows it; or NULL if there is none or it overflows. */
const char *text_parse_number(const char *string, uint64_t *number);

/* The value of `name` in an environment, or NULL. */
const char *environment_get(char *const *environment, const char *name);
