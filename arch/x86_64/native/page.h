#pragma once

#define SECOND_MAPPING_BIT ((uintptr_t)1 << 45)

enum {
    SMALLEST_PAGE_SIZE = 4096,
    LARGEST_PAGE_SIZE = 4096,
};

static inline size_t page_size(void)
{
    return LARGEST_PAGE_SIZE;
}
