#include "common/queues/request.h"
#include "common/queues/ring.h"

enum {
    ENTER_REGISTERED_RING = 1 << 4,
    OP_READV_FIXED = 60
};
static const uint64_t CURRENT_POSITION = UINT64_MAX;

/* An entry as the kernel lays it out, without the unions that change between header versions. */
struct entry {
    uint8_t opcode, flags;
    uint16_t priority;
    int32_t fd;
    uint64_t offset, address;
    uint32_t length, operation_flags;
    uint64_t user_data;
    uint16_t buffer, personality;
    int32_t second_fd; /* a splice's source; for open and close, a slot's index plus one */
    uint64_t rest[2];
};

static uint32_t ring_word(const struct queue_host *host, uintptr_t address)
{
    uint32_t word = 0;
    QUEUE_COPY_IN(host, word, address);
    return word;
}

static struct ring_request *request_at(const struct ring *ring, uint32_t position)
{
    return &ring->requests[position & (ring->parameters.sq_entries - 1)];
}

static uintptr_t entry_address(const struct ring *ring, const struct queue_host *host,
                               uint32_t position)
{
    const struct io_uring_params *parameters = &ring->parameters;
    uint32_t index = position & (parameters->sq_entries - 1);
    if (!(parameters->flags & RING_SETUP_NO_SQARRAY))
        index =
            ring_word(host, ring->submissions + parameters->sq_off.array + index * sizeof index);
    size_t size = sizeof(struct entry) << !!(parameters->flags & RING_SETUP_SQE128);
    return index < parameters->sq_entries ? ring->entries + index * size : 0;
}

static void follow_table_change(struct ring *ring, const struct queue_host *host,
                                const struct entry *entry)
{
    bool opens = entry->opcode == IORING_OP_OPENAT || entry->opcode == IORING_OP_OPENAT2;
    if (entry->opcode == IORING_OP_CLOSE && !entry->second_fd)
        host->closed(host->context, entry->fd);
    if (opens && entry->second_fd) {
        ring->fills_own_slots = true;
        if ((uint32_t)entry->second_fd - 1 < ring->file_count)
            ring->files[entry->second_fd - 1].known = false;
    }
    if (entry->opcode == IORING_OP_FILES_UPDATE) {
        ring->fills_own_slots = true;
        for (uint64_t slot = entry->offset;
             slot < ring->file_count && slot - entry->offset < entry->length; slot++)
            ring->files[slot].known = false;
    }
}

static uint32_t registered_id(const struct ring *ring, const struct queue_host *host, uint32_t slot,
                              uint64_t *size)
{
    if (slot < ring->file_count && ring->files[slot].known) {
        *size = ring->files[slot].size;
        return ring->files[slot].id;
    }
    if (ring->fills_own_slots || slot >= REGISTERED_FILE_LIMIT)
        host->gap(host->context, "an io_uring reads a file that it opened without a descriptor");
    return 0;
}

/* Reads from the current position that wait together may run in any order. */
static void follow_earlier_reads(const struct ring *ring, struct ring_request *request)
{
    for (uint32_t position = ring->parsed; position != ring->settled;) {
        const struct ring_request *earlier = request_at(ring, --position);
        if (earlier->read.file == request->read.file && earlier->from_position) {
            request->read.offset = earlier->read.offset + earlier->read.length;
            request->offset_uncertain = true;
            return;
        }
    }
}

static void describe_read(const struct ring *ring, const struct queue_host *host,
                          const struct entry *entry, struct ring_request *request)
{
    bool splices = entry->opcode == IORING_OP_SPLICE;
    bool vectored = entry->opcode == IORING_OP_READV || entry->opcode == OP_READV_FIXED;
    if (!splices && !vectored && entry->opcode != IORING_OP_READ &&
        entry->opcode != IORING_OP_READ_FIXED)
        return;
    int fd = splices ? entry->second_fd : entry->fd;
    bool registered =
        splices ? entry->operation_flags & SPLICE_F_FD_IN_FIXED : entry->flags & IOSQE_FIXED_FILE;
    uint64_t size = 0, position = 0;
    struct trace_read *read = &request->read;
    read->file = registered ? registered_id(ring, host, fd, &size)
                            : host->describe(host->context, fd, &size, &position);
    if (!read->file)
        return;
    read->call = TRACE_CALL_IO_URING;
    read->offset = splices ? entry->address : entry->offset;
    if (read->offset == CURRENT_POSITION) {
        read->offset = position;
        request->from_position = true;
        request->offset_uncertain = registered;
        follow_earlier_reads(ring, request);
    }
    uint64_t wanted =
        vectored ? queue_vector_size(host, entry->address, entry->length) : entry->length;
    read->length = queue_clip(read->offset, wanted, size);
}

