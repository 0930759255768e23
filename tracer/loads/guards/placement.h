/* Moves guarded memory to its second address and back. All but the first two are locked. */
#pragma once

#include "arch/page.h"
#include "tracer/loads/guards/table.h"

/*
 * Where the bytes at `address` are wanted: in a part of the address space that programs leave
 * empty, and at the same distance for neighbours, so that what crosses from one guard into the next
 * is still in one piece. It is only a hint.
 */
static inline uintptr_t preferred_place(uintptr_t address)
{
    return address ^ SECOND_MAPPING_BIT;
}

/* Reserves a second address for these pages, or returns 0. */
uintptr_t reserve_place(uintptr_t address, size_t size);

/* Moves pages that may be several of the kernel's mappings. Returns how many bytes were moved. */
size_t move_pages_to(uintptr_t to, uintptr_t from, size_t size, bool keep_source);

/* Enters a guard whose memory is in place. Reserve room in the table first. */
void guard_add(struct guard guard);

/* Takes a piece out of the table, and leaves its memory alone. */
void guard_forget(const struct guard *piece);

/* The program's memory in this range is gone: discards the guards and what they held. */
void guards_discard(uintptr_t start, uintptr_t end);

/* Gives the program its memory back in this range. With `tell`, the trace gets a gap for it. */
void guards_restore(uintptr_t start, uintptr_t end, bool tell);
