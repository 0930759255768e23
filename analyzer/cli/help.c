/* Writes --help from a command's table. */
#include "analyzer/cli/cli.h"

enum {
    PAGE_WIDTH = 80,
    OPTION_HELP_COLUMN = 26,
    SUMMARY_COLUMN = 14,
};

/* Goes on from `indent`, where the cursor stands, and ends the line. */
static void append_wrapped(GString *out, const char *text, size_t indent)
{
    size_t column = indent;
    while (*text) {
        size_t length = strcspn(text, " \n");
        if (column > indent && column + length > PAGE_WIDTH) {
            g_string_truncate(out, out->len - 1);
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        length += text[length] != '\0';
        g_string_append_len(out, text, length);
        text += length;
        column += length;
        if (text[-1] == '\n') {
            g_string_append_printf(out, "%*s", (int)indent, "");
            column = indent;
        }
    }
    g_string_append_c(out, '\n');
}

static void append_entry(GString *out, const char *term, const char *text, size_t column)
{
    if (strlen(term) + 4 > column)
        g_string_append_printf(out, "  %s\n%*s", term, (int)column, "");
    else
        g_string_append_printf(out, "  %-*s", (int)column - 2, term);
    append_wrapped(out, text, column);
}

char *option_term(const struct cli_option *option)
{
    GString *term = g_string_new(NULL);
    if (option->letter)
        g_string_append_printf(term, "-%c, ", option->letter);
    g_string_append_printf(term, "--%s", option->name);
    if (option_takes_value(option))
        g_string_append_printf(term, " %s", option->value ? option->value : option->choices);
    return g_string_free(term, FALSE);
}

char *option_explanation(const struct cli_option *option)
{
    GString *text = g_string_new(option->help);
    if (option->value && option->choices) {
        g_auto(GStrv) choices = g_strsplit(option->choices, "|", -1);
        g_autofree char *list = g_strjoinv(", ", choices);
        g_string_append_printf(text, ". Choices: %s", list);
    }
    if (option->repeats)
        g_string_append(text, " (may repeat)");
    return g_string_free(text, FALSE);
}

static void append_option(GString *out, const struct cli_option *option)
{
    g_autofree char *term = option_term(option), *text = option_explanation(option);
    append_entry(out, term, text, OPTION_HELP_COLUMN);
}

static void append_heading(GString *out, const char *heading, bool colour)
{
    g_string_append_c(out, '\n');
    terminal_append_styled(out, heading, STYLE_BOLD, colour);
    g_string_append_c(out, '\n');
}

static void append_examples(GString *out, const struct cli_example *examples, bool colour)
{
    for (const struct cli_example *example = examples; example && example->line; example++) {
        g_autofree char *comment = g_strdup_printf("  # %s\n", example->purpose);
        terminal_append_styled(out, comment, STYLE_DIM, colour);
        g_string_append_printf(out, "  %s\n", example->line);
    }
}

void command_write_help(const struct command *command, const char *path, FILE *out)
{
    bool colour = terminal_has_colour(out);
    g_autoptr(GString) page = g_string_new(NULL);
    g_autofree char *summary = g_strconcat(command->summary, ".", NULL);
    append_wrapped(page, summary, 0);

    append_heading(page, "Usage:", colour);
    g_auto(GStrv) forms = g_strsplit(command->usage ? command->usage : "COMMAND", "\n", -1);
    for (char **form = forms; *form; form++)
        g_string_append_printf(page, "  %s %s\n", path, *form);
    if (command->description)
        append_wrapped(g_string_append_c(page, '\n'), command->description, 0);

    if (command->subcommands)
        append_heading(page, "Commands:", colour);
    for (const struct command *const *sub = command->subcommands; sub && *sub; sub++)
        append_entry(page, (*sub)->name, (*sub)->summary, SUMMARY_COLUMN);

    append_heading(page, "Options:", colour);
    for (const struct cli_option *option = command->options; option && option->name; option++)
        append_option(page, option);
    append_entry(page, "-h, --help", "Show this help", OPTION_HELP_COLUMN);
    if (g_str_equal(path, command->name))
        append_entry(page, "--version", "Show the version", OPTION_HELP_COLUMN);

    append_heading(page, "Examples:", colour);
    append_examples(page, command->examples, colour);
    for (const struct command *const *sub = command->subcommands; !command->examples && sub && *sub;
         sub++)
        append_examples(page, (*sub)->examples, colour);
    if (command->subcommands)
        g_string_append_printf(page, "\n'%s COMMAND --help' tells more.\n", path);
    fputs(page->str, out);
}