static uint32_t gather_completions(struct ring *ring, const struct queue_host *host)
{
    const struct io_uring_params *parameters = &ring->parameters;
    uint32_t tail = ring_word(host, ring->completions + parameters->cq_off.tail), count = 0;
    size_t size = sizeof(struct io_uring_cqe) << !!(parameters->flags & RING_SETUP_CQE32);
    if (tail - ring->completions_seen > parameters->cq_entries)
        ring->completions_seen = tail - parameters->cq_entries;
    for (; ring->completions_seen != tail; ring->completions_seen++) {
        struct io_uring_cqe completion;
        uint32_t index = ring->completions_seen & (parameters->cq_entries - 1);
        if (QUEUE_COPY_IN(host, completion,
                          ring->completions + parameters->cq_off.cqes + index * size))
            ring->recent[count++] =
                (struct ring_completion){completion.user_data, completion.res, false};
    }
    return count;
}

static bool has_own_tag(const struct ring *ring, uint32_t head, const struct ring_request *request)
{
    for (uint32_t position = ring->settled; position != head; position++)
        if (request_at(ring, position) != request &&
            request_at(ring, position)->user_data == request->user_data)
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
    for (struct ring_completion *next = ring->recent; next < ring->recent + count; next++) {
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

void ring_settle(struct ring *ring, const struct queue_host *host)
{
    if (ring->settled == ring->parsed)
        return;
    uint32_t head = ring_word(host, ring->submissions + ring->parameters.sq_off.head);
    if (head - ring->settled > ring->parsed - ring->settled)
        head = ring->parsed;
    uint32_t count = gather_completions(ring, host);
    for (uint32_t position = ring->settled; position != head; position++) {
        const struct ring_request *request = request_at(ring, position);
        if (!request->read.file)
            continue;
        const struct ring_completion *completion = claim_completion(ring, count, head, request);
        struct trace_read read = request->read;
        read.estimated = !completion || request->offset_uncertain;
        if (completion)
            read.length = completion->result;
        if (!completion || completion->result >= 0)
            host->record(host->context, read);
    }
    ring->settled = head;
}

static struct ring *ring_of_call(struct queues *queues, const long arguments[6])
{
    struct ring *ring = ring_find(queues, arguments[0], arguments[3] & ENTER_REGISTERED_RING);
    return ring && ring->submissions && ring->completions && ring->entries ? ring : NULL;
}

void ring_entering(struct queues *queues, const struct queue_host *host, const long arguments[6])
{
    uint32_t wanted = arguments[1];
    struct ring *ring = ring_of_call(queues, arguments);
    if (!ring && wanted)
        host->gap(host->context, "requests went to an io_uring whose set-up was not seen");
    if (!ring || !wanted || ring->parameters.flags & IORING_SETUP_SQPOLL)
        return;

    ring_settle(ring, host);
    const struct io_uring_params *parameters = &ring->parameters;
    uint32_t head = ring_word(host, ring->submissions + parameters->sq_off.head);
    uint32_t tail = ring_word(host, ring->submissions + parameters->sq_off.tail);
    ring->completions_seen = ring_word(host, ring->completions + parameters->cq_off.tail);
    ring->was_idle = ring->completions_seen == head;
    ring->settled = head;
    for (ring->parsed = head; ring->parsed != tail && ring->parsed - head < parameters->sq_entries;
         ring->parsed++) {
        struct entry entry = {0};
        struct ring_request request = {0};
        uintptr_t address = entry_address(ring, host, ring->parsed);
        if (address && QUEUE_COPY_IN(host, entry, address)) {
            if (host->submitting)
                host->submitting(host->context, address, ring->parsed - head);
            request.user_data = entry.user_data;
            describe_read(ring, host, &entry, &request);
            follow_table_change(ring, host, &entry);
        }
        *request_at(ring, ring->parsed) = request;
    }
}

void ring_entered(struct queues *queues, const struct queue_host *host, const long arguments[6])
{
    struct ring *ring = ring_of_call(queues, arguments);
    if (ring)
        ring_settle(ring, host);
}
