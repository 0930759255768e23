/* Ordinary memory that holds a copy of a file's bytes, whose loads count as the file's. */
#pragma once

#include "tracer/loads/guards/lookup.h"
#include "tracer/loads/guards/table.h"

/* Set once buffers have been asked for. Any page may then be guarded at any moment. */
extern bool buffers_in_use;

/* The address past the highest byte that was ever watched; freeing above it concerns nobody. */
extern uintptr_t buffers_highest;

/* Locked. `buffer` gives the range, file and offset. Returns why it is not watched whole, or NULL.
 */
const char *buffers_watch(struct guard buffer);

/* Locked. These bytes are no longer a file's; true if any was. */
bool buffers_forget(uintptr_t start, uintptr_t end);

/* Takes the guards off the pages that no longer hold any watched byte. */
void buffers_release_idle_pages(void);

/* Narrows the span of a guard's pages to what `address` lies in. Under the sequence count. */
void buffers_narrow_span(uintptr_t address, struct guard_span *span);

bool buffers_overlap(uintptr_t start, uintptr_t end);

/* Locked. Memory that realloc or mremap may move is unguarded meanwhile. */
struct moving_buffers {
    struct guard_table buffers;
    uintptr_t start;
};
void buffers_detach(struct moving_buffers *moving, uintptr_t start, size_t size);
void buffers_attach(struct moving_buffers *moving, uintptr_t start, size_t size);
