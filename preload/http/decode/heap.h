/* Small blocks for the decoders, apart from the program's heap. One thread at a time. */
#pragma once

#include "arch/libc.h"

/* Zeroed, or NULL. */
void *heap_allocate(size_t size);
void *heap_resize(void *data, size_t size);
void heap_free(void *data);
