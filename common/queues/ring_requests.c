/* Follows requests through an io_uring. */
#include "common/queues/parts.h"

enum {
    ENTER_REGISTERED_RING = 1 << 4,
    ENTER_FLAGS_KNOWN = (1 << 8) - 1,
    COMPLETION_IS_FILLER = 1 << 5,
    COMPLETION_IS_WIDE = 1 << 15,
};

static uint32_t ring_word(const struct queue_host *host, uintptr_t address)
{
    uint32_t word = 0;
    QUEUE_COPY_IN(host, word, address);
    return word;
}

/* Such a ring has no head or tail: each call takes its entries from the start. */
static bool rewinds(const struct ring *ring)
{
    return ring->parameters.flags & RING_SETUP_SQ_REWIND;
}

static uintptr_t entry_address(const struct ring *ring, const struct queue_host *host,
                               uint32_t position)
{
    const struct io_uring_params *parameters = &ring->parameters;
    uint32_t index = position & (parameters->sq_entries - 1);
    if (!(parameters->flags & RING_SETUP_NO_SQARRAY))
        index =
            ring_word(host, ring->submissions + parameters->sq_off.array + index * sizeof index);
    return index < parameters->sq_entries ? ring->entries + index * ring_entry_size(ring) : 0;
}

static uint32_t gather_completions(struct ring *ring, const struct queue_host *host)
{
    const struct io_uring_params *parameters = &ring->parameters;
    uint32_t tail = ring_word(host, ring->completions + parameters->cq_off.tail), count = 0;
    size_t size = ring_completion_size(ring);
    if (tail - ring->completions_seen > parameters->cq_entries)
        ring->completions_seen = tail - parameters->cq_entries;
    for (; ring->completions_seen != tail; ring->completions_seen++) {
        struct io_uring_cqe completion;
        uint32_t index = ring->completions_seen & (parameters->cq_entries - 1);
        if (!QUEUE_COPY_IN(host, completion,
                           ring->completions + parameters->cq_off.cqes + index * size) ||
            completion.flags & COMPLETION_IS_FILLER)
            continue;
        ring->recent[count++] =
            (struct ring_completion){completion.user_data, completion.res, false};
        ring->completions_seen += parameters->flags & RING_SETUP_CQE_MIXED &&
                                  completion.flags & COMPLETION_IS_WIDE &&
                                  ring->completions_seen + 1 != tail;
    }
    return count;
}

static bool has_own_tag(const struct ring *ring, uint32_t head, const struct ring_request *request)
{
    for (uint32_t position = ring->settled; position != head; position++)
        if (ring_request_at(ring, position) != request &&
            ring_request_at(ring, position)->user_data == request->user_data)
            return false;
    /* Zero is what requests have that were given none, so it may be an older request's. */
    return request->user_data || ring->was_idle;
}

/* Programs need not tag requests apart, so a completion of the expected length is tried first. */
static const struct ring_completion *claim_completion(struct ring *ring, uint32_t count,
                                                      uint32_t head,
                                                      const struct ring_request *request)
{
    struct ring_completion *found = NULL;
    FOR_EACH_IN(next, ring->recent, count) {
        if (next->claimed || next->user_data != request->user_data)
            continue;
        found = next;
        if ((uint64_t)next->result == request->read.length)
            break;
    }
    if (!found ||
        ((uint64_t)found->result != request->read.length && !has_own_tag(ring, head, request)))
        return NULL;
    found->claimed = true;
    return found;
}

static void settle_request(const struct queue_host *host, const struct ring_request *request,
                           const struct ring_completion *completion)
{
    if (completion && completion->result < 0)
        return;
    if (request->gap)
        host->gap(host->context, request->gap);
    struct trace_read read = request->read;
    read.estimated = !completion || request->offset_uncertain;
    if (completion)
        read.length = completion->result;
    if (read.file)
        host->record(host->context, read);

    struct ring *target =
        request->passing.file.known ? ring_find(host->queues, request->passing.ring, false) : NULL;
    bool picks_slot = request->passing.slot == UINT32_MAX;
    if (target && completion)
        ring_set_slot(target, host, picks_slot ? read.length : request->passing.slot - 1,
                      request->passing.file);
}

