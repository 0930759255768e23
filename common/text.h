/* Strings without libc's functions, which may allocate, lock or use vector registers. */
#pragma once

#include "arch/libc.h"

#define LARGEST_NUMBER "18446744073709551615"

/* As snprintf, with only %s, %u and %lu. */
__attribute__((format(printf, 3, 4))) size_t text_format(char *buffer, size_t capacity,
                                                         const char *format, ...);

/* Returns what follows `prefix`, or NULL if `string` does not start with it. */
const char *text_after(const char *string, const char *prefix);

/* Returns where `suffix` starts, or NULL if `string` does not end with it. */
const char *text_ending(const char *string, const char *suffix);

/* Returns what follows the first `part` in `string`, or NULL. */
const char *text_past(const char *string, const char *part);

/* Not for secrets. `seed` may be another text's hash. */
uint64_t text_hash(uint64_t seed, const char *string);

const char *path_base_name(const char *path);

/* Reads a decimal number, and returns what follows it; or NULL if there is none or it overflows. */
const char *text_parse_number(const char *string, uint64_t *number);

/* The value of `name` in an environment, or NULL. */
const char *environment_get(char *const *environment, const char *name);
