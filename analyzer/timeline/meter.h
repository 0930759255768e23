/* Counts what happened in any number of windows, which may overlap, in one pass. */
#pragma once

#include "analyzer/scan/scan.h"
#include "analyzer/timeline/timeline.h"

enum meter_figure {
    METER_READS,
    METER_READ_BYTES,
    METER_LOADS,
    METER_LOAD_BYTES,
    METER_READ_NS,
    METER_DISK_BYTES,
    METER_DISK_WAIT_NS, /* of the reads and faults that went to the disk */
    METER_LAUNCHES,
    METER_GPU_NS,
    METER_FIGURE_COUNT,
};

/* NaN is what the trace does not hold. */
struct meter_reading {
    double of[METER_FIGURE_COUNT];
};

struct meter *meter_new(const struct timeline *timeline);
void meter_free(struct meter *meter);

/* Name all windows, start, run the scan, add the kernels, and then read those windows. */
void meter_expect(struct meter *meter, const GArray *windows);
void meter_start(struct meter *meter, struct scan *scan, const struct trace_selection *selection);
void meter_add_kernel(struct meter *meter, uint64_t time_ns, const struct kernel_run *run);
struct meter_reading meter_read(struct meter *meter, const GArray *windows);

struct cell meter_cell(const struct meter_reading *reading, enum meter_figure figure);

/* The figure's name in JSON, and for people. */
extern const struct column meter_columns[METER_FIGURE_COUNT];
