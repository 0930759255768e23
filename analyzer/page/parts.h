/* What both kinds of page are made of. For this folder only. */
#pragma once

#include "analyzer/output/json_writer.h"
#include "analyzer/page/marks.h"
#include "analyzer/page/page.h"

/* One trace on a page. With `share` runs on that page, each gets that share of its room. */
struct page_run {
    const char *title; /* NULL on a page with one run */
    struct report *report;
    struct timeline *timeline;
    unsigned share;
    struct charts *charts;
};

/* The runs as the JSON that the script draws, in a new string. Their selections may gain warnings.
 */
char *page_data(const struct page_run *runs, unsigned count, GError **error);

/* The page's table of names, which its data refers to by number. Its size is bounded. */
struct page_names {
    struct names all;
    size_t written_bytes;
};

/* `name` may be NULL. A very long one is shortened. */
uint32_t page_names_number(struct page_names *names, const char *name);

/* The members for what is drawn on the chart's clock: "phases", "tracks" and "counters". */
void track_data_write(const struct page_run *run, struct page_names *names,
                      struct json_writer *json);

/* Writes up to the document's first table, the warnings, and the place of the charts. Returns that
 * table's index. */
unsigned page_begin(FILE *out, const struct document *document, const GPtrArray *warnings);

/* Where the script puts the coverage strips. */
#define PAGE_STRIPS "<div id=\"strips\"></div>\n"

/* A card with these parts of a document. `title` may be NULL. */
void page_card(FILE *out, const char *title, const struct document *document, unsigned first,
               unsigned end);

void page_end(FILE *out, const char *data);
