/* The quick look for bytes that may be a `syscall` instruction. */
#pragma once

#include <stdint.h>

/* The first such address from `start` on, or `end`. Uses vector registers. */
uintptr_t scan_for_syscall(uintptr_t start, uintptr_t end);
