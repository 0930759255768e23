/* Markdown with GitHub's tables. */
#include "analyzer/base/escape.h"
#include "analyzer/base/units.h"
#include "analyzer/output/writers.h"

#include <string.h>

static void write_escaped(FILE *out, const char *before, const char *text, const char *after)
{
    g_autofree char *safe = escaped(escape_markdown, text);
    fprintf(out, "%s%s%s", before, safe, after);
}

static void write_row(FILE *out, const struct table *table, const struct column_view *view,
                      const struct cell *cells)
{
    g_autoptr(GString) line = g_string_new("|");
    for (unsigned i = 0; i < table->columns->len; i++) {
        if (!view[i].shown)
            continue;
        cell_append_human(g_string_append_c(line, ' '), cells[i], escape_markdown);
        g_string_append(line, " |");
    }
    fprintf(out, "%s\n", line->str);
}

static void write_table(FILE *out, const struct table *table)
{
    g_autofree struct column_view *view = table_view(table);
    g_autofree struct cell *cells = g_new(struct cell, table->columns->len);
    if (table->title)
        write_escaped(out, "### ", table->title, "\n\n");

    for (unsigned i = 0; i < table->columns->len; i++)
        cells[i] = cell_text(table_column(table, i)->title);
    write_row(out, table, view, cells);
    for (unsigned i = 0; i < table->columns->len; i++)
        if (view[i].shown)
            fputs(view[i].is_text ? "| --- " : "| ---: ", out);
    fputs("|\n", out);

    size_t shown = table_human_rows(table);
    for (size_t row = 0; row < shown && !ferror(out); row++) {
        table_get_row(table, row, cells);
        write_row(out, table, view, cells);
    }
    if (table_shows_total(table)) {
        table_get_human_row(table, TABLE_TOTAL_ROW, cells);
        write_row(out, table, view, cells);
    }
    size_t hidden = table->row_count - shown + table->rows_left_out;
    if (hidden)
        fprintf(out, "\n… and %s more\n", human_count(hidden).text);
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
    for (unsigned i = 0; i < document->parts->len; i++) {
        const struct part *part = document_part(document, i);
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
