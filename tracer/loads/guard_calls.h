/* System calls in a process that has guarded memory: what the shim calls. */
#pragma once

#include "common/trace/format.h"
#include "tracer/loads/guards/table.h"

#include <stdbool.h>
#include <stddef.h>

struct program_call {
    long number;
    long arguments[6];
    uint32_t (*stack)(const struct program_call *); /* the stack id, for loads the kernel makes */
    long (*perform)(const struct program_call *, const long arguments[6]);
};

/* What a descriptor that is being mapped holds. */
struct guard_file {
    uint32_t id; /* 0 for one whose loads are not traced */
    uint64_t size;
    const char *path;
};

void guards_start(enum trace_load_mode mode, uint64_t buffer_threshold);

/* Set once memory is guarded, or may be at any moment. Until then guards_perform is not needed. */
extern bool guards_in_use;

/* Carries out a call of the role SYSCALL_MEMORY. `file` is for mmap. */
long guards_memory_call(struct program_call *call, const struct guard_file *file);

/* This range now holds the file's bytes from `offset` on. Returns why not all of it can be watched,
 * or NULL. */
const char *guards_buffer_filled(struct guard buffer);

/* Takes the guards off the pages that no longer hold any watched byte. */
void guards_release_idle_pages(void);

/* A quick test that takes no lock: false if no buffer lies at or above this address. */
bool guards_may_have_buffer_from(uintptr_t address);

/* From `address` to the end of the first buffer that lies in this range, or 0 if none does. */
size_t guards_buffer_extent(uintptr_t address, size_t size);

/* The program has freed this memory, or no longer wants it watched. */
void guards_buffer_released(uintptr_t address, size_t size);

/* Around a realloc: the block's buffers are unguarded, and then watched wherever it ends up. */
struct moving_buffers {
    struct guard_table buffers;
    uintptr_t start;
};
void guards_buffers_leave(struct moving_buffers *moving, uintptr_t address, size_t size);
void guards_buffers_arrive(struct moving_buffers *moving, uintptr_t address, size_t size);

/*
 * Calls call->perform with every pointer into guarded memory redirected, also inside iovecs,
 * message headers and argv, and records what the kernel read. `perform` may run the program's
 * signal handlers, which may come here again or never return, so no lock is held across it.
 */
long guards_perform(const struct program_call *call);

/* Give each entry that an io_uring_enter may submit to the first, and its result to the second. */
enum {
    RING_PATCH_LIMIT = 32
};
struct ring_patches {
    size_t count; /* starts at 0 */
    struct ring_patch {
        uintptr_t place, address;
        uint32_t bytes_read, ordinal;
    } patches[RING_PATCH_LIMIT];
};
void guards_ring_entry(struct ring_patches *patches, uintptr_t place, uint32_t ordinal);
void guards_ring_entered(const struct ring_patches *patches, const struct program_call *call,
                         long submitted);

/* Takes the result of process_vm_readv or _writev, which the other side's guards may have cut. */
long guards_finish_remote_copy(const struct program_call *call, long result);

/* The thread's alternate signal stack is now this range, which may be empty. */
void guards_alternate_stack(uintptr_t start, size_t size);
void guards_coroutine_stack(uintptr_t start, size_t size);

/* A thread is about to start, with its stack from `stack` up to its thread-local storage. */
void guards_thread_starting(uintptr_t stack, uintptr_t storage);

/* Where the program's byte at `address` really is; `size` shrinks to what follows it there. */
uintptr_t guards_real_address(uintptr_t address, size_t *size);

/* The kernel will use this memory at its own address, so it loses its guard. Writes a gap. */
void guards_lift_range(uintptr_t address, size_t size);

/* A phase has started: in page mode, each page's next touch is a first one. */
void guards_phase_changed(void);

/*
 * Stops guarding, for good: the program runs on at full speed. `why` is a constant sentence with
 * cause and remedy, or NULL. It becomes a gap once there is something that would have been guarded.
 */
void guards_stop(const char *why);

void guards_before_fork(void);
void guards_after_fork(bool in_child);
