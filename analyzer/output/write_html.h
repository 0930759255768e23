/* A document's parts as pieces of an HTML page; analyzer/page has the page around them. */
#pragma once

#include "analyzer/output/document.h"

/* Writes `text` escaped, between two pieces of markup. */
void html_write_text(FILE *out, const char *before, const char *text, const char *after);

/* Parts from `first` up to, and without, `end`. Headings get this level. */
void html_write_parts(FILE *out, const struct document *document, unsigned first, unsigned end,
                      unsigned heading_level);