/* Records what the kernel has taken since the last time: for a ring that rewinds, `taken` entries
 * or as many as there are. */
static void settle(struct ring *ring, const struct queue_host *host, uint32_t taken)
{
    uint32_t waiting = ring->parsed - ring->settled, head = ring->parsed;
    if (!rewinds(ring))
        QUEUE_COPY_IN(host, head, ring->submissions + ring->parameters.sq_off.head);
    else if (taken < waiting)
        head = ring->settled + taken;
    bool overran = head - ring->settled > waiting;
    if (overran && !ring->shared)
        host->gap(host->context, "the kernel took requests from an io_uring unseen");

    uint32_t end = overran ? ring->parsed : head;
    uint32_t count = end != ring->settled ? gather_completions(ring, host) : 0;
    for (uint32_t position = ring->settled; position != end; position++) {
        const struct ring_request *request = ring_request_at(ring, position);
        if (request->read.file || request->gap ||
            (request->passing.file.known && has_own_tag(ring, end, request)))
            settle_request(host, request, claim_completion(ring, count, end, request));
    }
    ring->settled = head;
    if (overran || rewinds(ring))
        ring->parsed = head;
}

void rings_flush(const struct queue_host *host)
{
    for (struct ring *ring = host->queues->rings; ring; ring = ring->next)
        if (ring->settled != ring->parsed)
            settle(ring, host, UINT32_MAX);
}

/* One that a kernel thread polls, or whose layout is not known, was told of at its set-up. */
static bool is_followed(const struct ring *ring)
{
    return ring && !(ring->parameters.flags & (IORING_SETUP_SQPOLL | ~RING_SETUP_KNOWN));
}

static struct ring *ring_of_call(struct queues *queues, const long arguments[6])
{
    struct ring *ring = ring_find(queues, arguments[0], arguments[3] & ENTER_REGISTERED_RING);
    return ring && ring->submissions && ring->completions && ring->entries ? ring : NULL;
}

void ring_entering(const struct queue_host *host, const long arguments[6])
{
    uint32_t wanted = arguments[1];
    struct ring *ring = ring_of_call(host->queues, arguments);
    if (!ring && wanted)
        host->gap(host->context, "requests went to an io_uring whose set-up was not seen");
    if (!is_followed(ring) || !wanted)
        return;

    const struct io_uring_params *parameters = &ring->parameters;
    uint32_t tail;
    if (!QUEUE_COPY_IN(host, tail, ring->submissions + parameters->sq_off.tail)) {
        host->gap(host->context, "an io_uring's memory cannot be read");
        host->stop_guarding("loads are not traced once a process has an io_uring out of sight");
        return;
    }
    ring->calls_overlapped |= ring->settled != ring->parsed;
    settle(ring, host, UINT32_MAX);
    uint32_t head = ring->settled;
    uint32_t count = rewinds(ring) ? wanted : tail - head;
    ring->completions_seen = ring_word(host, ring->completions + parameters->cq_off.tail);
    ring->was_idle = ring->completions_seen == head;
    ring->parsed = head;
    for (uint32_t i = 0, next = 0; i < count && i < parameters->sq_entries; i++, ring->parsed++) {
        struct ring_request request = {0};
        uintptr_t address = entry_address(ring, host, rewinds(ring) ? i : ring->parsed);
        if (address && i >= next) {
            next = i + ring_read_entry(ring, host, address, &request);
            host->submitting(host->context, address, i);
        }
        *ring_request_at(ring, ring->parsed) = request;
    }
}

void ring_entered(const struct queue_host *host, const long arguments[6], long result)
{
    uint32_t wanted = arguments[1];
    struct ring *ring = ring_of_call(host->queues, arguments);
    if (result >= 0 && (uint32_t)arguments[3] & ~ENTER_FLAGS_KNOWN)
        host->gap(host->context, "io_uring_enter took a flag that readscope does not know");
    if (is_followed(ring) && (wanted || !rewinds(ring)))
        settle(ring, host, ring->calls_overlapped ? UINT32_MAX : result > 0 ? result : 0);
}
