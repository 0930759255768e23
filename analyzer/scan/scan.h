/*
 * One pass over a trace's events, on all cores, for any number of sinks:
 *
 *     g_autoptr(Scan) scan = scan_new(trace);
 *     g_autoptr(Report) report = report_start(scan, &request);
 *     scan_add(scan, (struct sink){.selection = report->selection, .state = &mine, .add = add});
 *     return scan_run(scan, "Counting", error);
 */
#pragma once

#include "analyzer/trace/events.h"

typedef struct scan {
    const struct trace *trace;
    GArray *sinks, *sequels;
} Scan;

struct scan *scan_new(const struct trace *trace);
void scan_free(struct scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)

/* The sink's selection and state must last until the scan has run. */
void scan_add(struct scan *scan, struct sink sink);

/* For work that needs no events: it runs once every sink has finished. */
void scan_then(struct scan *scan, bool (*finish)(void *state, GError **error), void *state);

/*
 * Feeds the sinks, merges their parts, and finishes them in the order in which they were added, up
 * to the first that fails. `progress` is a label to show progress under, or NULL.
 */
bool scan_run(struct scan *scan, const char *progress, GError **error);

/* A whole scan, for a command with one sink. */
bool scan_for(struct sink sink, const char *progress, GError **error);

/* What bounds a scan's memory and time. The environment can change both. */

/* Bytes of sorted runs that a command may hold before it spills further ones to disk. */
uint64_t scan_memory_limit(void);

/*
 * A step is work that the size of the trace does not bound: a load of a run that has to be counted
 * alone, or a further block of a layout that one event crosses.
 */
uint64_t scan_step_limit(const struct trace *trace);

/* Sets the error and gives false. */
bool fail_step_limit(GError **error, const struct trace *trace, const char *cause);
