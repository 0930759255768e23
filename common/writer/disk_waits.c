#include "common/writer/disk_waits.h"

#include "arch/syscall.h"
#include "common/seccomp.h"

static const int BLOCK_SIZE = 512;

uint64_t disk_waits_ask(struct disk_waits *disk, struct trace_writer *writer)
{
    struct rusage usage = {0};
    if (barred_uses & USE_DISK_COUNTS || raw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage) != 0)
        __atomic_fetch_or(&writer->header->flags, TRACE_DISK_UNKNOWN, __ATOMIC_RELAXED);
    uint64_t blocks = MAX(usage.ru_inblock - disk->blocks, 0);
    disk->blocks = usage.ru_inblock;
    disk->major_faults = usage.ru_majflt;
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
static void look_at_faults(struct disk_waits *disk, struct trace_stream *stream, uint64_t now_ns)
{
    const struct disk_waits before = *disk;
    uint64_t disk_bytes = disk_waits_ask(disk, stream->writer);
    disk->looked_ns = now_ns;
    disk->processor_ns = time_on_processor_ns();
    disk->segment_count = stream->segment_count;
    /* A network file system may count no bytes, and a new segment has faults of its own. */
    bool has_faulted =
        disk->major_faults != before.major_faults && stream->segment_count == before.segment_count;
    int64_t asleep_ns = (now_ns - before.looked_ns) - (disk->processor_ns - before.processor_ns);
    disk->found_faults = before.is_loading && (disk_bytes || has_faulted);
    if (disk->found_faults)
        trace_write_fault(stream, now_ns, (struct trace_timing){MAX(asleep_ns, 1), disk_bytes});
}

void disk_waits_for_faults(struct disk_waits *disk, struct trace_stream *stream, uint64_t now_ns,
                           bool is_loading)
{
    /* A look costs two system calls, and a wait for the disk would show in the pace. */
    uint64_t pace_ns = now_ns - disk->minded_ns;
    bool is_steady = is_loading && disk->is_loading && !disk->found_faults &&
                     pace_ns < MIN(disk->pace_ns, 2 * LONG_PAUSE_NS) + LONG_PAUSE_NS;
    if (now_ns - disk->looked_ns > (is_steady ? STEADY_LOADING_NS : LONG_PAUSE_NS))
        look_at_faults(disk, stream, now_ns);
    disk->minded_ns = now_ns;
    disk->pace_ns = pace_ns;
    disk->is_loading = is_loading;
}
