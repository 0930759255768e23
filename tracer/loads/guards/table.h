/* Disjoint address ranges with the file bytes that each holds. */
#pragma once

#include "arch/libc.h"

enum guard_flag {
    GUARD_NOT_INHERITED = 2, /* MADV_DONTFORK */
    GUARD_BUFFER_PAGES = 4,  /* ordinary memory, guarded for the buffers in it */
    GUARD_HAS_HOLES = 8,     /* a buffer with overwritten bytes inside it */
};

struct guard {
    uintptr_t start, end;
    intptr_t displacement; /* from the program's address to where the bytes really are */
    uint64_t offset;       /* in the file, of `start` */
    void *source;          /* a struct mapped_file, or NULL */
    uint32_t file;
    uint8_t protection; /* the PROT_ bits that the program believes in */
    uint8_t flags;
};

static inline size_t guard_size(const struct guard *guard)
{
    return guard->end - guard->start;
}

static inline uintptr_t guard_real_start(const struct guard *guard)
{
    return guard->start + guard->displacement;
}

/* Starts zeroed. */
struct guard_table {
    struct guard_array *array;
    size_t count;
};

/*
 * Copies out the lowest guard that ends after `address`; false if there is none. While another
 * thread changes the table this gives a wrong answer but does no harm, so a sequence count can
 * stand in for a lock.
 */
bool guard_table_next(const struct guard_table *table, uintptr_t address, struct guard *guard);

/* The part in [start, end) of the lowest guard that overlaps it. */
bool guard_table_piece(const struct guard_table *table, uintptr_t start, uintptr_t end,
                       struct guard *piece);

/* The end of the highest guard that ends at or before `address`, or 0. */
uintptr_t guard_table_end_below(const struct guard_table *table, uintptr_t address);

/*
 * `put` replaces whatever it overlaps, and joins neighbours that continue it; to reprotect a piece,
 * put it back changed. Both fail, changing nothing, only when memory runs out.
 */
bool guard_table_put(struct guard_table *table, struct guard guard);
bool guard_table_remove(struct guard_table *table, uintptr_t start, uintptr_t end);

/* After this succeeds, that many more guards fit without allocating. A change adds two at most. */
bool guard_table_reserve(struct guard_table *table, size_t more);

bool guard_table_copy(struct guard_table *to, const struct guard_table *from);
void guard_table_free(struct guard_table *table);
