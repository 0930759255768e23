/* The writers behind document_write. */
#pragma once

#include "analyzer/output/document.h"

void write_text(const struct document *document, FILE *out);
void write_markdown(const struct document *document, FILE *out);
void write_json(const struct document *document, FILE *out);
void write_csv(const struct document *document, FILE *out);

/* How a column looks to people. */
struct column_view {
    bool shown;
    bool has_values;
    bool is_text; /* set to the left, and may be shortened */
    size_t width;
};

/* A table as people see it: the titles, the rows up to its human_limit, and the total. */
typedef struct table_view {
    const struct table *table;
    struct column_view *columns;
    struct cell *cells; /* of one row: the titles at first */
    size_t next_row;
    char *more; /* says how many rows are not shown; or NULL */
} TableView;

struct table_view table_view(const struct table *table);
void table_view_clear(struct table_view *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableView, table_view_clear)

/* Each puts a row in `cells`, or is false if there is none. */
bool table_view_next(struct table_view *view);
bool table_view_total(struct table_view *view, bool even_if_lone);

static inline const struct part *document_part(const struct document *document, unsigned index)
{
    return &g_array_index(document->parts, struct part, index);
}

bool part_is_for_people(const struct part *part);
