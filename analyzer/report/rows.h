/*
 * Sorts accesses into bins by the report's keys, and turns bins into rows. Each core has bins of
 * its own, and a bin has a stack where a row has its name, so several bins may make one row.
 */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/coverage/coverage.h"
#include "analyzer/report/report.h"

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
    _Atomic uint32_t next_tag;
};

struct bins {
    struct rows *rows;
    struct id_map levels[KEY_COUNT]; /* the last numbers the bins */
    GArray *all;
    struct bin *last; /* at first, one that matches nothing */
};

void rows_init(struct rows *rows, struct report *report);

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
                                 [KEY_FILE] = event->file,
                                 [KEY_PROCESS] = event->process,
                                 [KEY_OBJECT] = object,
                                 [KEY_STRUCTURE] = structure,
                                 [KEY_API] = event->stack,
                                 [KEY_SITE] = event->stack}};
    uint32_t difference = 0;
#pragma GCC unroll 8
    for (unsigned key = 0; key < KEY_COUNT; key++) {
        values.of[key] &= bins->rows->mask.of[key];
        difference |= values.of[key] ^ bins->last->values.of[key];
    }
    return difference ? bins_look_up(bins, values) : bins->last;
}

/* Makes the report's rows of all cores' bins, and finishes the coverage for their unions. */
bool rows_finish(struct rows *rows, const GArray *bins, const struct report_request *request,
                 struct coverage *coverage, GError **error);

/* Sorts rows and files, and keeps the `top` rows, or all for 0. */
void report_order(struct report *report, size_t top);
