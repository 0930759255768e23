/* The sink behind a report. For this folder only. */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/coverage/coverage.h"
#include "analyzer/report/report.h"

#define KEY_SEPARATOR " / "

/*
 * Sorts accesses into bins by the report's keys, and turns bins into rows. Each core has bins of
 * its own, and a bin has a stack where a row has its name, so several bins may make one row.
 */

/* By key: an index into the trace; or for a layout's names, a number from row_names_of, or 0. */
struct key_values {
    uint32_t of[KEY_COUNT];
};

struct bin {
    struct key_values values; /* 0 for keys that are not asked for */
    uint32_t tag;             /* of its ranges; the next is for those that do not fill a buffer */
    struct report_counts counts;
};

/* Shared by the cores. */
struct rows {
    struct report *report;
    struct key_values mask;
    uint32_t *file_keys, *folder_keys; /* for each file. A fold's follows the files' indexes. */
    _Atomic uint32_t next_tag;
};

struct bins {
    struct rows *rows;
    struct id_map levels[KEY_COUNT]; /* the last numbers the bins */
    GArray *all;
    struct bin *last; /* at first, one that matches nothing */
};

void rows_init(struct rows *rows, struct report *report, const char *const *folds);
void rows_clear(struct rows *rows);

/* A new array with a number for each of the layout's names. */
uint32_t *row_names_of(struct rows *rows, const struct layout *layout);

void bins_init(struct bins *bins, struct rows *rows);
void bins_clear(struct bins *bins);
struct bin *bins_look_up(struct bins *bins, struct key_values values);

/* The bin may move at the next call. */
static inline struct bin *bins_find(struct bins *bins, const struct trace_event *event,
                                    uint32_t object, uint32_t structure)
{
    struct key_values values = {{[KEY_PHASE] = event->phase,
                                 [KEY_FILE] = bins->rows->file_keys[event->file],
                                 [KEY_PROCESS] = event->process,
                                 [KEY_OBJECT] = object,
                                 [KEY_STRUCTURE] = structure,
                                 [KEY_API] = event->stack,
                                 [KEY_SITE] = event->stack,
                                 [KEY_CALLER] = event->stack,
                                 [KEY_DIR] = bins->rows->folder_keys[event->file]}};
    uint32_t difference = 0;
#pragma GCC unroll 16
    for (unsigned key = 0; key < KEY_COUNT; key++) {
        values.of[key] &= bins->rows->mask.of[key];
        difference |= values.of[key] ^ bins->last->values.of[key];
    }
    return difference ? bins_look_up(bins, values) : bins->last;
}

/* Makes the report's rows of all cores' bins, and finishes the coverage for their unions. */
bool rows_finish(struct rows *rows, const GArray *bins, const struct report_request *request,
                 struct coverage *coverage, GError **error);

/* Sets the rows' `object_bytes`, or for `only_unused` replaces the rows. */
void report_size_objects(struct report *report);

/* Sorts rows and files, and keeps the `top` rows, or all for 0. */
void report_order(struct report *report, size_t top);

/* Counts how the chunks of one file's objects were touched. */
struct chunk_tally *chunk_tally_new(const struct layout *layout, const struct trace_file *file,
                                    struct coverage *coverage);
void chunk_tally_free(struct chunk_tally *tally);

/* Each core counts in this many sums of its own, from zero. Adding them up merges them. */
size_t chunk_tally_sum_count(const struct chunk_tally *tally);

/* The accesses are those of the event that lie within the piece's block. */
void chunk_tally_add(const struct chunk_tally *tally, uint64_t *sums, struct coverage_inlet *inlet,
                     const struct trace_event *event, const struct layout_piece *piece,
                     const struct accesses *accesses);

/* Scattered accesses miss the processor's cache in a large layout, unless it is told ahead. */
void chunk_tally_prefetch(const struct chunk_tally *tally, const uint64_t *sums,
                          const struct accesses *all, size_t count);

/* After the coverage: appends a struct chunk_use for each object with a touched chunk. */
void chunk_tally_finish(const struct chunk_tally *tally, const uint64_t *sums, uint32_t file,
                        GArray *uses);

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
