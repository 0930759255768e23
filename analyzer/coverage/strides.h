/* Unions of ranges that arrive in order, and the strided runs of loads that are still under way. */
#pragma once

#include "analyzer/base/base.h"

/* Starts zeroed, but for its parent. */
struct range_union {
    uint64_t bytes, ranges, distinct_reads;
    struct range_union *parent; /* gets all that this one gets; or NULL */

    uint64_t end; /* of the latest range; 0 before the first */
    uint64_t last_read_start;
    uint32_t last_read_length;
    uint32_t space; /* see coverage.c */
};

/* The range is not empty, and starts no earlier than any before it. */
static inline void union_add(struct range_union *covered, uint64_t start, uint64_t length)
{
    uint64_t end = MAX(start + length, covered->end);
    covered->ranges += (start > covered->end) | (covered->end == 0);
    covered->bytes += end - MAX(start, covered->end);
    covered->end = end;
}

struct strided_run {
    uint64_t start; /* of its next load */
    uint64_t length;
    uint32_t step, left;
    struct range_union *covered;
};

struct strides {
    GArray *heap; /* struct strided_run, least start first */
    GArray *marks;
    uint64_t steps_left; /* loads that may still be taken one by one */
    bool gave_up;
};

void strides_init(struct strides *strides, uint64_t steps);
void strides_clear(struct strides *strides);

/* All loads before its start have been taken. */
void strides_add(struct strides *strides, struct strided_run run);

/* UINT64_MAX if no run is under way. */
static inline uint64_t strides_next_start(const struct strides *strides)
{
    return strides->heap->len ? g_array_index(strides->heap, struct strided_run, 0).start
                              : UINT64_MAX;
}

/* Adds the loads that start before `limit` to their unions, unless it gives up. */
void strides_take_before(struct strides *strides, uint64_t limit);
