#pragma once

#include <sys/auxv.h>

/* Kernels give programs from 39 to 48 bits of address, and put the first stack at the top. */
#define SECOND_MAPPING_BIT ((uintptr_t)1 << (61 - __builtin_clzl(getauxval(AT_RANDOM))))

enum {
    SMALLEST_PAGE_SIZE = 4 << 10,
    LARGEST_PAGE_SIZE = 64 << 10,
};

static inline size_t page_size(void)
{
    static size_t size;
    if (__builtin_expect(!__atomic_load_n(&size, __ATOMIC_RELAXED), 0))
        __atomic_store_n(&size, getauxval(AT_PAGESZ), __ATOMIC_RELAXED);
    return __atomic_load_n(&size, __ATOMIC_RELAXED);
}
