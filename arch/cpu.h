/* Single instructions that C has no word for. */
#pragma once

#include "arch/libc.h"

/* Counts up at a steady rate that nobody tells us. */
static inline uint64_t cpu_ticks(void);

/*
 * The bounds of the calling thread's descriptor in libc, together with one of its own variables.
 * They end at most STORAGE_ABOVE_THREAD_POINTER above the pointer that clone is given.
 */
static inline uintptr_t cpu_thread_storage_start(const void *variable);
static inline uintptr_t cpu_thread_storage_end(void);

/* For more than a few words, with general registers only. */
static inline void cpu_copy(void *to, const void *from, size_t size);
static inline void cpu_fill(void *to, int byte, size_t size);

#include "native/cpu.h"
