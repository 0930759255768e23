#include "common/queues/parts.h"

#include <sys/uio.h>

uint64_t queue_vector_size(const struct queue_host *host, uintptr_t vectors, uint64_t count)
{
    uint64_t size = 0;
    struct iovec vector;
    for (uint64_t i = 0; i < count && i < UIO_MAXIOV; i++)
        if (QUEUE_COPY_IN(host, vector, vectors + i * sizeof vector))
            size += vector.iov_len;
    return size;
}

void queues_before(struct queues *queues, const struct queue_host *host, struct queue_call *call)
{
    const long *arguments = call->arguments;
    lock_acquire(&queues->lock);
    if (call->number == SYS_io_submit)
        aio_submitting(queues, host, arguments[0], arguments[1], arguments[2]);
    else if (call->number == SYS_io_destroy)
        aio_destroying(queues, host, arguments[0]);
    else if (call->number == SYS_io_uring_enter)
        ring_entering(queues, host, arguments);
    lock_release(&queues->lock);
}

void queues_after(struct queues *queues, const struct queue_host *host, struct queue_call *call,
                  long result)
{
    const long *arguments = call->arguments;
    lock_acquire(&queues->lock);
    if (call->number == SYS_io_submit)
        aio_submitted(queues, host, arguments, result);
    else if (call->number == SYS_io_getevents || call->number == SYS_io_pgetevents)
        aio_collect(queues, host, arguments[0]);
    else if (call->number == SYS_io_uring_enter)
        ring_entered(queues, host, arguments, result);
    else if (call->number == SYS_io_uring_setup && result >= 0)
        ring_created(queues, host, result, arguments[1]);
    else if (call->number == SYS_io_uring_register && result >= 0)
        ring_registered(queues, host, arguments, result);
    lock_release(&queues->lock);
}

void queues_flush(struct queues *queues, const struct queue_host *host)
{
    lock_acquire(&queues->lock);
    aio_flush(queues, host);
    rings_flush(queues, host);
    lock_release(&queues->lock);
}

void queues_mapped(struct queues *queues, int fd, uint64_t offset, uintptr_t address)
{
    if (!queues->rings)
        return;
    lock_acquire(&queues->lock);
    ring_mapped(queues, fd, offset, address);
    lock_release(&queues->lock);
}

void queues_closed(struct queues *queues, int fd)
{
    if (!queues->rings)
        return;
    lock_acquire(&queues->lock);
    ring_closed(queues, fd);
    lock_release(&queues->lock);
}

void queues_copy(struct queues *to, const struct queues *from)
{
    *to = (struct queues){0};
    rings_copy(to, from);
    queues_forked(to, true);
}

/* A child has none of its parent's AIO contexts, and leaves it the requests that are under way. */
void queues_forked(struct queues *queues, bool in_child)
{
    if (in_child)
        aio_free(queues);
    for (struct ring *ring = queues->rings; ring; ring = ring->next) {
        ring->shared = true;
        ring->inherited |= in_child;
        ring->parsed = in_child ? ring->settled : ring->parsed;
    }
}

void queues_free(struct queues *queues)
{
    aio_free(queues);
    rings_free(queues);
}
