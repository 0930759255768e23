/* The calls that create and remove mappings. Each returns what the program should see. */
#include "tracer/loads/guards/engine.h"

#include <sys/shm.h>

static long map_with(const long arguments[6], uintptr_t address, int flags)
{
    return host_call(SYS_mmap, address, arguments[1], arguments[2], flags, arguments[4],
                     arguments[5]);
}

/* This range is new, so a guard in it is left from shmdt or from a call that was not seen. */
static long claim_fresh(long start, size_t size)
{
    if (!raw_failed(start) && guards_overlap(start, start + page_up(size))) {
        GUARDS_LOCKED;
        guards_discard(start, start + page_up(size));
    }
    return start;
}

static long map_replacing(const long arguments[6], int flags)
{
    uintptr_t start = arguments[0], end = start + page_up(arguments[1]);
    if (!(flags & MAP_FIXED) || !guards_overlap(start, end))
        return claim_fresh(map_with(arguments, start, flags), arguments[1]);
    GUARDS_LOCKED;
    guards_will_change();
    long result = map_with(arguments, start, flags);
    if (!raw_failed(result))
        guards_discard(start, end);
    return result;
}

/* Locked. */
static bool close_mapping(struct guard guard, const struct guard_file *file)
{
    guard.file = file->id;
    guard.protection &= PROT_READ | PROT_WRITE;
    guard.protection |= guard.protection ? PROT_READ : 0;
    if (!guard_table_reserve(&guards->table, 2) ||
        !(guard.source = mapped_file_acquire(file, guard_size(&guard))))
        return false;
    guards_will_change();
    if (host_call(SYS_mprotect, guard.start, guard_size(&guard), PROT_NONE) != 0) {
        mapped_file_release(guard.source, guard_size(&guard));
        return false;
    }
    guard_add(guard);
    return true;
}

static bool guard_mapping(uintptr_t start, const long arguments[6], const struct guard_file *file)
{
    int flags = arguments[3];
    size_t size = page_up(arguments[1]);
    long real = start;
    if (!guards_by_page) {
        if (flags & MAP_LOCKED)
            host_call(SYS_munlock, start, size);
        real = map_with(arguments, preferred_place(start),
                        flags & ~(MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_LOW_ADDRESS));
        if (raw_failed(real))
            return false;
    }
    struct guard guard = {start, start + size, real - start, arguments[5],
                          .protection = arguments[2]};
    guards_lock();
    bool guarded = limits_allow_guard() && close_mapping(guard, file);
    guards_unlock();
    if (!guarded && guard.displacement)
        host_call(SYS_munmap, real, size);
    return guarded;
}

static long map(const long arguments[6], const struct guard_file *file)
{
    int flags = arguments[3];
    if (file)
        gap_say(guards->stop_reason);
    if (!file || guards->stopped)
        return map_replacing(arguments, flags);
    long start = map_replacing(arguments, guards_by_page ? flags : flags & ~MAP_POPULATE);
    if (!raw_failed(start) && !guard_mapping(start, arguments, file) && !guards->stopped)
        gap_unguarded(file->path);
    return start;
}

/* Locked. There is no descriptor to map again, so a private mapping moves, and leaves a blank. */
static bool adopt(struct guard guard, bool is_shared, const struct guard_file *file)
{
    const int moving = MREMAP_MAYMOVE | MREMAP_FIXED;
    size_t size = guard_size(&guard);
    uintptr_t real = reserve_place(guard.start, size);
    if (!real)
        return false;
    if (raw_failed(host_call(SYS_mremap, guard.start, is_shared ? 0 : size, size, moving, real))) {
        host_call(SYS_munmap, real, size);
        return false;
    }
    if (!is_shared)
        host_call(SYS_mmap, guard.start, size, PROT_NONE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
    guard.displacement = real - guard.start;
    if (close_mapping(guard, file))
        return true;
    move_pages_to(guard.start, real, size, false);
    return false;
}

void guards_adopt(struct guard guard, bool is_shared, const struct guard_file *file)
{
    guards_lock();
    if (!limits_allow_guard())
        gap_say(guards->stop_reason);
    else if (!(guards_by_page ? close_mapping(guard, file) : adopt(guard, is_shared, file)))
        gap_unguarded(file->path);
    guards_unlock();
    limits_follow(&(struct program_call){.number = SYS_mmap}, 0);
}

static long unmap(const long arguments[6])
{
    uintptr_t start = arguments[0], end = start + page_up(arguments[1]);
    thread_memory_forget(start, end);
    if (!guards_overlap(start, end))
        return host_call(SYS_munmap, start, arguments[1]);
    GUARDS_LOCKED;
    guards_will_change();
    long result = host_call(SYS_munmap, start, arguments[1]);
    if (result == 0)
        guards_discard(start, end);
    return result;
}

static long set_break(const long arguments[6])
{
    if (!buffers_in_use)
        return host_call(SYS_brk, arguments[0]);
    GUARDS_LOCKED;
    long before = host_call(SYS_brk, 0), after = host_call(SYS_brk, arguments[0]);
    if (after < before)
        guards_discard(page_up(after), page_up(before));
    return after;
}

/* The segment's size is asked for in the host's own process, which may have no access to it. */
static long attach_segment(const long arguments[6])
{
    struct shmid_ds segment = {0};
    long start = guard_host->call(SYS_shmat, arguments);
    if (guards_in_use)
        raw_syscall(SYS_shmctl, arguments[0], IPC_STAT, &segment);
    return claim_fresh(start, segment.shm_segsz);
}

static long carry_out(struct program_call *call, const struct guard_file *file)
{
    switch (call->number) {
    case SYS_mmap:
        return map(call->arguments, file);
    case SYS_munmap:
        return unmap(call->arguments);
    case SYS_mremap:
        return mappings_remap(call->arguments);
    case SYS_brk:
        return set_break(call->arguments);
    case SYS_shmat:
        return attach_segment(call->arguments);
    case SYS_process_madvise:
        return mappings_advise_process(call);
    default:
        return mappings_apply(call);
    }
}

long guards_memory_call(struct program_call *call, const struct guard_file *file)
{
    long result = carry_out(call, file);
    return limits_follow(call, result) ? carry_out(call, file) : result;
}

bool guards_concerned(const struct program_call *call)
{
    const long *arguments = call->arguments;
    /* From a size of zero, mremap maps the same pages again. */
    bool overlaps = guards_overlap(page_down(arguments[0]), arguments[0] + (arguments[1] ?: 1));
    switch (call->number) {
    case SYS_mmap:
        return overlaps && arguments[3] & MAP_FIXED;
    case SYS_mremap:
        return overlaps || (arguments[3] & MREMAP_FIXED &&
                            guards_overlap(arguments[4], arguments[4] + arguments[2]));
    case SYS_shmat:
        return arguments[2] & SHM_REMAP;
    case SYS_brk:
        return false;
    default:
        return overlaps || call->number == SYS_process_madvise;
    }
}
