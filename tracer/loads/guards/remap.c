/* mremap: the program's call moves its own mapping, and the second mapping follows. */
#include "tracer/loads/guards/engine.h"

struct remap {
    uintptr_t from, to;
    size_t old_size, new_size;
    int flags;
    bool keeps_source;
};

/* Returns the second address for `guard`, which continues `old`; or 0, with `old` as it was. */
static uintptr_t follow(const struct remap *remap, const struct guard *old,
                        const struct guard *guard)
{
    uintptr_t real = guard_real_start(old);
    size_t old_size = remap->old_size ? guard_size(old) : 0, size = guard_size(guard);
    if (guard->start == old->start && !raw_failed(host_call(SYS_mremap, real, old_size, size, 0)))
        return real;
    uintptr_t place = reserve_place(guard->start, size);
    int flags = MREMAP_MAYMOVE | (remap->flags & MREMAP_DONTUNMAP) | (place ? MREMAP_FIXED : 0);
    long result = host_call(SYS_mremap, real, old_size, size, flags, place);
    if (raw_failed(result) && place)
        host_call(SYS_munmap, place, size);
    return raw_failed(result) ? 0 : result;
}

static void leave_unguarded(const struct remap *remap, const struct guard *old,
                            const struct guard *guard)
{
    gap_unguarded(((const struct mapped_file *)old->source)->path);
    host_call(SYS_mprotect, guard->start, guard_size(guard), guard->protection);
    if (remap->old_size && old->displacement)
        move_pages_to(guard->start, guard_real_start(old), guard_size(old), remap->keeps_source);
}

static void move_guard(const struct remap *remap, const struct guard *old)
{
    struct guard guard = *old;
    guard.start = remap->to + (old->start - remap->from);
    guard.end = remap->to + (old->end - remap->from);
    if (old->end >= remap->from + remap->old_size)
        guard.end = remap->to + remap->new_size;

    uintptr_t real = 0;
    if (guard_table_reserve(&guards->table, 4))
        real = old->displacement ? follow(remap, old, &guard) : guard.start;
    if (real)
        ((struct mapped_file *)guard.source)->mapped_bytes += guard_size(&guard);
    else
        leave_unguarded(remap, old, &guard);
    if (!remap->keeps_source)
        guard_forget(old);
    guard.displacement = real - guard.start;
    if (real)
        guard_add(guard);
}

/* The program's half of a guard stays whole when it is reprotected, so the kernel cannot tell. */
static bool would_span_mappings(const struct remap *remap)
{
    struct guard first, second;
    uintptr_t end = remap->from + remap->old_size;
    return remap->new_size > remap->old_size &&
           guard_table_piece(&guards->table, remap->from, end, &first) &&
           guard_table_piece(&guards->table, first.end, end, &second) &&
           first.protection != second.protection;
}

static void follow_result(const struct remap *remap)
{
    size_t kept = MIN(remap->old_size, remap->new_size);
    if (remap->to != remap->from)
        guards_discard(remap->to, remap->to + remap->new_size);
    guards_discard(remap->from + kept, remap->from + remap->old_size);
    if (remap->to == remap->from && remap->new_size <= remap->old_size)
        return;
    /* From a size of zero, the call maps the same pages again. */
    FOR_EACH_GUARD(piece, remap->from, remap->from + (kept ? kept : page_size()))
        move_guard(remap, &piece);
}

static bool is_one_paged_mapping(const struct remap *remap)
{
    uintptr_t end = remap->from + remap->old_size, covered = remap->from;
    struct guard first;
    if (!guard_table_piece(&guards->table, remap->from, end, &first))
        return false;
    FOR_EACH_PAGED(piece, remap->from, end)
        if (piece.start == covered && piece.source == first.source &&
            piece.protection == first.protection)
            covered = piece.end;
    return covered == end;
}

long guards_remap_tail(const long arguments[6], size_t head)
{
    const uintptr_t tail = arguments[0] + head;
    const size_t old_size = arguments[1] - head, new_size = arguments[2] - head;
    const int flags = arguments[3];
    if (!(flags & (MREMAP_FIXED | MREMAP_DONTUNMAP))) {
        long result = host_call(SYS_mremap, tail, old_size, new_size, 0);
        if (result != -ENOMEM || !(flags & MREMAP_MAYMOVE))
            return raw_failed(result) ? result : arguments[0];
    }
    long place = flags & MREMAP_FIXED ? arguments[4]
                                      : host_call(SYS_mmap, 0, arguments[2], PROT_NONE,
                                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (raw_failed(place))
        return place;
    long result =
        host_call(SYS_mremap, tail, old_size, new_size, flags | MREMAP_FIXED, place + head);
    if (raw_failed(result) && !(flags & MREMAP_FIXED))
        host_call(SYS_munmap, place, arguments[2]);
    return raw_failed(result) ? result : place;
}

/*
 * Opening pages splits a mapping, and the kernel may not join the parts again once the program has
 * stored to them. It resizes only one part, so that is done to the last page, and the rest follows.
 */
static long remap_in_parts(const struct remap *remap, uintptr_t wanted)
{
    const size_t kept = MIN(remap->old_size, remap->new_size), head = kept - page_size();
    uintptr_t place = guards_remap_tail(
        (long[6]){remap->from, kept, remap->new_size, remap->flags, wanted}, head);
    if (raw_failed(place) || place == remap->from)
        return place;
    size_t moved = move_pages_to(place, remap->from, head, remap->keeps_source);
    if (moved < head) { /* a call that fails has changed nothing */
        move_pages_to(remap->from, place, moved, false);
        move_pages_to(remap->from + head, place + head, page_size(), false);
        host_call(SYS_munmap, place, remap->new_size);
        return -ENOMEM;
    }
    if (remap->old_size > kept)
        host_call(SYS_munmap, remap->from + kept, remap->old_size - kept);
    return place;
}

static long remap_locked(struct remap *remap, const long arguments[6])
{
    if (would_span_mappings(remap))
        return -EFAULT;
    guards_will_change();
    pages_close(remap->from, remap->from + remap->old_size);
    long result = guard_host->call(SYS_mremap, arguments);
    if (result == -EFAULT && is_one_paged_mapping(remap))
        result = remap_in_parts(remap, arguments[4]);
    remap->to = result;
    if (!raw_failed(result))
        follow_result(remap);
    return result;
}

long mappings_remap(const long arguments[6])
{
    struct remap remap = {
        .from = arguments[0],
        .old_size = page_up(arguments[1]),
        .new_size = page_up(arguments[2]),
        .flags = arguments[3],
        .keeps_source = !arguments[1] || (arguments[3] & MREMAP_DONTUNMAP),
    };
    if (!guards_in_use || remap.from % page_size() || remap.from + remap.old_size < remap.from)
        return guard_host->call(SYS_mremap, arguments);

    struct moving_buffers moving;
    GUARDS_LOCKED;
    buffers_detach(&moving, remap.from, remap.old_size);
    FOR_EACH_GUARD(piece, remap.from, remap.from + (remap.old_size ? remap.old_size : 1))
        if (piece.flags & GUARD_BUFFER_PAGES)
            guards_restore(piece.start, page_up(piece.end), true);
    long result = remap_locked(&remap, arguments);
    if (raw_failed(result))
        buffers_attach(&moving, remap.from, remap.old_size);
    else
        buffers_attach(&moving, result, remap.new_size);
    return result;
}
