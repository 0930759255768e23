/* A report as a document. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/report/report.h"

enum {
    REPORT_STRIP_CELLS = 24 /* what the text report has room for */
};

/*
 * Adds the heading, the rows, the files, the histogram and the JSON members. Returns the table of
 * rows, which are in the report's order, for columns of one's own; further sections go after.
 */
struct table *report_describe(const struct report *report, struct document *document);

/* Adds only the JSON members, the rows and the chunks, to go under a heading of one's own. */
void report_describe_counts(const struct report *report, struct document *document);

/* The parts of a report's document that follow its rows. */
void describe_files(const struct report *report, struct document *document);
void describe_chunks(const struct report *report, struct document *document);
void describe_buffers(const struct report *report, struct document *document);
void describe_read_sizes(const struct report *report, struct document *document);
