/* Sorts a command's words into options and operands. */
#include "analyzer/cli/cli.h"

static const struct cli_option HELP_OPTION = {.name = "help", .letter = 'h'};

const struct cli_option *command_find_option(const struct command *command, const char *name)
{
    for (const struct cli_option *option = command->options; option && option->name; option++)
        if (g_str_equal(option->name, name))
            return option;
    return g_str_equal(name, HELP_OPTION.name) ? &HELP_OPTION : NULL;
}

static const struct cli_option *find_letter(const struct command *command, char letter)
{
    for (const struct cli_option *option = command->options; option && option->name; option++)
        if (option->letter == letter)
            return option;
    return letter == HELP_OPTION.letter ? &HELP_OPTION : NULL;
}

static bool refuse_option(const struct command *command, const char *word, GError **error)
{
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct cli_option *option = command->options; option && option->name; option++)
        g_ptr_array_add(names, (char *)option->name);
    g_ptr_array_add(names, (char *)HELP_OPTION.name);
    g_ptr_array_add(names, NULL);
    const char *guess = suggest_word(typed + strspn(typed, "-"), (const char *const *)names->pdata);
    if (guess)
        return fail_usage(error, "unknown option '%s'; did you mean '--%s'?", typed, guess);
    return fail_usage(error, "unknown option '%s'", typed);
}

static bool store(struct arguments *arguments, const struct cli_option *option, const char *text,
                  GError **error)
{
    GPtrArray *values = g_hash_table_lookup(arguments->values, option->name);
    if (!values) {
        values = pointers_freed_by(g_free);
        g_ptr_array_add(values, NULL);
        g_hash_table_insert(arguments->values, (char *)option->name, values);
    }
    if (!text)
        return true;
    struct option_value value;
    g_autoptr(GError) cause = NULL;
    if (!option_parse_value(option, text, &value, &cause))
        return fail_usage(error, "--%s: %s", option->name, cause->message);
    g_ptr_array_insert(values, (int)values->len - 1, g_strdup(text));
    return true;
}

static bool store_list(struct arguments *arguments, const struct cli_option *option,
                       const char *text, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    if (!*items)
        return fail_usage(error, "--%s: the list is empty", option->name);
    for (char **item = items; *item; item++)
        if (!store(arguments, option, g_strstrip(*item), error))
            return false;
    return true;
}

/* Takes the option at **words, and moves *words to its last word. */
static bool take_option(struct arguments *arguments, char ***words, GError **error)
{
    const char *word = **words, *text;
    const struct cli_option *option;
    if (word[1] == '-') {
        size_t length = strcspn(word, "=");
        g_autofree char *name = g_strndup(word + 2, length - 2);
        option = command_find_option(arguments->command, name);
        text = word[length] ? word + length + 1 : NULL;
    } else {
        option = find_letter(arguments->command, word[1]);
        text = word[2] ? word + 2 : NULL;
        if (text && (!option || !option_takes_value(option) ||
                     command_find_option(arguments->command, word + 1)))
            option = NULL;
    }
    if (!option)
        return refuse_option(arguments->command, word, error);
    if (!option_takes_value(option))
        return text ? fail_usage(error, "--%s takes no value", option->name)
                    : store(arguments, option, NULL, error);

    if (!text && (*words)[1] && !g_str_equal((*words)[1], "--"))
        text = *++*words;
    if (!text)
        return fail_usage(error, "--%s needs a value: %s", option->name,
                          option->choices ? option->choices : option->value);
    return (option->comma_list ? store_list : store)(arguments, option, text, error);
}

static bool check_operands(const struct arguments *arguments, GError **error)
{
    const struct command *command = arguments->command;
    if (arguments->operand_count < command->min_operands)
        return fail_usage(error, "missing argument: %s takes %.*s", command->name,
                          (int)strcspn(command->usage, "\n"), command->usage);
    if (!command->operands_are_command && arguments->operand_count > command->max_operands)
        return fail_usage(error, "unexpected argument '%s'",
                          arguments->operands[command->max_operands]);
    return true;
}

bool arguments_parse(struct arguments *arguments, const struct command *command, char **words,
                     GError **error)
{
    *arguments = (struct arguments){
        .command = command,
        .operands = g_new0(char *, g_strv_length(words) + 1),
        .values =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    bool options_ended = false;
    for (; *words; words++) {
        if (!options_ended && g_str_equal(*words, "--")) {
            options_ended = true;
        } else if (!options_ended && (*words)[0] == '-' && (*words)[1]) {
            if (!take_option(arguments, &words, error))
                return false;
            if (option_given(arguments, HELP_OPTION.name))
                return true;
        } else {
            arguments->operands[arguments->operand_count++] = *words;
            options_ended |= command->operands_are_command;
        }
    }
    return check_operands(arguments, error);
}

void arguments_clear(struct arguments *arguments)
{
    g_clear_pointer(&arguments->operands, g_free);
    g_clear_pointer(&arguments->values, g_hash_table_unref);
}
