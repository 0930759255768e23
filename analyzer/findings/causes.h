/* The sink behind a diagnosis: what each place in the code did to each file. For this folder. */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/report/report.h"

enum {
    TINY_READ_LIMIT = 4096, /* stdio's buffer is not tiny */
    SLOWEST_KEPT = 5,
    STEPS_IN_OCTAVE = 64,
    DURATION_BUCKETS = 59 * STEPS_IN_OCTAVE,
};

// clang-format off
#define CAUSE_SUMS(SUM) \
    SUM(reads) SUM(read_bytes) SUM(loads) SUM(load_bytes) SUM(wait_ns) \
    SUM(tiny_reads) SUM(tiny_bytes) SUM(tiny_ns) \
    SUM(opens) SUM(open_ns) SUM(failures) SUM(failure_ns) \
    SUM(faulted_bytes) SUM(fault_ns) SUM(prefetched_bytes) SUM(prefetch_ns)
#define CAUSE_FIELD(name) uint64_t name;
// clang-format on

struct cause {
    uint32_t file, stack, phase;
    uint32_t object; /* a name of the file's layout. In a long trace, only a sample have one. */
    CAUSE_SUMS(CAUSE_FIELD)
};

void cause_add(struct cause *sum, const struct cause *more);

/* One process's reads of one file in one phase. */
struct visit {
    uint32_t file, process, phase;
    uint64_t bytes;
};

struct causes {
    const struct report *report;
    GArray *causes, *visits; /* once the scan has run, by file, each key once */
    uint64_t timed_reads, durations[DURATION_BUCKETS];
    struct trace_event slowest[SLOWEST_KEPT]; /* the unused have no duration */

    struct id_map places, contexts, cause_numbers, visitors, visit_numbers;
};

/* Adds its sink. The report must have been started. */
struct causes *causes_start(struct scan *scan, const struct report *report);
void causes_free(struct causes *causes);

/* The duration that this share of the reads did not exceed, to within 2%. */
uint64_t causes_percentile(const struct causes *causes, double share);
