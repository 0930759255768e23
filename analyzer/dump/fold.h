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

struct line_sink {
    void *context;
    /* Returns false to stop. */
    bool (*emit)(void *context, const struct trace_event *event, struct line line);
    /* Whether loads with these two stacks may share a line; NULL if any may. */
    bool (*stacks_are_alike)(void *context, uint32_t first, uint32_t second);
};

void fold_events(struct event_reader *reader, struct line_sink sink);
