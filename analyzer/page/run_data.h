/* One trace as the JSON that the page's script draws. */
#pragma once

#include "analyzer/page/names.h"
#include "analyzer/report/report.h"
#include "analyzer/timeline/timeline.h"

/* The report that a page needs has strips of this many cells. */
enum {
    PAGE_STRIP_CELLS = 400
};

struct page_run {
    const char *title; /* NULL on a page with one run */
    const struct report *report;
    const struct timeline *timeline;
};

/* Writes one object. With `share` runs on the page, each gets that share of its room. */
bool run_data_write(const struct page_run *run, unsigned share, struct page_names *names,
                    struct json_writer *json, GError **error);
