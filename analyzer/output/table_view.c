/* Measures a table's columns as people will see them. */
#include "analyzer/base/escape.h"
#include "analyzer/output/writers.h"

static void measure_row(const struct table *table, const struct cell *cells,
                        struct column_view *view, GString *scratch)
{
    for (unsigned i = 0; i < table->columns->len; i++) {
        if (!table_column(table, i)->title)
            continue;
        cell_append_human(g_string_truncate(scratch, 0), cells[i], escape_terminal);
        size_t width = terminal_text_width(scratch->str);
        view[i].width = MAX(view[i].width, width);
        view[i].has_values |= !cell_is_empty(cells[i]);
        view[i].is_text |= cell_holds_text(cells[i]) || cells[i].type == CELL_BAR;
    }
}

struct column_view *table_view(const struct table *table)
{
    struct column_view *view = g_new0(struct column_view, table->columns->len);
    g_autofree struct cell *cells = g_new(struct cell, table->columns->len);
    g_autoptr(GString) scratch = g_string_new(NULL);

    for (size_t row = 0; row < table_human_rows(table); row++) {
        table_get_row(table, row, cells);
        measure_row(table, cells, view, scratch);
    }
    if (table_shows_total(table)) {
        table_get_human_row(table, TABLE_TOTAL_ROW, cells);
        measure_row(table, cells, view, scratch);
    }
    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct column *column = table_column(table, i);
        if (!column->title)
            continue;
        escape_terminal(g_string_truncate(scratch, 0), column->title);
        view[i].width = MAX(view[i].width, terminal_text_width(scratch->str));
        view[i].shown = view[i].has_values || !(column->flags & COLUMN_HIDE_IF_EMPTY);
    }
    return view;
}
