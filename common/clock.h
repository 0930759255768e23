/* The monotonic clock, read through the processor's counter between calls to the real one. */
#pragma once

#include "common/trace/format.h"

/* One per thread; starts zeroed. */
struct fast_clock {
    uint64_t base_ticks;
    uint64_t base_ns;
    uint64_t ns_per_tick; /* times 2^32 */
    uint64_t valid_ticks; /* how far from the base the estimate holds */
    uint64_t first_ticks;
    uint64_t first_ns;
};

uint64_t clock_monotonic_ns(void);
struct trace_clock_anchor clock_anchor_now(void);

#if READSCOPE_CAN_RECORD
#include "arch/cpu.h"

uint64_t fast_clock_rebase(struct fast_clock *clock);

static inline uint64_t fast_clock_ns(struct fast_clock *clock)
{
    uint64_t ticks = cpu_ticks() - clock->base_ticks;
    if (__builtin_expect(ticks >= clock->valid_ticks, 0))
        return fast_clock_rebase(clock);
    return clock->base_ns + (ticks * clock->ns_per_tick >> 32);
}
#endif
