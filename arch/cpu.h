/* Single instructions that C has no word for. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Counts up at a steady rate that nobody tells us. */
static inline uint64_t cpu_ticks(void);

/* The address of libc's descriptor of the calling thread. */
static inline uintptr_t cpu_thread_descriptor(void);

/* For more than a few words, with general registers only. */
static inline void cpu_copy(void *to, const void *from, size_t size);
static inline void cpu_fill(void *to, int byte, size_t size);

#include "native/cpu.h"
