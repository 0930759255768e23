/* Pages. Some processors learn their size only at run time, so it is never a constant here. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline size_t page_size(void);

/* Also SMALLEST_PAGE_SIZE and LARGEST_PAGE_SIZE, which are constants. */
#include "native/page.h"

static inline uintptr_t page_down(uintptr_t address)
{
    return address & -page_size();
}

static inline uintptr_t page_up(uintptr_t address)
{
    return page_down(address + page_size() - 1);
}
