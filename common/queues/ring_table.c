#include "common/queues/parts.h"
#include "common/raw_memory.h"

enum {
    REGISTER_FILES2 = 13,
    REGISTER_FILES_UPDATE2 = 14,
    REGISTER_RING_FDS = 20,
    REGISTER_RESIZE_RINGS = 33,
    REGISTER_KNOWN = 38, /* of the others below this, none reads a file or changes the table */
    SKIP_SLOT = -2,
};
static const uint32_t USE_REGISTERED_RING = 1U << 31;

/* The kernel's io_uring_rsrc_register, io_uring_rsrc_update and io_uring_files_update start so. */
struct registration {
    uint32_t count_or_first;
    uint32_t flags;
    uint64_t data;
};

static size_t ring_size(const struct io_uring_params *parameters)
{
    return sizeof(struct ring) + parameters->sq_entries * sizeof(struct ring_request) +
           parameters->cq_entries * sizeof(struct ring_completion);
}

/* Makes a copy of `model`, if there is one. */
static struct ring *add_ring(struct queues *queues, const struct io_uring_params *parameters,
                             const struct ring *model)
{
    struct ring *ring = raw_allocate(ring_size(parameters));
    if (!ring)
        return NULL;
    if (model)
        memcpy(ring, model,
               offsetof(struct ring, files) + model->file_count * sizeof *model->files);
    ring->parameters = *parameters;
    ring->requests = (struct ring_request *)(ring + 1);
    ring->recent = (struct ring_completion *)(ring->requests + parameters->sq_entries);
    ring->next = queues->rings;
    queues->rings = ring;
    return ring;
}

static void remove_ring(struct queues *queues, struct ring *ring)
{
    struct ring **link = &queues->rings;
    while (*link != ring)
        link = &(*link)->next;
    *link = ring->next;
    raw_free(ring, ring_size(&ring->parameters));
}

struct ring *ring_find(struct queues *queues, int fd, bool by_registered_index)
{
    struct ring *found = NULL;
    for (struct ring *ring = queues->rings; ring && fd >= 0; ring = ring->next) {
        if ((by_registered_index ? ring->registered_index : ring->fd) != fd)
            continue;
        if (found) /* each thread has its own indexes */
            return NULL;
        found = ring;
    }
    return found;
}

/* Newer kernels keep the address of memory that the program brought in the last word. */
static uintptr_t user_address(const void *offsets, size_t size)
{
    uint64_t address;
    memcpy(&address, (const char *)offsets + size - sizeof address, sizeof address);
    return address;
}

static void ring_closed(struct queues *queues, int fd)
{
    struct ring *ring = ring_find(queues, fd, false);
    if (ring && ring->registered_index == NOT_SET)
        remove_ring(queues, ring);
    else if (ring)
        ring->fd = NOT_SET;
}

void queues_closed(struct queues *queues, int fd)
{
    if (!queues->rings)
        return;
    LOCKED(&queues->lock);
    ring_closed(queues, fd);
}

void ring_created(const struct queue_host *host, int fd, uintptr_t parameters)
{
    struct io_uring_params given;
    if (!QUEUE_COPY_IN(host, given, parameters))
        return;
    if (given.flags & IORING_SETUP_SQPOLL) {
        host->gap(host->context, "a kernel thread polls an io_uring (IORING_SETUP_SQPOLL)");
        /* It takes requests unseen, and any of them could point into a guard. */
        host->stop_guarding("loads are not traced once a process has a polled io_uring");
    }
    if (given.flags & ~RING_SETUP_KNOWN) {
        host->gap(host->context, "an io_uring has a set-up flag that readscope does not know");
        host->stop_guarding("loads are not traced once a process has an io_uring of a new kind");
    }
    bool has_fd = !(given.flags & RING_SETUP_REGISTERED_FD_ONLY);
    ring_closed(host->queues, has_fd ? fd : NOT_SET);
    struct ring *ring = add_ring(host->queues, &given, NULL);
    if (!ring)
        return;
    ring->fd = has_fd ? fd : NOT_SET;
    ring->registered_index = has_fd ? NOT_SET : fd;
    if (given.flags & RING_SETUP_NO_MMAP) {
        ring->entries = user_address(&given.sq_off, sizeof given.sq_off);
        ring->submissions = ring->completions = user_address(&given.cq_off, sizeof given.cq_off);
    }
}

void queues_mapped(struct queues *queues, int fd, uint64_t offset, uintptr_t address)
{
    LOCKED(&queues->lock);
    struct ring *ring = ring_find(queues, fd, false);
    if (ring && offset == IORING_OFF_SQES)
        ring->entries = address;
    if (ring && offset == IORING_OFF_SQ_RING)
        ring->submissions = address;
    if (ring &&
        (offset == IORING_OFF_CQ_RING || (offset == IORING_OFF_SQ_RING && !ring->completions &&
                                          ring->parameters.features & IORING_FEAT_SINGLE_MMAP)))
        ring->completions = address;
}

