/* What both kinds of page are made of. For this folder only. */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/page/page.h"

/*
 * What the chart draws for one file: a box of time and offsets for each access. Past a limit,
 * accesses that are close in both are merged, so that any number of them takes bounded room.
 */
enum mark_flag {
    MARK_LOADS = 1,
    MARK_ESTIMATED = 2,
    /* It holds more than the one that it names. */
    MARK_OTHER_OBJECTS = 4,
    MARK_OTHER_STRUCTURES = 8,
    MARK_OTHER_STACKS = 16,
    MARK_REQUESTS = 32,
};

struct mark {
    uint64_t start_ns, end_ns;
    uint64_t low, high;   /* the first byte, and just past the last */
    uint64_t count;       /* a read that spans several structures counts in its first mark */
    uint64_t bytes;       /* all of that read's, likewise */
    uint64_t duration_ns; /* likewise; 0 if it is not known */
    uint32_t phase, stack;
    uint32_t structure, object; /* names in the file's layout */
    uint32_t flags;
    uint32_t stored_in; /* its first event's, which settles ties in time */
};

struct marks {
    const struct layout *layout; /* or NULL */
    size_t limit;
    GArray *list;
    bool merging;
    unsigned time_shift, offset_shift; /* the size of the cells that marks are merged in */
    struct id_map cells;
    struct id_map_slot *recent; /* a few of those, close enough together to stay in the cache */
    uint32_t recent_mask;
    uint32_t stored_in; /* the last event's */
    bool out_of_order;  /* events did not come as they are stored */
};

/* Adds a sink for the marks of the report's busiest files, in one `share` of a page's room. */
struct charts *charts_start(struct scan *scan, const struct report *report, unsigned share);

/* After the scan, and before anything is asked of them. */
bool charts_finish(struct charts *charts, GError **error);
void charts_free(struct charts *charts);

/* By the file's place in the report; NULL past the last that has a chart. */
struct marks *charts_marks(struct charts *charts, unsigned index);

/* For charts.c. */
void marks_add(struct marks *marks, const struct trace_event *event);

/* One trace on a page. With `share` runs on that page, each gets that share of its room. */
struct page_run {
    const char *title; /* NULL on a page with one run */
    struct report *report;
    struct timeline *timeline;
    unsigned share;
    struct charts *charts;
};

/* The runs as the JSON that the script draws; a new string. Selections may gain warnings. */
char *page_data(const struct page_run *runs, unsigned count, GError **error);

/* The page's table of names, which its data refers to by number. Its size is bounded. */
struct page_names {
    struct names all;
    size_t written_bytes;
};

/* A new string, of bounded length, in which what would reorder the text is spelt out. */
char *page_name(const char *name);

/* `name` may be NULL. A very long one is shortened. */
uint32_t page_names_number(struct page_names *names, const char *name);

/* The members for what is drawn on the chart's clock: "phases", "tracks" and "counters". */
void track_data_write(const struct page_run *run, struct page_names *names,
                      struct json_writer *json);

/* Writes up to the document's first table, and the warnings. Returns that table's index. */
unsigned page_begin(FILE *out, const struct document *document, const GPtrArray *warnings);

/* Where the script puts the charts and the coverage strips. */
#define PAGE_CHARTS "<div id=\"charts\"><noscript>The charts need JavaScript.</noscript></div>\n"
#define PAGE_STRIPS "<div id=\"strips\"></div>\n"

void page_findings(FILE *out, const struct diagnosis *diagnosis);

/* A card with these parts of a document. `title` may be NULL. */
void page_card(FILE *out, const char *title, const struct document *document, unsigned first,
               unsigned end);

void page_end(FILE *out, const char *data);
