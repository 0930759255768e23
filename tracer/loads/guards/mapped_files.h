/* The files behind guarded mappings, and how long they are now. */
#pragma once

#include "tracer/loads/guard_calls.h"
#include "tracer/loads/guards/table.h"

/* A guard's `source`. Its memory is reused but never unmapped, so a stale reader does no harm. */
struct mapped_file {
    struct mapped_file *next_free;
    uint64_t mapped_bytes;
    uint64_t size;
    uint64_t checked_ns;
    uint64_t checked_epoch;
    uint64_t device, inode;
    uint32_t id;
    int fd; /* which the program may have closed or reused since */
    bool resizable;
    char path[];
};

/* Locked. A record lives while it has bytes mapped. `acquire` gives NULL when out of memory. */
struct mapped_file *mapped_file_acquire(const struct guard_file *file, int fd, size_t bytes);
void mapped_file_release(struct mapped_file *file, size_t bytes);

/* The size of a guard's file, asked for again if it is old or `address` lies beyond it. */
uint64_t mapped_file_size(const struct guard *guard, uintptr_t address);

/* Any file's size may have changed; `fd`, unless negative, is one that was resized. */
void mapped_files_doubt_sizes(int fd);
