/*
 * Turns events into lines whose loads touch every byte of their range. A strided run needs a line
 * for each load, unless its neighbours fill its gaps, as those of an unrolled loop do.
 */
#pragma once

#include "analyzer/trace/events.h"

struct line {
    uint64_t offset, length;
    uint64_t count, bytes;
};

/* Returns false to stop. */
typedef bool line_function(void *context, const struct trace_event *event, struct line line);

/* With `keep_stacks_apart`, all the loads of a line have its event's stack. */
void fold_events(struct event_reader *reader, bool keep_stacks_apart, line_function *emit_line,
                 void *context);
