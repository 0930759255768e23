/* Copies what threads record during their stays into the trace. */
#include "tracer/ptrace/stays/stays.h"

static void copy_header(struct berth *berth)
{
    struct trace_file_header *own = &berth->exchange->header;
    struct trace_file_header *real = berth->task->space->writer.header;
    real->flags |= own->flags & TRACE_DISK_UNKNOWN;
    real->lost_events += __atomic_exchange_n(&own->lost_events, 0, __ATOMIC_RELAXED);
    if (own->gaps)
        trace_writer_flag_gap(&berth->task->space->writer, TRACE_GAP_NO_SPACE);
}

static uint32_t copy_from(struct berth *berth, uint32_t start)
{
    const struct trace_segment_header *own = &berth->exchange->segment;
    struct trace_segment_header *real = berth->segment;
    copy_header(berth);
    uint32_t used = __atomic_load_n(&own->used, __ATOMIC_ACQUIRE);
    if (!real || used < berth->settled || used > real->size)
        return berth->settled;
    memcpy((char *)real + start, (const char *)own + start, used - start);
    real->flags = own->flags & TRACE_SEGMENT_HAS_NOTES;
    __atomic_store_n(&real->used, used, __ATOMIC_RELEASE);
    berth->has_recorded |= used > berth->settled;
    return used;
}

void berth_copy_latest(struct berth *berth)
{
    berth->settled = copy_from(berth, berth->settled);
}

void berth_copy_segment(struct berth *berth)
{
    copy_from(berth, sizeof *berth->segment);
}

uint32_t berth_next_segment(struct berth *berth, uint64_t size)
{
    berth_copy_segment(berth);
    struct trace_segment_header *next =
        trace_segment_acquire(&berth->task->space->writer, MIN(size, RUNTIME_SEGMENT_SIZE));
    if (!next)
        return 0;
    if (berth->segment)
        trace_segment_release(berth->segment);
    berth->segment = next;
    berth->settled = next->used;
    berth->exchange->segment = *next;
    return next->size;
}

void stays_copy_records(void)
{
    FOR_EACH_BERTH(berth)
    if (berth->is_inside)
        berth_copy_segment(berth);
}

void stays_halt(void)
{
    FOR_EACH_BERTH(berth)
    {
        if (!berth->is_inside)
            continue;
        tracee_interrupt(berth->task);
        waiting_for(berth->task, &(int){0});
    }
    stays_copy_records();
}
