/* Adds events to a report's rows and files. For this folder only. */
#pragma once

#include "analyzer/coverage/accesses.h"
#include "analyzer/report/rows.h"

/* Small, since a trace with many files visits these at random. */
struct plain_counts {
    uint64_t count[2], bytes[2]; /* by enum event_kind */
};

struct file_tally {
    struct accesses accesses;
    struct plain_counts counts;
    uint32_t last_phase, last_row; /* the row is plus 1; see `rows_follow_phase` */
    struct named_layout layout;
    struct chunk_tally *chunks; /* for a file with a layout of its own; or NULL */
    struct coverage_strip *strip;
    uint64_t kind_bytes[LAYOUT_KIND_COUNT];
};

struct tally {
    struct report *report;
    size_t top;
    struct row_finder finder;
    struct file_tally *files; /* one for each of the trace's */
    bool rows_follow_phase;   /* within one file, so that each file can remember its row */
};

static inline bool report_needs_layouts(const struct report *report)
{
    return report_has_key(report, KEY_OBJECT) || report_has_key(report, KEY_STRUCTURE);
}

/* `files` holds their indexes, busiest first. */
void tally_find_layouts(struct tally *tally, const GArray *files);

/*
 * Where no row depends on the layout, a file's reads can be attributed once they are sorted, which
 * is several times quicker than a search for each. The second call does that, after the sweep.
 */
void tally_put_off_attribution(struct tally *tally, struct file_tally *file);
void tally_catch_up(struct file_tally *file);

void tally_events(struct tally *tally, const struct trace_event *events, size_t count);

static inline void counts_add(struct report_counts *counts, enum event_kind kind, uint64_t count,
                              uint64_t bytes)
{
    *(kind == EVENT_READ ? &counts->reads : &counts->loads) += count;
    *(kind == EVENT_READ ? &counts->read_bytes : &counts->load_bytes) += bytes;
}
