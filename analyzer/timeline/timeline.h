/*
 * Everything beside reads that happened during a run, as spans and counters on the trace's clock:
 * nanoseconds from its start. Whatever draws a run needs only `tracks` and `devices`.
 */
#pragma once

#include "analyzer/streams/ib_trace/log.h"
#include "analyzer/streams/kernels/kernel_trace.h"
#include "analyzer/trace/selection.h"

/* It overlaps the run, but may stick out at either end. */
struct timeline_span {
    int64_t start_ns, end_ns;
    const char *name;   /* a stage, or a kernel */
    const char *detail; /* a stage's request; or NULL */
};

struct timeline_track {
    const char *group; /* "Inference stages", "Kernels" */
    char *name;
    GArray *spans; /* by start; they may overlap */
};

/* A value holds until the next. NaN starts a time without readings. */
struct timeline_point {
    int64_t time_ns;
    double value;
};

struct timeline_counter {
    const char *metric;
    const char *unit;
    GArray *points;
};

struct timeline_device {
    char *name; /* with its host, where the trace has several */
    GPtrArray *counters;
    GArray *readings; /* see power.h */
};

typedef struct timeline {
    const struct trace *trace;
    GPtrArray *tracks;  /* struct timeline_track, with each group's together */
    GPtrArray *devices; /* struct timeline_device */
    GPtrArray *warnings;

    /* Each may be NULL. A shift, added to the input's times, gives the trace's. */
    struct ib_log *stages;
    struct kernel_trace *kernels;
    int64_t stage_shift_ns, kernel_shift_ns;
    uint32_t kernel_host;

    /* What timeline_filter_stages lends to a filter. */
    const char **chosen_phases;
    GArray *chosen_windows;
} Timeline;

/* With the devices that were sampled into the trace, which must outlive it. */
struct timeline *timeline_new(const struct trace *trace);
void timeline_free(struct timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* `offset_ns` is added to the input's times. Each fails if those then miss the run. */
bool timeline_add_stages(struct timeline *timeline, const char *const *paths, int64_t offset_ns,
                         GError **error);
bool timeline_add_kernels(struct timeline *timeline, const char *path, int64_t offset_ns,
                          GError **error);

/* Turns those of the filter's phases that are stages into windows, which the timeline keeps. */
void timeline_filter_stages(struct timeline *timeline, struct trace_filter *filter);

/* Call it before report_describe, which lists the selection's warnings. */
void timeline_add_warnings(const struct timeline *timeline, struct trace_selection *selection);

static inline bool timeline_overlaps_run(const struct timeline *timeline, int64_t start_ns,
                                         int64_t end_ns)
{
    return end_ns >= 0 && start_ns <= (int64_t)timeline->trace->duration_ns;
}

/* The stage's time in a request, on the trace's clock. False if it has none during the run. */
bool timeline_stage_time(const struct timeline *timeline, const struct ib_request *request,
                         const struct ib_stage *stage, struct ib_stage_time *time);
