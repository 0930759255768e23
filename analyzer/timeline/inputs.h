/* Private to this folder: what putting stages and kernels on the trace's clock has in common. */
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

/* What to add to the input's times, by one host's clocks. */
int64_t input_shift_ns(const struct timeline *timeline, const struct input_times *input,
                       uint32_t host);

/* Fails with both ranges if the input misses the run. */
bool check_overlap(const struct timeline *timeline, const struct input_times *input,
                   GError **error);

/* TRACE_NONE if the trace has no such host. */
uint32_t find_host_named(const struct trace *trace, const char *name);

/* Takes over the spans. */
void add_track(struct timeline *timeline, const char *group, const char *name, GArray *spans);
void sort_tracks(struct timeline *timeline);
