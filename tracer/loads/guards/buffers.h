/* Ordinary memory that holds a copy of a file's bytes, whose loads count as the file's. */
#pragma once

#include "tracer/loads/guard_calls.h"
#include "tracer/loads/guards/lookup.h"

/* Set once buffers have been asked for. Any page may then be guarded at any moment. */
extern bool buffers_in_use;

/* Locked. `buffer` gives the range, file and offset. Returns why it is not watched whole,
 * or NULL. */
const char *buffers_watch(struct guard buffer);

/* Locked. These bytes are no longer a file's; true if any was. */
bool buffers_forget(uintptr_t start, uintptr_t end);

/* Narrows the span of a guard's pages to what `address` lies in. Under the sequence count. */
void buffers_narrow_span(uintptr_t address, struct guard_span *span);

/* Locked. Memory that realloc or mremap may move is unguarded meanwhile. */
void buffers_detach(struct moving_buffers *moving, uintptr_t start, size_t size);
void buffers_attach(struct moving_buffers *moving, uintptr_t start, size_t size);
