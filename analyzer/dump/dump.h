/* Writes a trace's events, in order of time, one to a line. */
#pragma once

#include "analyzer/trace/selection.h"

#include <stdio.h>

enum dump_format {
    DUMP_JSONL,
    DUMP_CSV,
};

/* `with_sites` adds each event's call site and HDF5 call, and may add warnings. */
bool dump_lines(struct trace_selection *selection, enum dump_format format, bool with_sites,
                FILE *out, GError **error);
