/*
 * Columns and typed rows. Tables and columns have a key for JSON and CSV, and a title for text and
 * Markdown. Every string is copied.
 */
#pragma once

#include "analyzer/output/cell.h"

enum column_flag {
    COLUMN_HIDE_IF_EMPTY = 1, /* from people, when every cell is empty or zero */
    COLUMN_OPTIONAL = 2,      /* dropped, from the right, where a terminal is too narrow */
    COLUMN_SECONDARY = 4,     /* dropped likewise, once optional and empty columns are gone */
    COLUMN_KEEP_WHOLE = 8,    /* never shortened to fit */
    COLUMN_NOT_IN_CSV = 16,
};

struct column {
    const char *key;   /* NULL: for people only. "keys.file" nests in JSON, and is "file" in CSV */
    const char *title; /* NULL: for JSON and CSV only */
    unsigned flags;
};

/* Fills in one cell for each column. Their strings need last only until the next call. */
typedef void table_source(void *context, size_t row, struct cell *cells);

struct table {
    const char *key;       /* NULL: for people only */
    const char *title;     /* may be NULL */
    const char *total_key; /* the total row's JSON member, beside the table's; "total" at first */
    const char *legend;    /* a line under the table; may be NULL, and is not copied */
    bool hides_lone_total; /* from people, when it would only repeat the one row */
    bool data_only;        /* not for people */
    size_t human_limit;    /* people see this many rows, and how many more there are; 0 for all */
    size_t rows_left_out;  /* never added, and counted among those that people do not see */
    GArray *columns;       /* struct column */
    size_t row_count;
    GArray *cells;
    struct cell *total; /* or NULL */
    table_source *source;
    void *source_context;
    GStringChunk *strings;
};

/* document_add_table makes tables that the document frees. */
struct table *table_new(const char *key, const char *title);
void table_free(struct table *table);

/* Returns the column's index. Rows that were added before it hold no value there. */
unsigned table_add_column(struct table *table, const char *key, const char *title, unsigned flags);
void table_add_column_list(struct table *table, const struct column *columns, size_t count);
#define table_add_columns(to, ...) table_add_column_list(to, LIST_OF(struct column, __VA_ARGS__))

/* Cells past `count` hold no value. */
void table_add_cells(struct table *table, const struct cell *cells, size_t count);
void table_set_total_cells(struct table *table, const struct cell *cells, size_t count);

#define table_add_row(table, ...) table_add_cells(table, LIST_OF(struct cell, __VA_ARGS__))
#define table_set_total(table, ...) table_set_total_cells(table, LIST_OF(struct cell, __VA_ARGS__))

/* The row number that stands for the total in table_set and table_get_row. */
#define TABLE_TOTAL_ROW SIZE_MAX
void table_set(struct table *table, size_t row, unsigned column, struct cell cell);

/* For tables too large to hold: rows come from `source` as they are written, maybe twice. */
void table_set_source(struct table *table, size_t row_count, table_source *source, void *context);

static inline const struct column *table_column(const struct table *table, unsigned index)
{
    return &g_array_index(table->columns, struct column, index);
}

/* Copies a row into `cells`, which has room for one for each column. */
void table_get_row(const struct table *table, size_t row, struct cell *cells);
