#include "preload/waits.h"

#include "preload/shim.h"

void waits_for_faults(struct thread *thread, bool is_loading)
{
    struct trace_stream *stream = thread_stream(thread);
    if (!stream)
        return;
    disk_waits_for_faults(&thread->disk, stream, thread_time_ns(thread), is_loading);
    /* An ancestor may have started a phase meanwhile, which the analyzer tells by the time. */
    if (thread->waits_at_load != thread->waits)
        loads_end_records(thread->loads);
    thread->waits_at_load = thread->waits;
}
