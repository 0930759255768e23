/* The shim's ways in, apart from guards_perform and the look-ups. */
#include "tracer/loads/guard_calls.h"

#include "common/raw_memory.h"
#include "tracer/loads/guards/buffers.h"
#include "tracer/loads/guards/gaps.h"
#include "tracer/loads/guards/mappings.h"
#include "tracer/loads/guards/pages.h"
#include "tracer/loads/guards/pins.h"
#include "tracer/loads/guards/placement.h"
#include "tracer/loads/guards/state.h"

#include <errno.h>

bool guards_in_use;

void guards_start(enum trace_load_mode mode, uint64_t buffer_threshold)
{
    guards_stopped = mode == TRACE_LOADS_OFF;
    guards_by_page = mode == TRACE_LOADS_PAGE;
    /* The calls that are under way must be known by the time that the first buffer is filled. */
    guards_in_use = buffers_in_use = buffer_threshold && !guards_stopped;
}

static long carry_out(struct program_call *call, const struct guard_file *file)
{
    switch (call->number) {
    case SYS_mmap:
        return mappings_map(call->arguments, file);
    case SYS_munmap:
        return mappings_unmap(call->arguments);
    case SYS_mremap:
        return mappings_remap(call->arguments);
    case SYS_brk:
        return mappings_set_break(call->arguments);
    case SYS_shmat:
        return mappings_attach(call->arguments);
    default:
        return mappings_apply(call);
    }
}

long guards_memory_call(struct program_call *call, const struct guard_file *file)
{
    long result = carry_out(call, file);
    bool maps = call->number == SYS_mmap || call->number == SYS_mprotect ||
                (call->number == SYS_mremap && (call->arguments[3] & MREMAP_MAYMOVE));
    return result == -ENOMEM && maps && limits_make_room() ? carry_out(call, file) : result;
}

void guards_lift_range(uintptr_t address, size_t size)
{
    struct guard piece;
    if (!guards_piece(address, address + size, &piece))
        return;
    guards_lock();
    guards_restore(page_down(address), page_up(address + size), true);
    guards_unlock();
}

void guards_stop(const char *why)
{
    guards_lock();
    guards_stopped = true;
    gap_stop_reason = why;
    if (guards.count)
        gap_stopped();
    guards_restore(0, UINTPTR_MAX, false);
    guards_unlock();
}

void guards_phase_changed(void)
{
    if (!guards_by_page)
        return;
    guards_lock();
    pages_start_over();
    guards_unlock();
}

void guards_before_fork(void)
{
    guards_lock();
}

static void become_child(void)
{
    pins_after_fork();
    FOR_EACH_PIECE(piece, &guards, 0, UINTPTR_MAX) {
        if (piece.flags & GUARD_NOT_INHERITED) {
            buffers_forget(piece.start, piece.end);
            guard_forget(&piece);
        }
    }
    if (guards_by_page)
        pages_start_over();
}

void guards_after_fork(bool in_child)
{
    if (in_child)
        become_child();
    guards_unlock();
}
