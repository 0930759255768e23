#include "tracer/loads/guards/engine.h"

uintptr_t reserve_place(uintptr_t address, size_t size)
{
    long place = host_call(SYS_mmap, preferred_place(address), size, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return raw_failed(place) ? 0 : place;
}

size_t move_pages_to(uintptr_t to, uintptr_t from, size_t size, bool keep_source)
{
    int flags = MREMAP_MAYMOVE | MREMAP_FIXED | (keep_source ? MREMAP_DONTUNMAP : 0);
    size_t moved = 0, step = size;
    while (moved < size) {
        long result = host_call(SYS_mremap, from + moved, step, step, flags, to + moved);
        if (!raw_failed(result)) {
            moved += step;
            step = size - moved;
        } else if (result == -EFAULT && step > page_size()) {
            step = page_up(step / 2); /* one call moves only one of the kernel's mappings */
        } else {
            break;
        }
    }
    return moved;
}

void guard_add(struct guard guard)
{
    guards_will_change();
    guard_table_put(&guards->table, guard);
    __atomic_store_n(&guards_in_use, true, __ATOMIC_RELEASE);
}

void guard_forget(const struct guard *piece)
{
    guards_will_change();
    if (guard_table_remove(&guards->table, piece->start, piece->end) && piece->source)
        mapped_file_release(piece->source, guard_size(piece));
    if (!piece->displacement)
        pages_forget(piece->start, piece->end);
}

void guards_discard(uintptr_t start, uintptr_t end)
{
    buffers_forget(start, end);
    FOR_EACH_GUARD(piece, start, end) {
        guard_forget(&piece);
        if (piece.displacement)
            host_call(SYS_munmap, guard_real_start(&piece), guard_size(&piece));
    }
}

void guard_move_back(const struct guard *piece)
{
    uintptr_t real = guard_real_start(piece);
    size_t size = guard_size(piece), moved = 0;
    /* A call that is reading the file at the second address can go on doing so. */
    if (piece->source && pins_overlap(piece->start, piece->end))
        moved = move_pages_to(piece->start, real, size, true);
    moved += move_pages_to(piece->start + moved, real + moved, size - moved, false);
    if (moved < size) {
        /* The process is at a limit, which the program's half of the pair counts against. */
        host_call(SYS_munmap, piece->start + moved, size - moved);
        move_pages_to(piece->start + moved, real + moved, size - moved, false);
    }
    pins_wake_futexes(piece->start, piece->end, piece->displacement);
}

void guards_restore(uintptr_t start, uintptr_t end, bool tell)
{
    FOR_EACH_GUARD(piece, start, end) {
        const struct mapped_file *file = piece.source;
        if (tell && file)
            gap_unguarded(file->path);
        if (buffers_forget(piece.start, piece.end) && tell)
            gap_unwatched(NULL, "the program used it in a way that needs it unguarded");
        guard_forget(&piece);
        if (piece.displacement)
            guard_move_back(&piece);
        else
            host_call(SYS_mprotect, piece.start, guard_size(&piece), piece.protection);
    }
}

void guards_lift_range(uintptr_t address, size_t size)
{
    if (!guards_overlap(address, address + size))
        return;
    GUARDS_LOCKED;
    guards_restore(page_down(address), page_up(address + size), true);
}

void guards_give_way(const char *why)
{
    guards_will_change();
    guards->stopped = true;
    guards->stop_reason = why;
    if (guards->table.count)
        gap_say(why);
    guards_restore(0, UINTPTR_MAX, false);
}

void guards_stop(const char *why)
{
    GUARDS_LOCKED;
    guards_give_way(why);
}
