/*
 * The one error convention: a function that can fail takes a GError ** last, and returns false or
 * NULL. A message names its file, then the cause, as in "a.csv:3: the length is not a number".
 * Messages hold names as they are; printing makes them safe for a terminal.
 */
#pragma once

#include "analyzer/base/terminal.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_BREACH = 1, /* a gate was breached, or nothing matched */
    EXIT_BAD_INPUT = 2,
    EXIT_RECORD_FAILED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

#define READSCOPE_ERROR readscope_error_quark()
GQuark readscope_error_quark(void);

enum error_code {
    ERROR_INPUT,
    ERROR_USAGE, /* printed with a pointer to --help */
};

G_GNUC_PRINTF(3, 4) void error_set(GError **error, enum error_code code, const char *format, ...);
void error_set_errno(GError **error, const char *path);

/* Each sets the error and gives false or NULL, for `return fail(...)`. Macros, so that static
 * analysis sees the result. */
#define fail(error, ...) (error_set(error, ERROR_INPUT, __VA_ARGS__), error_false())
#define fail_null(error, ...) (error_set(error, ERROR_INPUT, __VA_ARGS__), NULL)
#define fail_usage(error, ...) (error_set(error, ERROR_USAGE, __VA_ARGS__), error_false())
#define fail_errno(error, path) (error_set_errno(error, path), error_false()) /* "PATH: cause" */

/* The same for a command, which returns its exit status. */
#define exit_with(status, error, ...) (error_set(error, ERROR_INPUT, __VA_ARGS__), status)
#define exit_usage(error, ...) (error_set(error, ERROR_USAGE, __VA_ARGS__), EXIT_BAD_INPUT)

static inline bool error_false(void)
{
    return false;
}

/* One line each on standard error, after "readscope: ". */
G_GNUC_PRINTF(3, 4)
void print_message(const char *label, enum style style, const char *format, ...);
#define print_error(...) print_message("error: ", STYLE_BAD, __VA_ARGS__)
#define print_warning(...) print_message("warning: ", STYLE_WARNING, __VA_ARGS__)
#define print_notice(...) print_message("", STYLE_PLAIN, __VA_ARGS__)

/* For lists of warnings, which own their strings. */
void print_warnings(const GPtrArray *warnings);
void warnings_add_all(GPtrArray *warnings, const GPtrArray *more);

/* Guesses what a mistyped word was meant to be. */

/* The likeliest of `candidates`, which ends with NULL; or NULL if none is close. */
const char *suggest_word(const char *typed, const char *const *candidates);

/* "; did you mean 'X'?", or else "; choose from a, b, c". A new string, to end a message. */
char *suggest_ending(const char *typed, const char *const *candidates);
