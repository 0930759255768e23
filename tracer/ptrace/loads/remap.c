/* mremap: the program's mapping and the second one go through the same change. */
#include "common/raw_memory.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/loads/mappings.h"
#include "tracer/ptrace/loads/pages.h"
#include "tracer/ptrace/process/inject.h"
#include "tracer/ptrace/process/tracee.h"

#include <errno.h>

struct remap {
    uintptr_t start;
    size_t old_size, new_size;
    long flags;
};

/* Records where the mapping is now. Its file is held meanwhile, since no guard points at it. */
static void place_guard(struct task *task, struct guard guard, uintptr_t start, size_t size,
                        uintptr_t real, size_t vacated)
{
    struct guarded *guarded = task->space->guarded;
    struct mapped_file *file = mapped_file_keep(guard.source);
    guarded->lifts++;
    guard_table_remove(&guarded->table, guard.start, guard.start + vacated);
    if (start != guard.start) {
        pages_forget(task, guard.start, guard.start + vacated);
        guarded_discard(task, start, start + size);
    }
    guard.start = start;
    guard.end = start + size;
    guard.displacement = real - start;
    guard_table_put(&guarded->table, guard);
    guarded_add_file(guarded, file);
}

/* The second mapping grows first, since that is easily undone. Returns the call's result. */
static long resize_or_move(struct task *task, const struct remap *remap, struct guard guard)
{
    long real = guard_real_start(&guard);
    if (remap->new_size > remap->old_size)
        real =
            inject_call(task, SYS_mremap, real, remap->old_size, remap->new_size, MREMAP_MAYMOVE);
    if (raw_failed(real))
        return real;
    long result = inject_call6(task, SYS_mremap, task->call.arguments);
    size_t size = raw_failed(result) ? remap->old_size : remap->new_size;
    size_t mapped = MAX(remap->old_size, remap->new_size);
    if (size < mapped)
        inject_call(task, SYS_munmap, real + size, mapped - size);
    place_guard(task, guard, raw_failed(result) ? guard.start : (uintptr_t)result, size, real,
                remap->old_size);
    return result;
}

static long move_and_keep(struct task *task, const struct remap *remap, struct guard guard)
{
    long result = inject_call6(task, SYS_mremap, task->call.arguments);
    if (raw_failed(result))
        return result;
    long real = inject_call(task, SYS_mremap, guard_real_start(&guard), remap->old_size,
                            remap->old_size, MREMAP_MAYMOVE | MREMAP_DONTUNMAP);
    if (raw_failed(real)) {
        inject_call(task, SYS_munmap, result, remap->old_size);
        return real;
    }
    place_guard(task, guard, result, remap->old_size, real, 0);
    return result;
}

/* The program's mapping stays whole when a part is reprotected, so the kernel cannot tell. */
static bool would_span_mappings(const struct task *task, const struct remap *remap,
                                const struct guard *first)
{
    struct guard second;
    return remap->new_size > remap->old_size &&
           guard_table_piece(&task->space->guarded->table, first->end,
                             remap->start + remap->old_size, &second) &&
           second.protection != first->protection;
}

/* Returns whether it has carried out the call. */
static bool remap_guarded(struct task *task, const struct remap *remap)
{
    /* From a size of 0, the call maps the same pages again. */
    uintptr_t end = remap->start + MAX(remap->old_size, page_size());
    struct guard guard;
    if (!guard_table_piece(&task->space->guarded->table, remap->start, end, &guard))
        return false;
    bool is_refused = would_span_mappings(task, remap, &guard);
    if (!is_refused && (guard.start != remap->start || guard.end != end)) {
        guarded_lift(task, remap->start, end, true);
        return false;
    }
    pages_close(task, guard.start, guard.end);
    inject_skip_call(task);
    if (is_refused)
        tracee_set_result(task, -EFAULT);
    else if (remap->flags & MREMAP_DONTUNMAP)
        tracee_set_result(task, move_and_keep(task, remap, guard));
    else
        tracee_set_result(task, resize_or_move(task, remap, guard));
    return true;
}

static void finish_and_discard(struct task *task, uintptr_t start, size_t size)
{
    if (guarded_overlaps(task, start, size) && !raw_failed(inject_finish_call(task)))
        guarded_discard(task, start, start + size);
}

void mappings_remap(struct task *task)
{
    const long *arguments = task->call.arguments;
    const struct remap remap = {arguments[0], page_up(arguments[1]), page_up(arguments[2]),
                                arguments[3]};
    if (remap.new_size <= remap.old_size && !(remap.flags & ~MREMAP_MAYMOVE))
        finish_and_discard(task, remap.start + remap.new_size, remap.old_size - remap.new_size);
    else if (!remap_guarded(task, &remap) && remap.flags & MREMAP_FIXED)
        finish_and_discard(task, arguments[4], remap.new_size);
}
