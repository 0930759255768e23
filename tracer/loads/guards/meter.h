/* Estimates the time that tracing adds to a thread, for `overhead_ns` and `--loads auto`. */
#pragma once

#include "arch/libc.h"

/* A thread's. Starts zeroed. */
struct meter {
    uint64_t spent_ns, since_ns; /* not yet in the trace */
    uint64_t entered_ns, left_ns;
    uint64_t least_gap_ns;
    uint64_t delivery_ns; /* the mean of a stop, there and back, where the host could time it */
    uint32_t file;        /* of the latest exact load since then, or 0 */
    uint32_t skipped;
};

/*
 * Around the handling of a signal or a stop. `is_mid_step` says that the program has run nothing
 * of its own since the last one.
 */
void meter_enter(bool is_mid_step);
void meter_leave(void);

/* Around work that is too frequent to be timed every time. The first's result goes to the second.
 */
uint64_t meter_begin_sample(void);
void meter_end_sample(uint64_t began_ns);

/* Any other cost. This reads the clock. */
void meter_spend(uint64_t cost_ns);

/* The thread has made exact loads from `file`, at this cost besides what was timed. */
void meter_loaded(uint32_t file, uint64_t cost_ns);
