#include "common/queues.h"
#include "preload/files/descriptors.h"
#include "preload/files/file_calls.h"
#include "preload/session.h"

#include <linux/io_uring.h>
#include <string.h>
#include <unistd.h>

static struct queues queues;

static bool copy_in(void *context, void *to, uintptr_t from, size_t size)
{
    (void)context;
    return host_copy_in(to, from, size);
}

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

/* A kernel thread takes such a ring's requests unseen, and any of them could point into a guard. */
static void give_way_to_polling(const struct call *call)
{
    struct io_uring_params parameters;
    if (session.load_mode == TRACE_LOADS_OFF ||
        !host_copy_in(&parameters, call->program.arguments[1], sizeof parameters) ||
        !(parameters.flags & IORING_SETUP_SQPOLL))
        return;
    session_note_gap(call->thread, TRACE_GAP_OTHER,
                     "loads are not traced once a process has a polled io_uring");
    guards_stop(NULL);
}

static struct queue_host host_for(struct call *call)
{
    return (struct queue_host){call, copy_in, describe, record, gap, closed, submitting};
}

long queue_call(struct call *call)
{
    struct queue_host host = host_for(call);
    struct queue_call queued = {.number = call->program.number};
    memcpy(queued.arguments, call->program.arguments, sizeof queued.arguments);
    struct ring_patches patches;
    patches.count = 0;
    call->ring_patches = &patches;
    queues_before(&queues, &host, &queued);
    long result = call_perform(call);
    guards_ring_entered(&patches, &call->program, result);
    if (queued.number == SYS_io_uring_setup && result >= 0)
        give_way_to_polling(call);
    queues_after(&queues, &host, &queued, result);
    return result;
}

void queue_flush(struct call *call)
{
    struct queue_host host = host_for(call);
    if (!call->thread->is_guest)
        queues_flush(&queues, &host);
}

void queue_descriptor_mapped(int fd, uint64_t offset, uintptr_t address)
{
    queues_mapped(&queues, fd, offset, address);
}

void queue_descriptor_closed(const struct thread *thread, int fd)
{
    if (!thread->is_guest)
        queues_closed(&queues, fd);
}

void queue_before_fork(void)
{
    lock_acquire(&queues.lock);
}

void queue_after_fork(bool in_child)
{
    queues_forked(&queues, in_child);
    lock_release(&queues.lock);
}
