/*
 * Distinct reads and unions of bytes, exactly and in bounded memory. Ranges are added in any order
 * and on any core. Each lies on a track, such as a file, and has a tag, such as a report's row.
 */
#pragma once

#include "analyzer/scan/sorter.h"
#include "analyzer/trace/trace.h"

/* Unions of ranges that arrive in order, and the strided runs of loads that are still under way. */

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

struct track {
    uint64_t base; /* with `space`, where it lies among the others */
    uint32_t space;
    const struct trace_file *file; /* bounds its ranges */
    /* Optional. Each cell holds where it ends, at first; and its unique bytes, once finished. */
    uint64_t *cells;
    size_t cell_count;
    uint64_t *cells_again; /* optional: those of each cell's bytes that several reads had */

    uint64_t unique_bytes, ranges, distinct_reads;
};

enum range_role {
    RANGE_COVERS = 1,
    RANGE_IS_READ = 2, /* counts among the distinct reads */
};
enum {
    NO_TAG = 0, /* counts for its track alone */
    TAG_LIMIT = 1 << 29,
};

/* `count` accesses of `length` bytes, rising from `offset` by `step`. */
struct accesses {
    uint64_t offset, length;
    uint32_t step, count;
};

struct coverage *coverage_new(const struct trace *trace);
void coverage_free(struct coverage *coverage);

/* The track must stay where it is. All tracks come before the first inlet. */
void coverage_add_track(struct coverage *coverage, struct track *track);

/* One thread's way in. */
struct coverage_inlet {
    struct coverage *coverage;
    struct sorter_inlet *spaces;
    const struct run_shape *last_shape;
};

struct coverage_inlet coverage_inlet_open(struct coverage *coverage);
void coverage_inlet_close(struct coverage_inlet *inlet);

void coverage_add(struct coverage_inlet *inlet, const struct track *track,
                  const struct accesses *all, size_t count, uint32_t tag, unsigned roles);

/*
 * Once all inlets are closed, fills in the tracks, and adds each range to the union that its tag
 * indexes and to that one's ancestors. Tags may share a union. It fails at the scan's limits.
 */
bool coverage_finish(struct coverage *coverage, struct range_union **unions, GError **error);
