/* What an io_uring request means for the trace. */
#include "common/queues/parts.h"

/* Newer than some supported kernel headers. Of the others below OP_KNOWN, none reads a file. */
enum {
    OP_MESSAGE = 40,
    OP_SOCKET = 45,
    OP_COMMAND = 46,
    OP_READ_MULTISHOT = 49,
    OP_READV_FIXED = 60,
    OP_PIPE = 62,
    OP_WIDE_NOP = 63,
    OP_WIDE_COMMAND = 64,
    OP_KNOWN = 65,

    ENTRY_FLAGS_KNOWN = (1 << 7) - 1,
    MESSAGE_SENDS_FILE = 1,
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
    int32_t second_fd; /* a splice's source; otherwise a slot's index plus one */
    uint64_t third_address, rest;
};
_Static_assert(sizeof(struct entry) == sizeof(struct io_uring_sqe), "the kernel lays it out");

static struct registered_file file_in_slot(const struct ring *ring, uint64_t slot)
{
    return slot < ring->file_count ? ring->files[slot] : (struct registered_file){0};
}

/* The request may fail, or pick a free slot itself, so what these will hold is not known. */
static void forget_slots(struct ring *ring, const struct queue_host *host, uint64_t first,
                         uint64_t count, bool for_sockets)
{
    for (uint64_t slot = first; slot < ring->file_count && slot - first < count; slot++) {
        ring->takes_files |= ring->files[slot].id != 0;
        ring_set_slot(ring, host, slot, (struct registered_file){0});
    }
    *(for_sockets ? &ring->takes_sockets : &ring->takes_files) = true;
}

static struct registered_file find_file(const struct ring *ring, const struct queue_host *host,
                                        int fd, bool registered, uint64_t *position,
                                        struct ring_request *request)
{
    struct registered_file file = {.known = true};
    if (registered)
        file = file_in_slot(ring, (uint32_t)fd);
    else
        file.id = host->describe(host->context, fd, &file.size, position);
    if (!file.known && (ring->takes_files || !ring->takes_sockets))
        request->gap = "an io_uring reads a registered file that no descriptor named";
    return file;
}

/* Reads from the current position that wait together may run in any order. */
static void follow_earlier_reads(const struct ring *ring, struct ring_request *request)
{
    for (uint32_t position = ring->parsed; position != ring->settled;) {
        const struct ring_request *earlier = ring_request_at(ring, --position);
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
    bool registered =
        splices ? entry->operation_flags & SPLICE_F_FD_IN_FIXED : entry->flags & IOSQE_FIXED_FILE;
    uint64_t position = 0;
    struct registered_file file = find_file(ring, host, splices ? entry->second_fd : entry->fd,
                                            registered, &position, request);
    struct trace_read *read = &request->read;
    if (!(read->file = file.id))
        return;
    read->call = TRACE_CALL_IO_URING;
    read->offset = splices ? entry->address : entry->offset;
    request->offset_uncertain = registered && ring->inherited;
    if (read->offset == CURRENT_POSITION) {
        read->offset = position;
        request->from_position = true;
        request->offset_uncertain = registered;
        follow_earlier_reads(ring, request);
    }
    uint64_t wanted =
        vectored ? queue_vector_size(host, entry->address, entry->length) : entry->length;
    read->length = queue_clip(read->offset, wanted, file.size);
}

static void describe_passing(const struct ring *ring, const struct queue_host *host,
                             const struct entry *entry, struct ring_request *request)
{
    struct registered_file file = file_in_slot(ring, entry->third_address);
    struct ring *target =
        entry->flags & IOSQE_FIXED_FILE ? NULL : ring_find(host->queues, entry->fd, false);
    bool is_socket = file.known ? !file.id : ring->takes_sockets && !ring->takes_files;
    if (target) {
        forget_slots(target, host, (uint32_t)entry->second_fd - 1, 1, is_socket);
        request->passing.file = file;
        request->passing.ring = entry->fd;
        request->passing.slot = entry->second_fd;
    } else if (!is_socket) {
        request->gap = "a registered file was passed to an io_uring whose set-up was not seen";
    }
}

unsigned ring_read_entry(struct ring *ring, const struct queue_host *host, uintptr_t address,
                         struct ring_request *request)
{
    struct entry entry;
    if (!QUEUE_COPY_IN(host, entry, address))
        return 1;
    request->user_data = entry.user_data;
    uint32_t slot = entry.second_fd;
    uint64_t position;
    switch (entry.opcode) {
    case IORING_OP_READ:
    case IORING_OP_READV:
    case IORING_OP_READ_FIXED:
    case OP_READV_FIXED:
    case IORING_OP_SPLICE:
        describe_read(ring, host, &entry, request);
        break;
    case OP_READ_MULTISHOT:
    case OP_COMMAND:
    case OP_WIDE_COMMAND:
        if (find_file(ring, host, entry.fd, entry.flags & IOSQE_FIXED_FILE, &position, request).id)
            request->gap = "an io_uring gave a file a driver's command or a multishot read";
        break;
    case IORING_OP_CLOSE:
        if (!slot)
            host->closed(host->context, entry.fd);
        else
            ring_set_slot(ring, host, slot - 1, (struct registered_file){0});
        break;
    case IORING_OP_OPENAT:
    case IORING_OP_OPENAT2:
        if (slot)
            forget_slots(ring, host, slot - 1, 1, false);
        break;
    case IORING_OP_ACCEPT:
    case OP_SOCKET:
    case OP_PIPE:
        if (slot)
            forget_slots(ring, host, slot - 1, entry.opcode == OP_PIPE ? 2 : 1, true);
        break;
    case IORING_OP_FILES_UPDATE:
        forget_slots(ring, host, (uint32_t)entry.offset, entry.length, false);
        break;
    case OP_MESSAGE:
        if (entry.address == MESSAGE_SENDS_FILE)
            describe_passing(ring, host, &entry, request);
        else if (entry.address)
            request->gap = "an io_uring sent a kind of message that readscope does not know";
        break;
    default:
        break;
    }
    if (entry.opcode >= OP_KNOWN || entry.flags & ~ENTRY_FLAGS_KNOWN)
        request->gap = "an io_uring request has an opcode or flag that readscope does not know";
    bool is_wide = entry.opcode == OP_WIDE_NOP || entry.opcode == OP_WIDE_COMMAND;
    return is_wide && ring->parameters.flags & RING_SETUP_SQE_MIXED ? 2 : 1;
}
