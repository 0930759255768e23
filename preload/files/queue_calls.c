#include "preload/files/file_calls.h"

struct queues own_queues;

static uint32_t describe(void *context, int fd, uint64_t *size, uint64_t *position)
{
    const struct call *call = context;
    struct opening spare, *opening = descriptors_find_named(call->thread, fd, &spare);
    struct stat status = {0};
    if (!opening || raw_syscall(SYS_fstat, fd, &status) != 0)
        return 0;
    /* Devices and the kernel's own files have no size to clip to. */
    bool sized = S_ISREG(status.st_mode) && (status.st_size || !opening->is_runtime);
    *size = sized ? (uint64_t)status.st_size : UINT64_MAX;
    *position = raw_syscall(SYS_lseek, fd, 0, SEEK_CUR);
    return opening->file;
}

static void record(void *context, struct trace_read read)
{
    static bool told;
    struct call *call = context;
    call_record_read(call, read);
    if (told || !session.buffer_threshold || read.length < session.buffer_threshold ||
        session.load_mode == TRACE_LOADS_OFF)
        return;
    told = true;
    session_note_gap(call->thread, TRACE_GAP_OTHER,
                     "loads from buffers that kernel AIO or io_uring filled are missing; name them "
                     "with readscope_watch");
}

static void gap(void *context, const char *detail)
{
    session_note_gap(((struct call *)context)->thread, TRACE_GAP_ASYNC_QUEUE, detail);
}

static void closed(void *context, int fd)
{
    descriptors_forget(((struct call *)context)->thread, fd, fd);
}

static void submitting(void *context, uintptr_t entry, uint32_t ordinal)
{
    guards_ring_entry(((struct call *)context)->ring_patches, entry, ordinal);
}

static struct queue_host host_for(struct call *call)
{
    return (struct queue_host){&own_queues, call,   host_copy_in, describe,   record,
                               gap,         closed, submitting,   guards_stop};
}

long queue_call(struct call *call)
{
    struct queue_host host = host_for(call);
    struct ring_patches patches;
    patches.count = 0;
    call->ring_patches = &patches;
    offsets_move_by_themselves = true;
    queues_before(&host, call->program.number, call->program.arguments);
    long result = call_perform(call);
    guards_ring_entered(&patches, &call->program, result);
    queues_after(&host, call->program.number, call->program.arguments, result);
    return result;
}

void queue_flush(struct call *call)
{
    struct queue_host host = host_for(call);
    if (!call->thread->is_guest)
        queues_flush(&host);
}
