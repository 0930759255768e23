/* The sink behind a report. For this folder only. */
#pragma once

#include "analyzer/report/chunks.h"
#include "analyzer/report/rows.h"

/* What is settled about a file before the scan. */
struct file_plan {
    struct track all;
    /* In a trace with buffers: without the reads that fill them, and then the loads alone. */
    struct track *covered, *loaded;
    const struct layout *layout; /* or NULL */
    const char *layout_fault;
    uint32_t *names;              /* from row_names_of, if the rows need them */
    struct chunk_tally *chunks;   /* or NULL */
    struct coverage_strip *strip; /* or NULL */
    uint64_t cells_per_byte;      /* of the strip, in units of 2^-64, rounded down */
};

struct file_sums {
    struct report_counts counts;
    uint64_t *more; /* NULL until needed: its chunk tally's, then its strip's touched bytes */
};

/* What one core has counted. */
struct tally_part {
    struct tally *tally;
    struct bins bins;
    struct file_sums *files;
    struct size_bucket sizes[SIZE_BUCKETS];
    struct coverage_inlet inlet;
    uint64_t steps;
};

struct tally {
    struct report *report;
    struct report_request request;
    struct file_plan *files; /* one for each of the trace's */
    struct rows rows;
    struct coverage *coverage;
    struct tally_part *sum; /* the part that the others are merged into */
    uint64_t step_limit;
    _Atomic uint64_t steps;
};

/* `files` holds their indexes, busiest first. */
void tally_find_layouts(struct tally *tally, const GArray *files);

struct tally_part *tally_part_new(struct tally *tally);
void tally_part_free(struct tally_part *part);

/* The calls of a sink, whose states are parts. */
bool tally_add(void *state, const struct trace_event *events, size_t count);
void *tally_split(void *state);
void tally_merge(void *state, void *other);

static inline size_t first_strip_sum(const struct file_plan *plan)
{
    return plan->chunks ? chunk_tally_sum_count(plan->chunks) : 0;
}
