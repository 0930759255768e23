#include "analyzer/output/writers.h"

bool table_view_next(struct table_view *view)
{
    const struct table *table = view->table;
    if (view->next_row == table->row_count ||
        (table->human_limit && view->next_row == table->human_limit))
        return false;
    table_get_row(table, view->next_row++, view->cells);
    return true;
}

bool table_view_total(struct table_view *view, bool even_if_lone)
{
    const struct table *table = view->table;
    if (!table->total || (table->hides_lone_total && table->row_count == 1 && !even_if_lone))
        return false;
    table_get_row(table, TABLE_TOTAL_ROW, view->cells);
    /* Its name may be in a column for data alone. */
    unsigned first = 0;
    while (first + 1 < table->columns->len && !table_column(table, first)->title)
        first++;
    if (view->cells[first].type == CELL_NONE)
        view->cells[first] = view->cells[0];
    return true;
}

static void measure_row(const struct table_view *view, bool holds_values)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < view->table->columns->len; i++) {
        struct column_view *column = &view->columns[i];
        struct cell cell = view->cells[i];
        if (!table_column(view->table, i)->title)
            continue;
        cell_append_human(g_string_truncate(text, 0), cell, escape_terminal);
        column->width = MAX(column->width, terminal_text_width(text->str));
        column->has_values |= holds_values && !cell_is_empty(cell);
        column->is_text |= holds_values && (cell_holds_text(cell) || cell.type == CELL_BAR);
        column->shown =
            column->has_values || !(table_column(view->table, i)->flags & COLUMN_HIDE_IF_EMPTY);
    }
}

struct table_view table_view(const struct table *table)
{
    struct table_view view = {table, g_new0(struct column_view, table->columns->len),
                              .cells = g_new(struct cell, table->columns->len)};
    while (table_view_next(&view))
        measure_row(&view, true);
    if (table_view_total(&view, false))
        measure_row(&view, true);
    size_t hidden = table->row_count - view.next_row + table->rows_left_out;
    view.more = hidden ? g_strdup_printf("… and %s more", human_count(hidden).text) : NULL;
    view.next_row = 0;
    for (unsigned i = 0; i < table->columns->len; i++)
        view.cells[i] = cell_text(table_column(table, i)->title);
    measure_row(&view, false);
    return view;
}

void table_view_clear(struct table_view *view)
{
    free_all(view->columns, view->cells, view->more);
}
