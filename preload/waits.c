#include "preload/waits.h"

#include "preload/shim.h"

static const int BLOCK_SIZE = 512;

static struct rusage usage_of_thread(void)
{
    struct rusage usage = {0};
    if (barred_uses & USE_DISK_COUNTS || raw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage) != 0)
        __atomic_fetch_or(&session.writer.header->flags, TRACE_DISK_UNKNOWN, __ATOMIC_RELAXED);
    return usage;
}

uint64_t waits_ask(struct thread *thread)
{
    struct rusage usage = usage_of_thread();
    uint64_t blocks = MAX(usage.ru_inblock - thread->disk.blocks, 0);
    thread->disk.blocks = usage.ru_inblock;
    thread->disk.major_faults = usage.ru_majflt;
    return blocks * BLOCK_SIZE;
}

static uint64_t time_on_processor_ns(void)
{
    struct timespec time = {0};
    if (!(barred_uses & USE_DISK_COUNTS))
        raw_syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* No one times a fault, but it is the only way to sleep without a system call. */
static void look_at_faults(struct thread *thread, struct trace_stream *stream, uint64_t now_ns)
{
    __auto_type before = thread->disk;
    uint64_t disk_bytes = waits_ask(thread);
    thread->disk.looked_ns = now_ns;
    thread->disk.processor_ns = time_on_processor_ns();
    thread->disk.segment_count = stream->segment_count;
    /* A network file system may count no bytes. A new segment of the trace has faults of its own.
     */
    bool has_faulted = thread->disk.major_faults != before.major_faults &&
                       stream->segment_count == before.segment_count;
    int64_t asleep_ns =
        (now_ns - before.looked_ns) - (thread->disk.processor_ns - before.processor_ns);
    if (before.is_loading && (disk_bytes || has_faulted))
        trace_write_fault(stream, now_ns, (struct trace_timing){MAX(asleep_ns, 1), disk_bytes});
}

void waits_for_faults(struct thread *thread, bool is_loading)
{
    struct trace_stream *stream = thread_stream(thread);
    if (!stream)
        return;
    uint64_t now_ns = thread_time_ns(thread);
    if (now_ns - thread->disk.looked_ns > LONG_PAUSE_NS)
        look_at_faults(thread, stream, now_ns);
    /* An ancestor may have started a phase meanwhile, which the analyzer tells by the time. */
    if (thread->disk.waits != thread->waits)
        loads_end_records(thread->loads);
    thread->disk.waits = thread->waits;
    thread->disk.is_loading = is_loading;
}
