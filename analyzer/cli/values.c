/* The values of options: checking them, and handing them to a command. */
#include "analyzer/cli/cli.h"

static bool parse_choice(const struct cli_option *option, const char *text, uint64_t *place,
                         GError **error)
{
    g_auto(GStrv) choices = g_strsplit(option->choices, "|", -1);
    for (*place = 0; choices[*place]; ++*place)
        if (g_str_equal(choices[*place], text))
            return true;
    const char *guess = suggest_word(text, (const char *const *)choices);
    g_autofree char *list = g_strjoinv(", ", choices);
    if (guess)
        return fail(error, "'%s' is not one of %s; did you mean '%s'?", text, list, guess);
    return fail(error, "'%s' is not one of %s", text, list);
}

static bool parse_rate(const char *text, uint64_t *bytes, GError **error)
{
    g_autofree char *size = g_strndup(text, strlen(text) - (g_str_has_suffix(text, "/s") ? 2 : 0));
    return parse_size(size, bytes, error);
}

bool option_parse_value(const struct cli_option *option, const char *text,
                        struct option_value *value, GError **error)
{
    *value = (struct option_value){0};
    if (option->choices)
        return parse_choice(option, text, &value->integer, error);
    switch (option->type) {
    case OPTION_TEXT:
        return true;
    case OPTION_PATH:
        return *text || fail(error, "the path is empty");
    case OPTION_COUNT:
        return parse_count(text, &value->integer, error);
    case OPTION_SIZE:
        return parse_size(text, &value->integer, error);
    case OPTION_RATE:
        return parse_rate(text, &value->integer, error);
    case OPTION_PERCENTAGE:
        return parse_percentage(text, &value->real, error);
    case OPTION_SIGNED_DURATION:
        return parse_duration(text, &value->real, error);
    case OPTION_NUMBER:
    case OPTION_DURATION:
        break;
    }
    return (option->type == OPTION_NUMBER ? parse_number : parse_duration)(text, &value->real,
                                                                           error) &&
           (value->real >= 0 || fail(error, "'%s' is negative", text));
}

bool option_given(const struct arguments *arguments, const char *name)
{
    return g_hash_table_contains(arguments->values, name);
}

const char *const *option_list(const struct arguments *arguments, const char *name)
{
    static const char *const NONE[] = {NULL};
    GPtrArray *values = g_hash_table_lookup(arguments->values, name);
    return values ? (const char *const *)values->pdata : NONE;
}

const char *option_text(const struct arguments *arguments, const char *name, const char *absent)
{
    const char *last = absent;
    for (const char *const *value = option_list(arguments, name); *value; value++)
        last = *value;
    return last;
}

static bool find_value(const struct arguments *arguments, const char *name,
                       struct option_value *value)
{
    const char *text = option_text(arguments, name, NULL);
    return text &&
           option_parse_value(command_find_option(arguments->command, name), text, value, NULL);
}

uint64_t option_integer(const struct arguments *arguments, const char *name, uint64_t absent)
{
    struct option_value value;
    return find_value(arguments, name, &value) ? value.integer : absent;
}

double option_real(const struct arguments *arguments, const char *name, double absent)
{
    struct option_value value;
    return find_value(arguments, name, &value) ? value.real : absent;
}

int option_choice(const struct arguments *arguments, const char *name, int absent)
{
    struct option_value value;
    return find_value(arguments, name, &value) ? (int)value.integer : absent;
}
