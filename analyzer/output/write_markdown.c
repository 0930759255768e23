/* Markdown with GitHub's tables. */
#include "analyzer/output/writers.h"

static void write_escaped(FILE *out, const char *before, const char *text, const char *after)
{
    g_autofree char *safe = escaped(escape_markdown, text);
    fprintf(out, "%s%s%s", before, safe, after);
}

static void write_row(FILE *out, const struct table_view *view)
{
    g_autoptr(GString) line = g_string_new("|");
    for (unsigned i = 0; i < view->table->columns->len; i++) {
        if (!view->columns[i].shown)
            continue;
        cell_append_human(g_string_append_c(line, ' '), view->cells[i], escape_markdown);
        g_string_append(line, " |");
    }
    fprintf(out, "%s\n", line->str);
}

static void write_table(FILE *out, const struct table *table)
{
    g_auto(TableView) view = table_view(table);
    if (table->title)
        write_escaped(out, "### ", table->title, "\n\n");
    write_row(out, &view);
    for (unsigned i = 0; i < table->columns->len; i++)
        if (view.columns[i].shown)
            fputs(view.columns[i].is_text ? "| --- " : "| ---: ", out);
    fputs("|\n", out);
    while (!ferror(out) && table_view_next(&view))
        write_row(out, &view);
    if (table_view_total(&view, false))
        write_row(out, &view);
    if (view.more)
        fprintf(out, "\n%s\n", view.more);
    if (table->legend)
        write_escaped(out, "\n", table->legend, "\n");
}

/* The fence is longer than any run of backticks inside. */
static void write_code(FILE *out, const char *code)
{
    g_autoptr(GString) fence = g_string_new("```");
    while (strstr(code, fence->str))
        g_string_append(fence, "```");
    fprintf(out, "%s\n", fence->str);
    g_auto(GStrv) lines = g_strsplit(code, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = escaped(escape_terminal, *line);
        fprintf(out, "%s\n", safe);
    }
    fprintf(out, "%s\n", fence->str);
}

void write_markdown(const struct document *document, FILE *out)
{
    bool first = true;
    FOR_EACH(const struct part, part, document->parts) {
        if (!part_is_for_people(part))
            continue;
        if (!first)
            fputc('\n', out);
        first = false;
        if (part->kind == PART_TABLE)
            write_table(out, part->table);
        else if (part->kind == PART_CODE)
            write_code(out, part->text);
        else
            write_escaped(out, part->kind == PART_HEADING ? "## " : "",
                          part->text + strspn(part->text, " "), "\n");
    }
}
