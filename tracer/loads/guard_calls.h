/* System calls in a process that has guarded memory: what the shim calls. */
#pragma once

#include "common/trace/format.h"

#include <stdbool.h>
#include <stddef.h>

struct program_call {
    long number;
    long arguments[6];
    uint32_t (*stack)(const struct program_call *); /* the stack id, for loads the kernel makes */
    long (*perform)(const struct program_call *, const long arguments[6]);
};

/* What a descriptor that is being mapped or read holds. */
struct guard_file {
    uint32_t id; /* 0 for one whose loads are not traced */
    uint64_t size;
    const char *path;
};

void guards_start(enum trace_load_mode mode, uint64_t buffer_threshold);

/* Set once any memory is guarded. Until then only the two calls below it are needed. */
extern bool guards_in_use;

/* Carries out a call of the role SYSCALL_MEMORY. `file` is for mmap. */
long guards_memory_call(const struct program_call *call, const struct guard_file *file);

/* One read has filled these bytes from the file, or the program has asked to watch them. */
void guards_buffer_filled(uintptr_t address, size_t length, const struct guard_file *file,
                          uint64_t offset, bool asked_for);

/*
 * Calls call->perform with every pointer into guarded memory redirected, also inside iovecs,
 * message headers and argv, and records what the kernel read. `perform` may run the program's
 * signal handlers, which may come here again or never return, so no lock is held across it.
 */
long guards_perform(const struct program_call *call);

/* Where the program's byte at `address` really is; `size` shrinks to what follows it there. */
uintptr_t guards_real_address(uintptr_t address, size_t *size);

/* The kernel will use this memory at its own address, so it loses its guard. Writes a gap. */
void guards_lift_range(uintptr_t address, size_t size);

/* A phase has started: in page mode, each page's next touch is a first one. */
void guards_phase_changed(void);

/* Stops guarding, for good: the program runs on at full speed. */
void guards_lift(void);

void guards_before_fork(void);
void guards_after_fork(bool in_child);
