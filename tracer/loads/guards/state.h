/* The traced process's one table of guards, and the lock and sequence count that protect it. */
#pragma once

#include "common/trace/format.h"
#include "tracer/loads/guards/lookup.h"
#include "tracer/loads/guards/table.h"

extern struct guard_table guards;

/* `--loads page`: guards have no second address, and pages are opened where they are. */
extern bool guards_by_page;

/*
 * Functions that are documented as "locked" run between these. They call guards_will_change before
 * they change a table or a mapping, which makes readers wait until the lock is released.
 */
void guards_lock(void);
void guards_will_change(void);
void guards_unlock(void);

/*
 * Read without the lock:
 *     do { version = guards_read_begin(); ... } while (guards_changed(version))
 */
uint64_t guards_read_begin(void);

static inline bool guards_changed(uint64_t version)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return __atomic_load_n(&guards_generation, __ATOMIC_RELAXED) != version;
}

/* guard_table_next and guard_table_piece for a caller without the lock. */
bool guards_next(uintptr_t address, struct guard *guard);
bool guards_piece(uintptr_t start, uintptr_t end, struct guard *piece);

/* Walks the pieces of a table in [from, to). The body may change the table. */
#define FOR_EACH_PIECE(piece, table, from, to)                                                     \
    for (struct guard piece = {.end = (from)}; guard_table_piece(table, (piece).end, to, &(piece));)
