/* The shim's use of common/writer/disk_waits.h. */
#pragma once

#include "preload/thread.h"

/* Returns the time at which the call starts. */
static inline uint64_t waits_begin(struct thread *thread)
{
    uint64_t now_ns = thread_time_ns(thread);
    return disk_waits_begin(&thread->disk, thread->stream.writer, now_ns) ? thread_time_ns(thread)
                                                                          : now_ns;
}

/* Adds the call to `timing`, and returns the time at which it ended. */
static inline uint64_t waits_end(struct thread *thread, uint64_t start_ns,
                                 struct trace_timing *timing)
{
    uint64_t now_ns = thread_time_ns(thread);
    disk_waits_end(&thread->disk, thread->stream.writer, start_ns, now_ns, timing);
    return now_ns;
}

void waits_for_faults(struct thread *thread, bool is_loading);
