/* One self-contained HTML page: what every kind of page has. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/page/run_data.h"

/* The runs as JSON for page_end, in a new string. Their selections may gain warnings. */
char *page_data(const struct page_run *runs, unsigned count, GError **error);

/* Writes up to the document's first table, as the page's header. Returns that table's place. */
unsigned page_begin(FILE *out, const struct document *document);
void page_warnings(FILE *out, const GPtrArray *warnings);

/* Where the script puts the charts, and the coverage strips. */
void page_charts(FILE *out);
void page_strips(FILE *out);

/* A card with these parts of a document. `title` may be NULL. */
void page_card(FILE *out, const char *title, const struct document *document, unsigned first,
               unsigned end);

void page_end(FILE *out, const char *data);
