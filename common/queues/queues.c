#include "common/queues/parts.h"

uint64_t queue_vector_size(const struct queue_host *host, uintptr_t vectors, uint64_t count)
{
    uint64_t size = 0;
    struct iovec vector;
    for (uint64_t i = 0; i < count && i < UIO_MAXIOV; i++)
        if (QUEUE_COPY_IN(host, vector, vectors + i * sizeof vector))
            size += vector.iov_len;
    return size;
}

void queues_before(const struct queue_host *host, long number, const long arguments[6])
{
    LOCKED(&host->queues->lock);
    if (number == SYS_io_submit)
        aio_submitting(host, arguments);
    else if (number == SYS_io_destroy)
        aio_destroying(host, arguments[0]);
    else if (number == SYS_io_uring_enter)
        ring_entering(host, arguments);
}

void queues_after(const struct queue_host *host, long number, const long arguments[6], long result)
{
    LOCKED(&host->queues->lock);
    if (number == SYS_io_uring_enter)
        ring_entered(host, arguments, result);
    else if (number == SYS_io_uring_setup && result >= 0)
        ring_created(host, result, arguments[1]);
    else if (number == SYS_io_uring_register && result >= 0)
        ring_registered(host, arguments, result);
    else if (number == SYS_io_submit || number == SYS_io_getevents || number == SYS_io_pgetevents)
        aio_returned(host, number == SYS_io_submit, arguments, result);
}

void queues_flush(const struct queue_host *host)
{
    LOCKED(&host->queues->lock);
    aio_flush(host);
    rings_flush(host);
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
