/*
 * How long a thread's calls took, and what they brought from storage. The kernel counts that for
 * the whole thread, so it is asked after a slow call, and before one that follows a long pause,
 * in which anything may have gone to the disk. A loop of cached reads asks nothing.
 */
#pragma once

#include "common/trace/format.h"
#include "preload/thread.h"

enum {
    SLOW_CALL_NS = 10 * 1000,
    LONG_PAUSE_NS = 50 * 1000,
};

/* The bytes that came from storage since the last time. */
uint64_t waits_ask(struct thread *thread);

/* Returns the time at which the call starts. */
static inline uint64_t waits_begin(struct thread *thread)
{
    uint64_t now_ns = thread_time_ns(thread);
    if (__builtin_expect(now_ns - thread->disk.called_ns < LONG_PAUSE_NS, 1))
        return now_ns;
    waits_ask(thread);
    return thread_time_ns(thread);
}

/* Adds the call to `timing`, and returns the time at which it ended. */
static inline uint64_t waits_end(struct thread *thread, uint64_t start_ns,
                                 struct trace_timing *timing)
{
    uint64_t now_ns = thread->disk.called_ns = thread_time_ns(thread);
    uint64_t duration_ns = now_ns > start_ns ? now_ns - start_ns : 1;
    timing->duration_ns += duration_ns;
    if (__builtin_expect(duration_ns > SLOW_CALL_NS, 0))
        timing->disk_bytes += waits_ask(thread);
    return now_ns;
}

/*
 * Records what major faults cost the thread since the last time, if it has been loading from
 * mappings. Call it with true now and then while it does, and with false at its next system call.
 */
void waits_for_faults(struct thread *thread, bool is_loading);
