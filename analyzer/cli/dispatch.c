/* Finds the command that a line names, runs it, and turns its outcome into an exit status. */
#include "analyzer/base/output_file.h"
#include "analyzer/cli/cli.h"

static bool is_any(const char *word, const char *long_form, const char *short_form)
{
    return g_str_equal(word, long_form) || g_str_equal(word, short_form);
}

static const struct command *find_subcommand(const struct command *parent, const char *name,
                                             GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct command *const *sub = parent->subcommands; *sub; sub++) {
        if (g_str_equal((*sub)->name, name))
            return *sub;
        g_ptr_array_add(names, (char *)(*sub)->name);
    }
    g_ptr_array_add(names, NULL);

    static const char *const OPTIONS[] = {"--help", "--version", NULL};
    bool is_option = name[0] == '-';
    g_autofree char *ending =
        is_option && !suggest_word(name, OPTIONS)
            ? g_strdup("; options follow the command")
            : suggest_ending(name, is_option ? OPTIONS : (const char *const *)names->pdata);
    fail_usage(error, "unknown %s '%s'%s", is_option ? "option" : "command", name, ending);
    return NULL;
}

static int run_leaf(const struct command *command, const char *path, char **words, GError **error)
{
    g_auto(Arguments) arguments = {0};
    if (!arguments_parse(&arguments, command, words, error))
        return EXIT_BAD_INPUT;
    if (option_given(&arguments, "help")) {
        command_write_help(command, path, stdout);
        return EXIT_DONE;
    }
    /* A traced command has the terminal to itself. */
    if (!command->operands_are_command)
        progress_show_time();
    return command->run(&arguments, error);
}

/* Extends `path` with each command that it enters. */
static int dispatch(const struct command *command, GString *path, char **words, GError **error)
{
    bool wants_help = false;
    for (; command->subcommands && *words; words++) {
        if (is_any(*words, "--version", "-V") || g_str_equal(*words, "version")) {
            puts("readscope " READSCOPE_VERSION);
            return EXIT_DONE;
        }
        if (is_any(*words, "--help", "-h") || g_str_equal(*words, "help")) {
            wants_help = true;
            continue;
        }
        if (!(command = find_subcommand(command, *words, error)))
            return EXIT_BAD_INPUT;
        g_string_append_printf(path, " %s", command->name);
    }
    if (!wants_help && !command->subcommands)
        return run_leaf(command, path->str, words, error);
    command_write_help(command, path->str, wants_help ? stdout : stderr);
    return wants_help ? EXIT_DONE : EXIT_BAD_INPUT;
}

/*
 * If the caller closed standard error, the next file opened would take its number, and our
 * messages. What holds the place can be neither read nor written, and a traced command does not
 * inherit it.
 */
static void reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_PATH | O_CLOEXEC) < 0)
            return;
}

int cli_main(const struct command *program, int argc, char **argv)
{
    reserve_standard_descriptors();
    g_autoptr(GString) path = g_string_new(program->name);
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) write_error = NULL;
    int status = dispatch(program, path, argv + (argc > 0), &error);
    progress_stop();

    if (!output_finish_stdout(&write_error) && write_error) {
        print_error("%s", write_error->message);
        status = EXIT_BAD_INPUT;
    }
    if (!error)
        return status;
    print_error("%s", error->message);
    if (g_error_matches(error, READSCOPE_ERROR, ERROR_USAGE))
        fprintf(stderr, "Try '%s --help'.\n", path->str);
    return status == EXIT_DONE ? EXIT_BAD_INPUT : status;
}
