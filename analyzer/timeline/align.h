/* Puts another tool's times on the trace's clock, by what the host's clocks read at its start. */
#pragma once

#include "analyzer/timeline/timeline.h"

enum input_clock {
    CLOCK_OF_UNIX,
    CLOCK_OF_BOOT,
};

struct input_times {
    const char *name;
    enum input_clock clock;
    uint32_t host;
    int64_t first_ns, last_ns;
    int64_t offset_ns;
};

/* Gives what to add to the input's times, or fails with both ranges if they miss the run. */
bool timeline_align(const struct timeline *timeline, const struct input_times *input,
                    int64_t *shift_ns, GError **error);
