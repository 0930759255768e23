/*
 * What the chart draws for one file: a box of time and offsets for each access. Past a limit,
 * accesses that are close in both are merged, so that any number of them takes bounded room.
 */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/layout/layout.h"
#include "analyzer/trace/events.h"

enum mark_flag {
    MARK_LOADS = 1,
    MARK_ESTIMATED = 2,
    /* It holds more than the one that it names. */
    MARK_OTHER_OBJECTS = 4,
    MARK_OTHER_STRUCTURES = 8,
    MARK_OTHER_STACKS = 16,
};

struct mark {
    uint64_t start_ns, end_ns;
    uint64_t low, high; /* the first byte, and just past the last */
    uint64_t count;     /* a read that spans several structures counts in its first mark */
    uint64_t bytes;     /* all of that read's, likewise */
    uint32_t phase, stack;
    uint32_t structure, object; /* names in the file's layout */
    uint32_t flags;
};

struct marks {
    const struct layout *layout; /* or NULL */
    size_t limit;
    GArray *list;
    bool merging;
    unsigned time_shift, offset_shift; /* the size of the cells that marks are merged in */
    struct id_map cells;
};

void marks_init(struct marks *marks, const struct layout *layout, size_t limit);
void marks_clear(struct marks *marks);
void marks_add(struct marks *marks, const struct trace_event *event);
