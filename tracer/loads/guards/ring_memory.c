/*
 * Memory that io_uring requests point to. A plain buffer in a mapping is redirected in its entry
 * for as long as the submitting call lasts. Anything else that is guarded loses its guard.
 */
#include "common/call_memory.h"
#include "tracer/loads/guards/buffers.h"
#include "tracer/loads/guards/spans.h"
#include "tracer/loads/guards/state.h"
#include "tracer/loads/host.h"

#include <linux/io_uring.h>
#include <sys/syscall.h>

enum {
    OP_SEND_ZERO_COPY = 47,
    OP_SENDMSG_ZERO_COPY = 48
};

static void give_up(void *context, const struct call_buffer *buffer)
{
    (void)context;
    if (buffer->use & BUFFER_WRITTEN && !(buffer->use & BUFFER_UNSIZED))
        guards_buffer_released(buffer->address, buffer->size);
    guards_lift_range(buffer->address, buffer->size);
}

static bool copy_in(void *context, void *to, uintptr_t from, size_t size)
{
    (void)context;
    return host_copy_in(to, from, size);
}

/* The system call whose second and third arguments are like the entry's address and length. */
static long similar_call(uint8_t opcode)
{
    switch (opcode) {
    case IORING_OP_READ:
    case IORING_OP_READ_FIXED:
    case IORING_OP_RECV:
        return SYS_read;
    case IORING_OP_WRITE:
    case IORING_OP_WRITE_FIXED:
    case IORING_OP_SEND:
    case OP_SEND_ZERO_COPY:
        return SYS_write;
    case IORING_OP_READV:
        return SYS_readv;
    case IORING_OP_WRITEV:
        return SYS_writev;
    case IORING_OP_RECVMSG:
        return SYS_recvmsg;
    case IORING_OP_SENDMSG:
    case OP_SENDMSG_ZERO_COPY:
        return SYS_sendmsg;
    default:
        return -1;
    }
}

static bool redirect_entry(struct ring_patches *patches, uintptr_t place,
                           const struct io_uring_sqe *entry, uint32_t ordinal)
{
    bool is_read = entry->opcode == IORING_OP_WRITE || entry->opcode == IORING_OP_SEND;
    bool is_written = entry->opcode == IORING_OP_READ || entry->opcode == IORING_OP_RECV;
    struct guard guard;
    if ((!is_read && !is_written) || guards_by_page || patches->count == RING_PATCH_LIMIT ||
        !guards_piece(entry->addr, entry->addr + entry->len, &guard) || !guard.source ||
        guard_size(&guard) != entry->len)
        return false;
    uintptr_t real = guard_real_start(&guard);
    place += offsetof(struct io_uring_sqe, addr);
    patches->patches[patches->count++] =
        (struct ring_patch){place, entry->addr, is_read ? entry->len : 0, ordinal};
    return host_copy_out(place, &real, sizeof real);
}

void guards_ring_entry(struct ring_patches *patches, uintptr_t place, uint32_t ordinal)
{
    struct io_uring_sqe entry;
    if (!guards_in_use || !host_copy_in(&entry, place, sizeof entry) ||
        redirect_entry(patches, place, &entry, ordinal))
        return;
    long arguments[6] = {entry.fd, entry.addr, entry.len};
    struct call_walk walk = {similar_call(entry.opcode), arguments, .copy_in = copy_in,
                             .visit = give_up};
    /* Of another request it is known only that these two fields may be pointers. */
    if (walk.number < 0) {
        arguments[0] = 0;
        arguments[2] = entry.addr2;
    }
    call_memory_before(&walk);
}

void guards_ring_entered(const struct ring_patches *patches, const struct program_call *call,
                         long submitted)
{
    for (const struct ring_patch *patch = patches->patches;
         patch < patches->patches + patches->count; patch++) {
        host_copy_out(patch->place, &patch->address, sizeof patch->address);
        if (patch->ordinal < submitted && patch->bytes_read)
            spans_record_kernel_load(patch->address, patch->address + patch->bytes_read,
                                     call->stack(call));
    }
}
