#include "common/clock.h"

#include "arch/syscall.h"

static const int NS_PER_SECOND = 1000000000;

/* The kernel is asked directly: programs and sanitizers replace clock_gettime. */
static uint64_t read_clock(clockid_t which)
{
    struct timespec now = {0};
    raw_syscall(SYS_clock_gettime, which, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

uint64_t clock_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

struct trace_clock_anchor clock_anchor_now(void)
{
    return (struct trace_clock_anchor){.realtime_ns = read_clock(CLOCK_REALTIME),
                                       .monotonic_ns = read_clock(CLOCK_MONOTONIC),
                                       .boot_ns = read_clock(CLOCK_BOOTTIME)};
}

#if READSCOPE_CAN_RECORD
/* Short enough that clock slewing and a move to another core do no harm. */
enum {
    LONGEST_ESTIMATE_NS = 300000,
    LONGEST_CALIBRATION_NS = 1 << 30
};

uint64_t fast_clock_rebase(struct fast_clock *clock)
{
    clock->base_ns = clock_monotonic_ns();
    clock->base_ticks = cpu_ticks();
    uint64_t ns = clock->base_ns - clock->first_ns, ticks = clock->base_ticks - clock->first_ticks;
    if (!clock->first_ns || ns > LONGEST_CALIBRATION_NS || (int64_t)ticks <= 0) {
        clock->first_ns = clock->base_ns;
        clock->first_ticks = clock->base_ticks;
        clock->valid_ticks = 0;
    } else {
        /* Estimating less far ahead than was measured keeps the error below one reading's. */
        clock->ns_per_tick = (ns << 32) / ticks;
        clock->valid_ticks = MIN(ticks / 8, ticks * LONGEST_ESTIMATE_NS / (ns + 1));
    }
    return clock->base_ns;
}
#endif