bool queues_locate(const struct queues *queues, uintptr_t address, size_t size,
                   struct ring_place *place)
{
    for (const struct ring *ring = queues->rings; ring; ring = ring->next) {
        const struct io_uring_params *given = &ring->parameters;
        const struct ring_part {
            uintptr_t start;
            uint64_t offset;
            size_t size;
        } parts[] = {
            {ring->entries, IORING_OFF_SQES, given->sq_entries * ring_entry_size(ring)},
            {ring->submissions, IORING_OFF_SQ_RING,
             given->sq_off.array + given->sq_entries * sizeof(uint32_t)},
            {ring->completions, IORING_OFF_CQ_RING,
             given->cq_off.cqes + given->cq_entries * ring_completion_size(ring)},
        };
        FOR_EACH_IN(part, parts, COUNT_OF(parts)) {
            *place = (struct ring_place){ring->fd, part->offset, address - part->start};
            if (part->start && place->within < part->size && size <= part->size - place->within)
                return ring->fd != NOT_SET;
        }
    }
    return false;
}

void ring_set_slot(struct ring *ring, const struct queue_host *host, uint64_t slot,
                   struct registered_file file)
{
    if (ring->inherited)
        host->gap(host->context, "a child changed the registered files of its parent's io_uring");
    ring->takes_files |= slot >= REGISTERED_FILE_LIMIT;
    if (slot >= REGISTERED_FILE_LIMIT)
        return;
    ring->files[slot] = file;
    ring->file_count = MAX(ring->file_count, slot + 1);
}

static void register_files(struct ring *ring, const struct queue_host *host, uint32_t first,
                           uintptr_t descriptors, uint32_t count)
{
    for (uint64_t i = 0; i < count && first + i <= REGISTERED_FILE_LIMIT; i++) {
        int fd;
        uint64_t position;
        if (!QUEUE_COPY_IN(host, fd, descriptors + i * sizeof fd) || fd == SKIP_SLOT)
            continue;
        struct registered_file file = {.known = fd >= 0};
        file.id = fd >= 0 ? host->describe(host->context, fd, &file.size, &position) : 0;
        ring_set_slot(ring, host, first + i, file);
    }
}

static void register_rings(const struct queue_host *host, uintptr_t list, long count,
                           bool registering)
{
    struct registration entry;
    for (long i = 0; i < count && QUEUE_COPY_IN(host, entry, list + i * sizeof entry); i++) {
        struct ring *ring = registering ? ring_find(host->queues, entry.data, false)
                                        : ring_find(host->queues, entry.count_or_first, true);
        if (ring)
            ring->registered_index = registering ? (int)entry.count_or_first : NOT_SET;
        if (ring && ring->fd == NOT_SET && !registering)
            remove_ring(host->queues, ring);
    }
}

void ring_registered(const struct queue_host *host, const long arguments[6], long result)
{
    uint32_t operation = arguments[1] & ~USE_REGISTERED_RING;
    struct ring *ring = ring_find(host->queues, arguments[0], arguments[1] & USE_REGISTERED_RING);
    struct registration given;
    uint64_t descriptors;
    if (operation >= REGISTER_KNOWN)
        host->gap(host->context, "io_uring_register took an opcode that readscope does not know");
    if (!ring)
        return;
    if (operation == IORING_REGISTER_FILES) {
        register_files(ring, host, 0, arguments[2], arguments[3]);
    } else if (operation == IORING_UNREGISTER_FILES) {
        memset(ring->files, 0, ring->file_count * sizeof *ring->files);
    } else if (operation == REGISTER_FILES2) {
        if (QUEUE_COPY_IN(host, given, arguments[2]) &&
            QUEUE_COPY_IN(host, descriptors, arguments[2] + sizeof given) && descriptors)
            register_files(ring, host, 0, descriptors, given.count_or_first);
    } else if (operation == IORING_REGISTER_FILES_UPDATE || operation == REGISTER_FILES_UPDATE2) {
        if (QUEUE_COPY_IN(host, given, arguments[2]))
            register_files(ring, host, given.count_or_first, given.data, result);
    } else if (operation == REGISTER_RING_FDS || operation == REGISTER_RING_FDS + 1) {
        register_rings(host, arguments[2], result, operation == REGISTER_RING_FDS);
    } else if (operation == REGISTER_RESIZE_RINGS) {
        remove_ring(host->queues, ring);
    }
}

void queues_copy(struct queues *to, const struct queues *from)
{
    *to = (struct queues){0};
    for (struct ring *ring = from->rings; ring; ring = ring->next) {
        ring->shared = true;
        add_ring(to, &ring->parameters, ring);
    }
    queues_forked(to, true);
}

void queues_free(struct queues *queues)
{
    aio_free(queues);
    while (queues->rings)
        remove_ring(queues, queues->rings);
}
