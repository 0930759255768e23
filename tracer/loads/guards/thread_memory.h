/* Stacks and thread-local storage, which the kernel and the shim use and so cannot be guarded. */
#pragma once

#include "tracer/loads/guards/own_maps.h"

/* Notes where the calling thread's are. */
void thread_memory_note(void);

/* This range has been unmapped. */
void thread_memory_forget(uintptr_t start, uintptr_t end);

/* Locked. A thread's stack is what lies below its storage, in the same mapping. */
bool thread_memory_is_stack(uintptr_t address, const struct own_mapping *mapping);

/* Locked. Whether thread-local storage or an alternate signal stack is in this range. */
bool thread_memory_overlaps(uintptr_t start, uintptr_t end);
