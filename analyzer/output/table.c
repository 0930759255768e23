#include "analyzer/output/table.h"

static const char *keep(struct table *table, const char *text)
{
    return text ? g_string_chunk_insert(table->strings, text) : NULL;
}

struct table *table_new(const char *key, const char *title)
{
    struct table *table = on_heap((struct table){.strings = g_string_chunk_new(4096)});
    table->key = keep(table, key);
    table->title = keep(table, title);
    table->total_key = "total";
    table->columns = array_of(struct column);
    table->cells = g_array_new(FALSE, TRUE, sizeof(struct cell));
    return table;
}

void table_free(struct table *table)
{
    free_all(table->strings, table->columns, table->cells, table->total, table);
}

static struct cell *stored_row(const struct table *table, size_t row)
{
    return row == TABLE_TOTAL_ROW
               ? table->total
               : &g_array_index(table->cells, struct cell, row * table->columns->len);
}

unsigned table_add_column(struct table *table, const char *key, const char *title, unsigned flags)
{
    unsigned index = table->columns->len;
    array_add(table->columns, (struct column){keep(table, key), keep(table, title), flags});

    size_t stored = table->source ? 0 : table->row_count;
    g_array_set_size(table->cells, stored * table->columns->len);
    for (size_t row = stored; row-- > 0;) {
        memmove(stored_row(table, row), &g_array_index(table->cells, struct cell, row * index),
                index * sizeof(struct cell));
        stored_row(table, row)[index] = cell_none();
    }
    if (table->total) {
        table->total = g_renew(struct cell, table->total, table->columns->len);
        table->total[index] = cell_none();
    }
    return index;
}

void table_set(struct table *table, size_t row, unsigned column, struct cell cell)
{
    g_assert(column < table->columns->len);
    if (row == TABLE_TOTAL_ROW && !table->total)
        table->total = g_new0(struct cell, table->columns->len);
    if (cell_holds_text(cell))
        cell.text = keep(table, cell.text);
    stored_row(table, row)[column] = cell;
}

void table_add_cells(struct table *table, const struct cell *cells, size_t count)
{
    g_array_set_size(table->cells, ++table->row_count * table->columns->len);
    for (size_t i = 0; i < count; i++)
        table_set(table, table->row_count - 1, i, cells[i]);
}

void table_set_total_cells(struct table *table, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_set(table, TABLE_TOTAL_ROW, i, cells[i]);
}

void table_add_column_list(struct table *table, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i].key, columns[i].title, columns[i].flags);
}

void table_set_source(struct table *table, size_t row_count, table_source *source, void *context)
{
    table->row_count = row_count;
    table->source = source;
    table->source_context = context;
}

void table_get_row(const struct table *table, size_t row, struct cell *cells)
{
    size_t size = table->columns->len * sizeof *cells;
    if (table->source && row != TABLE_TOTAL_ROW)
        table->source(table->source_context, row, memset(cells, 0, size));
    else
        memcpy(cells, stored_row(table, row), size);
}
