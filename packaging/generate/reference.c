/* What the man pages and the Markdown reference say, and in which order. */
#include "packaging/generate/facts.h"
#include "packaging/generate/generate.h"
#include "packaging/generate/markup.h"

static void write_synopsis(GString *out, const struct markup *markup, const struct node *node)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    g_auto(GStrv) forms = g_strsplit(node->command->usage, "\n", -1);
    for (char **form = forms; *form; form++)
        g_string_append_printf(lines, "%s %s\n", node->path, *form);
    markup->section(out, "Synopsis");
    markup->code(out, lines->str);
}

static void write_description(GString *out, const struct markup *markup, const struct node *node)
{
    const char *description = node->parent ? node->command->description : OVERVIEW;
    g_autofree char *text = g_strconcat(node->command->summary, ".\n", description, NULL);
    g_auto(GStrv) paragraphs = g_strsplit(text, "\n", -1);
    markup->section(out, "Description");
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        if (**paragraph)
            markup->paragraph(out, *paragraph);
}

static bool descends_from(const struct node *node, const struct node *ancestor)
{
    while (node && node != ancestor)
        node = node->parent;
    return node != NULL;
}

static void write_subcommands(GString *out, const struct markup *markup, const GPtrArray *nodes,
                              const struct node *group)
{
    markup->section(out, "Commands");
    markup->start_list(out, "Command");
    for (guint i = 0; i < nodes->len; i++) {
        const struct node *node = nodes->pdata[i];
        if (node->command->run && descends_from(node, group))
            markup->command_entry(out, node->path, node->command->summary);
    }
}

static void write_options(GString *out, const struct markup *markup, const struct command *command)
{
    markup->section(out, "Options");
    markup->start_list(out, "Option");
    for (const struct cli_option *option = command->options; option && option->name; option++) {
        g_autofree char *term = option_term(option), *meaning = option_explanation(option);
        markup->entry(out, term, meaning);
    }
}

static void write_examples(GString *out, const struct markup *markup, const struct command *command)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (const struct cli_example *example = command->examples; example->line; example++)
        g_string_append_printf(lines, "%s# %s\n%s\n", lines->len ? "\n" : "", example->purpose,
                               example->line);
    markup->section(out, "Examples");
    markup->code(out, lines->str);
}

static void write_command(GString *out, const struct markup *markup, const GPtrArray *nodes,
                          const struct node *node)
{
    write_synopsis(out, markup, node);
    write_description(out, markup, node);
    if (node->command->subcommands)
        write_subcommands(out, markup, nodes, node);
    if (node->command->options)
        write_options(out, markup, node->command);
    if (node->command->examples)
        write_examples(out, markup, node->command);
}

static bool concerns(const struct fact *fact, const struct node *node)
{
    if (!node->parent || !fact->commands)
        return true;
    g_auto(GStrv) names = g_strsplit(fact->commands, " ", -1);
    return g_strv_contains((const char *const *)names, node->command->name);
}

static const struct fact_list {
    const char *title, *heading;
    const struct fact *facts;
    bool on_every_page;
} FACT_LISTS[] = {
    {"Conventions", "Value", CONVENTIONS, false},
    {"Exit status", "Status", EXIT_STATUSES, true},
    {"Environment", "Variable", ENVIRONMENT, true},
};

static void write_facts(GString *out, const struct markup *markup, const struct fact_list *list,
                        const struct node *node)
{
    markup->section(out, list->title);
    markup->start_list(out, list->heading);
    for (const struct fact *fact = list->facts; fact->term; fact++)
        if (concerns(fact, node))
            markup->entry(out, fact->term, fact->meaning);
}

void write_man_page(GString *out, const GPtrArray *nodes, const struct node *node)
{
    man_start(out, node->name, node->command->summary);
    write_command(out, &MAN_MARKUP, nodes, node);
    for (size_t i = 0; i < G_N_ELEMENTS(FACT_LISTS); i++)
        if (!node->parent || (node->command->run && FACT_LISTS[i].on_every_page))
            write_facts(out, &MAN_MARKUP, &FACT_LISTS[i], node);

    g_autoptr(GPtrArray) related = g_ptr_array_new();
    for (const struct node *above = node->parent; above; above = above->parent)
        g_ptr_array_add(related, above->name);
    if (!node->parent)
        g_ptr_array_add(related, "strace");
    g_ptr_array_add(related, NULL);
    man_see_also(out, (const char *const *)related->pdata);
}

void write_markdown_reference(GString *out, const GPtrArray *nodes)
{
    const struct node *program = nodes->pdata[0];
    g_string_append(out, "<!-- Made from the commands' tables by "
                         "`cmake --build build --target update-reference`. -->\n# Commands\n");
    write_command(out, &MARKDOWN_MARKUP, nodes, program);
    for (size_t i = 0; i < G_N_ELEMENTS(FACT_LISTS); i++) {
        g_string_append_printf(out, "\n## %s\n", FACT_LISTS[i].title);
        write_facts(out, &MARKDOWN_MARKUP, &FACT_LISTS[i], program);
    }
    for (guint i = 1; i < nodes->len; i++) {
        const struct node *node = nodes->pdata[i];
        g_string_append_printf(out, "\n%s %s\n", node->parent == program ? "##" : "###",
                               node->path);
        write_command(out, &MARKDOWN_MARKUP, nodes, node);
    }
}
