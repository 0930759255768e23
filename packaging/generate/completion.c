/* Completion for bash and zsh. */
#include "packaging/generate/generate.h"

#include <string.h>

static bool takes_pid(const struct cli_option *option)
{
    return g_strcmp0(option->value, "PID") == 0;
}

static char *spaced_choices(const struct cli_option *option)
{
    return g_strdelimit(g_strdup(option->choices ? option->choices : ""), "|", ' ');
}

static void write_bash_command(GString *out, const struct node *node)
{
    const struct command *command = node->command;
    g_string_append_printf(out, "    '%s')\n        subcommands='", node->path);
    for (const struct command *const *sub = command->subcommands; sub && *sub; sub++)
        g_string_append_printf(out, "%s%s", (*sub)->name, sub[1] ? " " : "");
    g_string_append(out, "'\n        options='");
    for (const struct cli_option *option = command->options; option && option->name; option++)
        g_string_append_printf(out, "--%s ", option->name);
    g_string_append_printf(out, "--help%s'\n", node->parent ? "" : " --version");
    if (command->operands_are_command)
        g_string_append(out, "        runs_command=yes\n");
    g_string_append(out, "        ;;\n");
}

static const char *bash_kind(const struct cli_option *option)
{
    if (option->choices)
        return option->comma_list ? "list" : "choice";
    if (option->type == OPTION_PATH)
        return "path";
    return takes_pid(option) ? "pid" : "text";
}

static void write_bash_value(GString *out, const struct node *node, const struct cli_option *option)
{
    g_autofree char *choices = spaced_choices(option);
    g_string_append_printf(out, "    '%s --%s'", node->path, option->name);
    if (option->letter)
        g_string_append_printf(out, " | '%s -%c'", node->path, option->letter);
    g_string_append_printf(out, ") kind=%s choices='%s' ;;\n", bash_kind(option), choices);
}

void write_bash_tables(GString *out, const GPtrArray *nodes)
{
    g_string_append(out, "\n_readscope_command() {\n    case $1 in\n");
    for (guint i = 0; i < nodes->len; i++)
        write_bash_command(out, nodes->pdata[i]);
    g_string_append(out, "    esac\n}\n\n_readscope_value() {\n    case $1 in\n");
    for (guint i = 0; i < nodes->len; i++) {
        const struct node *node = nodes->pdata[i];
        for (const struct cli_option *option = node->command->options; option && option->name;
             option++)
            if (option_takes_value(option))
                write_bash_value(out, node, option);
    }
    g_string_append(out, "    esac\n}\n");
}

/* For a place inside single quotes, in one field of a specification for _arguments. */
static void append_zsh_field(GString *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            g_string_append(out, "'\\'");
        else if (strchr("[]:\\", *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static void append_zsh_value(GString *out, const struct cli_option *option)
{
    g_autofree char *choices = spaced_choices(option);
    append_zsh_field(g_string_append_c(out, ':'), option->value ? option->value : option->name);
    if (option->choices)
        g_string_append_printf(out, option->comma_list ? ":_sequence compadd - %s" : ":(%s)",
                               choices);
    else if (option->type == OPTION_PATH)
        g_string_append(out, ":_files");
    else
        g_string_append(out, takes_pid(option) ? ":_pids" : ": ");
}

static void write_zsh_option(GString *out, const struct cli_option *option)
{
    bool takes_value = option_takes_value(option);
    g_string_append_printf(out, " \\\n        %s", option->repeats ? "'*'" : "");
    if (option->letter)
        g_string_append_printf(out, "{-%c%s,", option->letter, takes_value ? "+" : "");
    g_string_append_printf(out, "--%s%s%s'[", option->name, takes_value ? "=" : "",
                           option->letter ? "}" : "");
    append_zsh_field(out, option->help);
    g_string_append_c(out, ']');
    if (takes_value)
        append_zsh_value(out, option);
    g_string_append_c(out, '\'');
}

static void write_zsh_leaf(GString *out, const struct command *command)
{
    g_string_append_printf(out, "    _arguments -S%s '(- *)'{-h,--help}'[Show help]'",
                           command->operands_are_command ? " -A '-*'" : "");
    for (const struct cli_option *option = command->options; option && option->name; option++)
        write_zsh_option(out, option);
    g_string_append_printf(out, " \\\n        '%s'\n",
                           command->operands_are_command ? "*::command:_readscope_traced_command"
                                                         : "*:file:_files");
}

static void write_zsh_group(GString *out, const struct node *node)
{
    g_string_append(out, "    local -a subcommands=(\n");
    for (const struct command *const *sub = node->command->subcommands; *sub; sub++) {
        g_string_append_printf(out, "        '%s:", (*sub)->name);
        append_zsh_field(out, (*sub)->summary);
        g_string_append(out, "'\n");
    }
    g_string_append_printf(out, "    )\n    _readscope_group _%s%s\n", node->name,
                           node->parent ? "" : " '(- *)--version[Show the version]'");
}

void write_zsh_completion(GString *out, const GPtrArray *nodes)
{
    for (guint i = 0; i < nodes->len; i++) {
        const struct node *node = nodes->pdata[i];
        g_string_append_printf(out, "\n_%s() {\n", node->name);
        if (node->command->subcommands)
            write_zsh_group(out, node);
        else
            write_zsh_leaf(out, node->command);
        g_string_append(out, "}\n");
    }
    g_string_append(out, "\n_readscope \"$@\"\n");
}
