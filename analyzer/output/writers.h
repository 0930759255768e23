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

/* One for each column; free it with g_free. */
struct column_view *table_view(const struct table *table);

static inline const struct part *document_part(const struct document *document, unsigned index)
{
    return &g_array_index(document->parts, struct part, index);
}

bool part_is_for_people(const struct part *part);
