/* The HTML pages. Each joins its command's scan of a trace, and is written after that. */
#pragma once

#include "analyzer/findings/diagnosis.h"
#include "analyzer/gate/diff.h"
#include "analyzer/timeline/timeline.h"

/* The report that a page needs has strips of this many cells. */
enum {
    PAGE_STRIP_CELLS = 400
};

typedef struct report_page ReportPage;

/* The report has been started in the same scan. It and the timeline must outlast the page. */
struct report_page *report_page_start(struct scan *scan, struct report *report,
                                      struct timeline *timeline);
void report_page_free(struct report_page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportPage, report_page_free)

/* `document` is the report as text has it; the page adds pictures, findings and the sweep. */
bool report_page_write(struct report_page *page, const struct diagnosis *diagnosis,
                       struct document *document, FILE *out, GError **error);

typedef struct diff_page DiffPage;

/* Those of the two sources that are traces get a chart, if they are then measured with `how`. */
struct measuring;
struct diff_page *diff_page_start(char *const *sources, struct measuring *how);
void diff_page_free(struct diff_page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiffPage, diff_page_free)

/* `document` is the diff as text would have it. */
bool diff_page_write(struct diff_page *page, const struct diff *diff, struct document *document,
                     FILE *out, GError **error);
