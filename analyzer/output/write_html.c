/* A document's parts as pieces of an HTML page; analyzer/page has the page around them. */
#include "analyzer/output/writers.h"

static const char *const STYLE_NAMES[] = {
    [STYLE_PLAIN] = "plain",   [STYLE_BOLD] = "bold", [STYLE_DIM] = "dim",
    [STYLE_ACCENT] = "accent", [STYLE_GOOD] = "good", [STYLE_WARNING] = "warning",
    [STYLE_BAD] = "bad",
};

void html_write_text(FILE *out, const char *before, const char *text, const char *after)
{
    g_autofree char *safe = escaped(escape_xml, text);
    fprintf(out, "%s%s%s", before, safe, after);
}

static void write_cell(FILE *out, const char *tag, struct cell cell, bool is_text)
{
    g_autoptr(GString) content = g_string_new(NULL);
    if (cell.type == CELL_BAR)
        g_string_printf(content, "<span class=\"bar\"><span style=\"width:%d%%\"></span></span>",
                        cell.real > 0 ? CLAMP((int)(MIN(cell.real, 1) * 100), 1, 100) : 0);
    else
        cell_append_human(content, cell, escape_xml);
    fprintf(out, "<%s class=\"%s %s\">%s</%s>", tag, is_text ? "text" : "number",
            STYLE_NAMES[cell.style], content->str, tag);
}

static void write_row(FILE *out, const char *before, const char *tag, const struct table_view *view,
                      const char *after)
{
    fprintf(out, "%s<tr>", before);
    for (unsigned i = 0; i < view->table->columns->len; i++)
        if (view->columns[i].shown)
            write_cell(out, tag, view->cells[i], view->columns[i].is_text);
    fprintf(out, "</tr>\n%s", after);
}

static void write_table(FILE *out, const struct table *table)
{
    g_auto(TableView) view = table_view(table);
    fputs("<section class=\"table\">", out);
    if (table->title)
        html_write_text(out, "<h3>", table->title, "</h3>");
    write_row(out, "<table>\n<thead>", "th", &view, "</thead><tbody>\n");
    while (!ferror(out) && table_view_next(&view))
        write_row(out, "", "td", &view, "");
    fputs("</tbody>", out);
    if (table_view_total(&view, true))
        write_row(out, "<tfoot>", "td", &view, "</tfoot>");
    fputs("</table>", out);
    if (view.more)
        html_write_text(out, "<p class=\"dim\">", view.more, "</p>");
    if (table->legend)
        html_write_text(out, "<p class=\"dim\">", table->legend, "</p>");
    fputs("</section>\n", out);
}

void html_write_parts(FILE *out, const struct document *document, unsigned first, unsigned end,
                      unsigned heading_level)
{
    for (unsigned i = first; i < MIN(end, document->parts->len); i++) {
        const struct part *part = document_part(document, i);
        if (!part_is_for_people(part))
            continue;
        if (part->kind == PART_TABLE) {
            write_table(out, part->table);
        } else if (part->kind == PART_CODE) {
            html_write_text(out, "<pre><code>", part->text, "</code></pre>\n");
        } else if (part->kind == PART_HEADING) {
            fprintf(out, "<h%u>", heading_level);
            html_write_text(out, "", part->text, "");
            fprintf(out, "</h%u>\n", heading_level);
        } else {
            fprintf(out, "<p class=\"%s\">", STYLE_NAMES[part->style]);
            html_write_text(out, "", part->text, "</p>\n");
        }
    }
}
