/* The part of a trace that a command was asked about, and how far it can be trusted. */
#pragma once

#include "analyzer/base/globs.h"
#include "analyzer/trace/trace.h"

/* From start_ns up to, and without, end_ns. */
struct trace_window {
    uint64_t start_ns, end_ns;
};

/* The index of the window that holds a time, among sorted, disjoint ones; or TRACE_NONE. */
uint32_t trace_find_window(const GArray *windows, uint64_t time_ns);

/* Zeroed, it takes every event but the runtime's. Lists end with NULL, or are NULL for all. */
struct trace_filter {
    struct path_filter paths;
    bool is_running;   /* that the run goes on does not make it incomplete */
    bool with_lookups; /* a file that was only looked up is a match, and gets a row */
    const char *const *phases;
    const char *const *pids; /* in decimal */
    GArray *windows; /* only events in these sorted, disjoint struct trace_window; or NULL */
};

typedef struct trace_selection {
    const struct trace *trace;
    uint8_t *files; /* an enum path_verdict for each */
    bool *phases;
    bool *processes;
    GArray *windows; /* or NULL */

    bool is_running;
    char *mismatch; /* says which filter names nothing in the trace; or NULL */
    bool complete;
    GPtrArray *warnings; /* each with its remedy; some leave the trace complete */
} TraceSelection;

/* `filter` may be NULL, and need not outlive the call. */
struct trace_selection *trace_select(const struct trace *trace, const struct trace_filter *filter);
void trace_selection_free(struct trace_selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceSelection, trace_selection_free)

#define trace_selection_warn(selection, incomplete, ...)                                           \
    (strings_add((selection)->warnings, __VA_ARGS__),                                              \
     (void)((selection)->complete &= !(incomplete)))

/*
 * The struct trace_stretch that time the chosen phases, by start. Processes that only wait, with no
 * marker and no data read, do not count unless all are such.
 */
GArray *trace_timed_stretches(const struct trace_selection *selection);

/* The time that they cover in each phase, in a new array; then one more for all together. */
uint64_t *trace_phase_times(const struct trace_selection *selection);
