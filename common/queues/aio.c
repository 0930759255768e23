#include "common/queues/parts.h"
#include "common/raw_memory.h"

#include <linux/aio_abi.h>

static const uint16_t UNASSIGNED = 4; /* among the opcodes */
static const uint32_t COMPLETION_RING_MAGIC = 0xa10a10a1;

/* What a context's id points to; struct io_event entries follow. */
struct completion_ring {
    uint32_t id, size, head, tail, magic, features, incompatible_features, header_size;
};

struct pending_read {
    uintptr_t request;
    struct trace_read read;
};

struct aio_queue {
    struct aio_queue *next;
    uintptr_t context;
    uint32_t seen; /* the ring's tail at the last look */
    uint32_t count, capacity;
    struct pending_read pending[];
};

static size_t queue_size(uint32_t capacity)
{
    return sizeof(struct aio_queue) + capacity * sizeof(struct pending_read);
}

static struct aio_queue **link_to(struct queues *queues, uintptr_t context)
{
    struct aio_queue **link = &queues->aio_queues;
    while (*link && (*link)->context != context)
        link = &(*link)->next;
    return link;
}

static bool read_ring(const struct queue_host *host, uintptr_t context,
                      struct completion_ring *ring)
{
    return QUEUE_COPY_IN(host, *ring, context) && ring->magic == COMPLETION_RING_MAGIC &&
           ring->tail < ring->size;
}

static struct aio_queue *find_or_add(const struct queue_host *host, uintptr_t context)
{
    struct aio_queue **link = link_to(host->queues, context);
    struct completion_ring ring;
    if (!*link && read_ring(host, context, &ring) &&
        (*link = raw_allocate(queue_size(ring.size)))) {
        (*link)->context = context;
        (*link)->seen = ring.tail;
        (*link)->capacity = ring.size;
    }
    return *link;
}

static bool take_pending(struct aio_queue *queue, uintptr_t request, struct trace_read *read)
{
    for (uint32_t i = 0; i < queue->count; i++) {
        if (queue->pending[i].request == request) {
            *read = queue->pending[i].read;
            queue->pending[i] = queue->pending[--queue->count];
            return true;
        }
    }
    return false;
}

/* A request that is not known waits as a read of no file. */
static void record(const struct queue_host *host, struct trace_read read)
{
    if (read.file)
        host->record(host->context, read);
    else
        host->gap(host->context, "a kernel AIO request has an opcode that readscope does not know");
}

static void collect(struct aio_queue *queue, const struct queue_host *host)
{
    struct completion_ring ring;
    if (!read_ring(host, queue->context, &ring))
        return;
    for (queue->seen %= ring.size; queue->seen != ring.tail;
         queue->seen = (queue->seen + 1) % ring.size) {
        struct io_event event;
        struct trace_read read;
        if (!QUEUE_COPY_IN(host, event,
                           queue->context + sizeof ring + queue->seen * sizeof event) ||
            !take_pending(queue, event.obj, &read) || event.res < 0)
            continue;
        read.length = event.res;
        read.estimated = false;
        record(host, read);
    }
}

static bool describe_request(const struct queue_host *host, uintptr_t address,
                             struct trace_read *read)
{
    struct iocb request;
    uint64_t size, position;
    if (!QUEUE_COPY_IN(host, request, address))
        return false;
    read->file = 0;
    if (request.aio_lio_opcode != IOCB_CMD_PREAD && request.aio_lio_opcode != IOCB_CMD_PREADV)
        return request.aio_lio_opcode > IOCB_CMD_PWRITEV || request.aio_lio_opcode == UNASSIGNED;
    uint32_t file = host->describe(host->context, request.aio_fildes, &size, &position);
    if (!file)
        return false;
    uint64_t wanted = request.aio_lio_opcode == IOCB_CMD_PREAD
                          ? request.aio_nbytes
                          : queue_vector_size(host, request.aio_buf, request.aio_nbytes);
    *read = (struct trace_read){.file = file,
                                .offset = request.aio_offset,
                                .length = queue_clip(request.aio_offset, wanted, size),
                                .call = TRACE_CALL_AIO,
                                .estimated = true};
    return true;
}

void aio_submitting(const struct queue_host *host, const long arguments[6])
{
    struct aio_queue *queue = find_or_add(host, arguments[0]);
    if (!queue)
        return;
    collect(queue, host);
    /* The kernel accepts no more than the ring has room for. */
    for (long i = 0; i < arguments[1] && queue->count < queue->capacity; i++) {
        struct pending_read *pending = &queue->pending[queue->count];
        if (!QUEUE_COPY_IN(host, pending->request, arguments[2] + i * sizeof pending->request))
            break;
        queue->count += describe_request(host, pending->request, &pending->read);
    }
}

void aio_returned(const struct queue_host *host, bool submitted, const long arguments[6],
                  long result)
{
    struct aio_queue *queue = *link_to(host->queues, arguments[0]);
    if (!queue && submitted && result > 0)
        host->gap(host->context, "the completions of a kernel AIO queue cannot be read");
    if (!queue)
        return;
    uintptr_t request;
    struct trace_read refused;
    for (long i = MAX(result, 0); submitted && i < arguments[1] &&
                                  QUEUE_COPY_IN(host, request, arguments[2] + i * sizeof request);
         i++)
        take_pending(queue, request, &refused);
    collect(queue, host);
}

static void flush(struct aio_queue *queue, const struct queue_host *host)
{
    collect(queue, host);
    for (uint32_t i = 0; i < queue->count; i++)
        record(host, queue->pending[i].read);
    queue->count = 0;
}

static void remove_queue(struct aio_queue **link)
{
    struct aio_queue *queue = *link;
    *link = queue->next;
    raw_free(queue, queue_size(queue->capacity));
}

void aio_destroying(const struct queue_host *host, uintptr_t context)
{
    struct aio_queue **link = link_to(host->queues, context);
    if (*link) {
        flush(*link, host);
        remove_queue(link);
    }
}

void aio_flush(const struct queue_host *host)
{
    for (struct aio_queue *queue = host->queues->aio_queues; queue; queue = queue->next)
        flush(queue, host);
}

void aio_free(struct queues *queues)
{
    while (queues->aio_queues)
        remove_queue(&queues->aio_queues);
}
