#pragma once

enum {
    SMALLEST_PAGE_SIZE = 4 << 10,
    LARGEST_PAGE_SIZE = 64 << 10,
};

static inline size_t page_size(void)
{
    return getpagesize();
}
