#pragma once

enum {
    SMALLEST_PAGE_SIZE = 4096,
    LARGEST_PAGE_SIZE = 4096,
};

static inline size_t page_size(void)
{
    return LARGEST_PAGE_SIZE;
}
