/*
 * One table for each command drives parsing, help and suggestions. analyzer/commands/NAME.c
 * defines `const struct command NAME_command`, and the build lists it.
 */
#pragma once

#include "analyzer/base/base.h"

/* What an option's value must be. It is checked before the command runs. */
enum option_type {
    OPTION_TEXT,
    OPTION_PATH,
    OPTION_COUNT,
    OPTION_SIZE,
    OPTION_RATE,     /* a size, which "/s" may follow */
    OPTION_NUMBER,   /* not negative */
    OPTION_DURATION, /* not negative */
    OPTION_SIGNED_DURATION,
    OPTION_PERCENTAGE,
};

struct cli_option {
    const char *name;    /* "format", for --format */
    const char *value;   /* "SIZE"; NULL, with no choices, for a flag */
    const char *choices; /* "text|json" */
    const char *help;
    enum option_type type;
    char letter;     /* 'o', for -o; or 0 */
    bool comma_list; /* the value is a list, as in --by phase,file */
    bool repeats;    /* otherwise the last one given counts */
};

struct cli_example {
    const char *line;
    const char *purpose;
};

// clang-format off
#define COUNT_OPTION(word, text) {word, "N", .type = OPTION_COUNT, .help = (text)}
#define PATH_OPTION(word, place, ...) {word, place, .type = OPTION_PATH, __VA_ARGS__}
// clang-format on
#define CLI_OPTIONS(...) ((const struct cli_option[]){__VA_ARGS__, {0}})
#define CLI_EXAMPLES(...) ((const struct cli_example[]){__VA_ARGS__, {0}})
#define CLI_SUBCOMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

enum {
    OPERANDS_UNLIMITED = G_MAXINT
};

struct arguments;

struct command {
    const char *name;
    const char *summary;     /* one line, with no full stop */
    const char *usage;       /* what follows the name; one form a line */
    const char *description; /* paragraphs, which help wraps; or NULL */
    const struct cli_option *options;
    const struct cli_example *examples;
    const struct command *const *subcommands; /* in place of `run` */
    int min_operands, max_operands;
    bool operands_are_command; /* the first operand ends the options */

    /* Returns the exit status. An error that is set gets printed, whatever the status. */
    int (*run)(const struct arguments *arguments, GError **error);
};

typedef struct arguments {
    const struct command *command;
    char **operands; /* ends with NULL */
    int operand_count;
    GHashTable *values; /* option name -> GPtrArray of strings that ends with NULL */
} Arguments;

/* Options go by their long name. One that the command lacks reads as not given. */
bool option_given(const struct arguments *arguments, const char *name);
const char *option_text(const struct arguments *arguments, const char *name, const char *absent);

/* Every value of an option that repeats or is a comma list, ending with NULL; never NULL itself. */
const char *const *option_list(const struct arguments *arguments, const char *name);

/* A count or a size in bytes. */
uint64_t option_integer(const struct arguments *arguments, const char *name, uint64_t absent);

/* A number, a duration in seconds, or a percentage as a fraction. */
double option_real(const struct arguments *arguments, const char *name, double absent);

/* The value's place among the option's choices. */
int option_choice(const struct arguments *arguments, const char *name, int absent);
