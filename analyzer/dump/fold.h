/*
 * Turns events into lines whose loads touch every byte of their range. A strided run needs a line
 * for each load, unless its neighbours fill its gaps, as those of an unrolled loop do.
 */
#pragma once

#include "analyzer/scan/scan.h"

struct line {
    uint64_t offset, length;
    uint64_t count, bytes;
};

struct line_taker {
    void *context;
    /* Returns false to stop. */
    bool (*emit)(void *context, const struct trace_event *event, struct line line);
    /* Whether loads with these two stacks may share a line; NULL if any may. */
    bool (*stacks_are_alike)(void *context, uint32_t first, uint32_t second);
};

/* Scans the selection in order of time. */
bool fold_events(const struct trace_selection *selection, struct line_taker taker, GError **error);
