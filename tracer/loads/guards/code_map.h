/*
 * The code that may be translated: segments that the loader mapped from files, read-only, and that
 * the program has not touched since. Any other code can change without notice.
 */
#pragma once

#include "arch/libc.h"

void code_map_add(uintptr_t start, uintptr_t end);

/* True if any of it was in the map. */
bool code_map_remove(uintptr_t start, uintptr_t end);

/* How many bytes of such code start at `address`. */
uintptr_t code_map_size_at(uintptr_t address);

void code_map_before_fork(void);
void code_map_after_fork(bool in_child);
