/* Writes a trace's events for other tools. Each of these may add warnings to the selection. */
#pragma once

#include "analyzer/timeline/timeline.h"
#include "analyzer/trace/events.h"

/* In the order of the choices of --format, and of --weight. */
enum dump_format {
    DUMP_JSONL,
    DUMP_CSV,
    DUMP_PERFETTO,
    DUMP_FOLDED,
};
enum folded_weight {
    FOLDED_BYTES,
    FOLDED_COUNT,
    FOLDED_TIME,
};

/* JSON Lines or CSV, in order of time. `with_sites` adds each one's call site and library call. */
bool dump_lines(struct trace_selection *selection, unsigned kinds, enum dump_format format,
                bool with_sites, FILE *out, GError **error);

/* Chrome's trace JSON, which Perfetto opens, with the timeline's tracks and counters.
 * If it `merges`, events of a long trace that are too close to tell apart become one. */
bool dump_perfetto(const struct trace_selection *selection, unsigned kinds, bool merges,
                   const struct timeline *timeline, FILE *out, GError **error);

/* Stacks in the form that flame-graph tools read: "program;main;parse;read 4096". */
bool dump_folded(struct trace_selection *selection, unsigned kinds, enum folded_weight weight,
                 FILE *out, GError **error);
