/*
 * Memory that io_uring requests point to. A plain buffer in a mapping is redirected in its entry
 * for as long as the submitting call lasts. Anything else that is guarded loses its guard.
 */
#include "tracer/loads/guards/engine.h"

#include <linux/io_uring.h>

static void give_up(UNUSED const struct call_walk *walk, const struct call_buffer *buffer)
{
    if (buffer->use & BUFFER_WRITTEN && !(buffer->use & BUFFER_UNSIZED))
        guards_buffer_released(buffer->address, buffer->size);
    guards_lift_range(buffer->address, buffer->size);
}

static bool redirect_entry(struct ring_patches *patches, uintptr_t place,
                           const struct io_uring_sqe *entry, uint32_t ordinal)
{
    bool is_read = entry->opcode == IORING_OP_WRITE || entry->opcode == IORING_OP_SEND;
    bool is_written = entry->opcode == IORING_OP_READ || entry->opcode == IORING_OP_RECV;
    struct guard guard;
    if ((!is_read && !is_written) || patches->count == RING_PATCH_LIMIT ||
        !guards_piece(entry->addr, entry->addr + entry->len, &guard) || !guard.source ||
        !guard.displacement || guard_size(&guard) != entry->len)
        return false;
    guards->has_lent_addresses = true;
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
        (patches && redirect_entry(patches, place, &entry, ordinal)))
        return;
    call_memory_of_ring_entry(&entry,
                              (struct call_walk){.copy_in = host_copy_in, .visit = give_up});
}

void guards_ring_entered(const struct ring_patches *patches, const struct program_call *call,
                         long submitted)
{
    FOR_EACH_IN(patch, patches->patches, patches->count) {
        host_copy_out(patch->place, &patch->address, sizeof patch->address);
        if (patch->ordinal < submitted && patch->bytes_read)
            spans_record_kernel_load(patch->address, patch->address + patch->bytes_read,
                                     call->stack(call));
    }
}
