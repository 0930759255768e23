/*
 * The program keeps the mapping that it asked for, but with no access, so its address, its errors
 * and its line in /proc/self/maps are the kernel's own. The bytes are in a second mapping.
 */
#include "tracer/loads/guards/mappings.h"

#include "common/raw_memory.h"
#include "tracer/loads/guards/buffers.h"
#include "tracer/loads/guards/gaps.h"
#include "tracer/loads/guards/mapped_files.h"
#include "tracer/loads/guards/placement.h"
#include "tracer/loads/guards/state.h"
#include "tracer/loads/guards/thread_memory.h"

#include <sys/shm.h>

bool guards_stopped;

static long map_with(const long arguments[6], uintptr_t address, int flags)
{
    return raw_syscall(SYS_mmap, address, arguments[1], arguments[2], flags, arguments[4],
                       arguments[5]);
}

/* This range is new, so a guard in it is left from shmdt or from a call that was not seen. */
static long claim_fresh(long start, size_t size)
{
    struct guard stale;
    if (!raw_failed(start) && guards_piece(start, start + page_up(size), &stale)) {
        guards_lock();
        guards_discard(start, start + page_up(size));
        guards_unlock();
    }
    return start;
}

static long map_replacing(const long arguments[6], int flags)
{
    uintptr_t start = arguments[0], end = start + page_up(arguments[1]);
    struct guard replaced;
    if (!(flags & MAP_FIXED) || !guards_piece(start, end, &replaced))
        return claim_fresh(map_with(arguments, start, flags), arguments[1]);
    guards_lock();
    guards_will_change();
    long result = map_with(arguments, start, flags);
    if (!raw_failed(result))
        guards_discard(start, end);
    guards_unlock();
    return result;
}

/* Locked. */
static bool close_mapping(struct guard guard, const struct guard_file *file, int fd)
{
    if (!guard_table_reserve(&guards, 2) ||
        !(guard.source = mapped_file_acquire(file, fd, guard_size(&guard))))
        return false;
    guards_will_change();
    if (raw_syscall(SYS_mprotect, guard.start, guard_size(&guard), PROT_NONE) != 0) {
        mapped_file_release(guard.source, guard_size(&guard));
        return false;
    }
    guard_add(guard);
    return true;
}

static bool guard_mapping(uintptr_t start, const long arguments[6], const struct guard_file *file)
{
    int protection = arguments[2] & (PROT_READ | PROT_WRITE), flags = arguments[3];
    size_t size = page_up(arguments[1]);
    long real = start;
    if (!guards_by_page) {
        if (flags & MAP_LOCKED)
            raw_syscall(SYS_munlock, start, size);
        real = map_with(arguments, preferred_place(start),
                        flags & ~(MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT));
        if (raw_failed(real))
            return false;
    }
    struct guard guard = {
        .start = start,
        .end = start + size,
        .displacement = real - start,
        .offset = arguments[5],
        .file = file->id,
        .protection = protection ? protection | PROT_READ : PROT_NONE,
        .flags = (flags & MAP_TYPE) == MAP_PRIVATE ? 0 : GUARD_SHARED,
    };
    guards_lock();
    bool guarded = limits_allow_guard() && close_mapping(guard, file, arguments[4]);
    guards_unlock();
    if (!guarded && guard.displacement)
        raw_syscall(SYS_munmap, real, size);
    return guarded;
}

long mappings_map(const long arguments[6], const struct guard_file *file)
{
    int flags = arguments[3];
    if (file && file->id && !(arguments[2] & PROT_EXEC))
        gap_stopped();
    if (!file || !file->id || guards_stopped || (flags & MAP_ANONYMOUS) ||
        (arguments[2] & PROT_EXEC))
        return map_replacing(arguments, flags);
    long start = map_replacing(arguments, guards_by_page ? flags : flags & ~MAP_POPULATE);
    if (!raw_failed(start) && !guard_mapping(start, arguments, file) && !guards_stopped)
        gap_unguarded(file->path);
    return start;
}

long mappings_unmap(const long arguments[6])
{
    uintptr_t start = arguments[0], end = start + page_up(arguments[1]);
    struct guard piece;
    thread_memory_forget(start, end);
    if (!guards_piece(start, end, &piece))
        return raw_syscall(SYS_munmap, start, arguments[1]);
    guards_lock();
    guards_will_change();
    long result = raw_syscall(SYS_munmap, start, arguments[1]);
    if (result == 0)
        guards_discard(start, end);
    guards_unlock();
    return result;
}

long mappings_set_break(const long arguments[6])
{
    if (!buffers_in_use)
        return raw_syscall(SYS_brk, arguments[0]);
    guards_lock();
    long before = raw_syscall(SYS_brk, 0), after = raw_syscall(SYS_brk, arguments[0]);
    if (after < before)
        guards_discard(page_up(after), page_up(before));
    guards_unlock();
    return after;
}

long mappings_attach(const long arguments[6])
{
    struct shmid_ds segment = {0};
    long start = raw_syscall(SYS_shmat, arguments[0], arguments[1], arguments[2]);
    if (guards_in_use)
        raw_syscall(SYS_shmctl, arguments[0], IPC_STAT, &segment);
    return claim_fresh(start, segment.shm_segsz);
}
