/* Runs a command line against a tree of commands. */
#pragma once

#include "analyzer/cli/command.h"

int cli_main(const struct command *program, int argc, char **argv);

/* `words` ends with NULL. --help is an option of every command. Clear `arguments` either way. */
bool arguments_parse(struct arguments *arguments, const struct command *command, char **words,
                     GError **error);
void arguments_clear(struct arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

const struct cli_option *command_find_option(const struct command *command, const char *name);

/* `path` is how the command is reached: "readscope hdf5 map". */
void command_write_help(const struct command *command, const char *path, FILE *out);

/* An option as help shows it: "-o, --output TRACE", and what that does. */
char *option_term(const struct cli_option *option);
char *option_explanation(const struct cli_option *option);

static inline bool option_takes_value(const struct cli_option *option)
{
    return option->value || option->choices;
}

/* Checks `text` against the option's type, and gives its value in the fitting field. */
struct option_value {
    uint64_t integer;
    double real;
};
bool option_parse_value(const struct cli_option *option, const char *text,
                        struct option_value *value, GError **error);

/* The root of the tree of commands, which the program runs and its manual describes. */
extern const struct command readscope_program;
