/*
 * Everything beside reads that happened during a run, as spans and counters on the trace's clock:
 * nanoseconds from its start. Whatever draws a run needs only `tracks` and `devices`.
 */
#pragma once

#include "analyzer/formats/format.h"
#include "analyzer/streams/ib_trace/log.h"
#include "analyzer/streams/kernels/kernel_trace.h"
#include "analyzer/trace/selection.h"

/* It overlaps the run, but may stick out at either end. */
struct timeline_span {
    int64_t start_ns, end_ns;
    const char *name;   /* a stage, or a kernel */
    const char *detail; /* a stage's request; or NULL */
    double ms;          /* a stage's length, as its log gives it */
};

struct timeline_track {
    const char *group; /* "Inference stages", "Kernels" */
    char *name;
    GArray *spans; /* by start; they may overlap */
};

enum stage_kind {
    STAGE_BUILT_IN,
    STAGE_CUSTOM,
    STAGE_RANGE, /* annotated for PyTorch's profiler */
};

/* What --phase can name, besides a phase. It may have no time in the run. */
struct timeline_stage {
    enum stage_kind kind;
    char *name;
    const char *label;
    GArray *spans; /* by start */
};

/* Where an input's times fall. Adding the shift to them gives the trace's. */
struct timeline_clock {
    int64_t shift_ns;
    uint32_t host;   /* for kernels */
    bool is_foreign; /* of a machine that was not traced, so its times have no place */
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
    GArray *readings; /* struct power_reading */
};

typedef struct timeline {
    const struct trace *trace;
    GPtrArray *tracks;  /* struct timeline_track, with each group's together */
    GPtrArray *devices; /* struct timeline_device */
    GPtrArray *warnings;

    struct ib_log *log;           /* with only what happened during the run; or NULL */
    struct kernel_trace *kernels; /* or NULL */
    GArray *stage_clocks,
        *kernel_clocks; /* for each of the log's machines, and of the kernels' sources */
    GArray *stages; /* struct timeline_stage: the log's, under its numbers, and then the ranges */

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

/* False if it is not during the run, or is on a machine that was not traced. */
bool timeline_place_passage(const struct timeline *timeline, const struct ib_passage *passage,
                            struct timeline_span *span);

#define timeline_stage(timeline, i) (&g_array_index((timeline)->stages, struct timeline_stage, i))
#define timeline_clock_of_run(timeline, run)                                                       \
    (&g_array_index((timeline)->kernel_clocks, struct timeline_clock, (run)->source))

/* The part of a span that lies in the run. */
static inline struct trace_window timeline_window_of(const struct timeline *timeline,
                                                     struct timeline_span span)
{
    return (struct trace_window){MAX(span.start_ns, 0),
                                 MIN((uint64_t)span.end_ns, timeline->trace->duration_ns + 1)};
}

/* When each phase was under way. Windows are arrays of sorted, disjoint struct trace_window. */
typedef struct phase_windows {
    GPtrArray *of_phase;
    GArray *total;  /* cut where phases meet, so that their energies add up to its */
    GArray *owners; /* for each of those, the phase that began first */
} PhaseWindows;

struct phase_windows *phase_windows_new(const struct trace_selection *selection);
void phase_windows_free(struct phase_windows *windows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PhaseWindows, phase_windows_free)

/* Appends the spans' windows, in any order. windows_merge then makes them sorted and disjoint. */
void windows_add_spans(GArray *windows, const struct timeline *timeline, const GArray *spans);
GArray *windows_merge(GArray *windows);

/* What both have in common; `limits` may be NULL for all time. */
GArray *windows_within(const GArray *windows, const GArray *limits);

/* A device at one moment. NaN is what it does not report. */
struct power_reading {
    int64_t time_ns;
    double watts, celsius, peak_memory, average_memory;
    bool is_gap; /* from here on, the file could not be read */
};

void power_add_sample(GArray *readings, const struct trace_sample *sample);

/* NaN is what no reading tells. */
struct power_use {
    uint64_t samples;
    int64_t measured_ns; /* the time that the energy is for */
    double joules, mean_watts, peak_watts, peak_celsius, peak_memory_bytes;
};

struct power_use power_use_over(const struct timeline_device *device, const GArray *windows);

/* Summed over the devices, and rounded. */
double timeline_joules(const struct timeline *timeline, const GArray *windows);

/* To six places, which is below any meter's precision. */
#define power_rounded(value) (round((value)*1e6) / 1e6)
