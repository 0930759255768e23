/* Pages. Some processors learn their size only at run time, so it is never a constant here. */
#pragma once

#include "arch/libc.h"

static inline size_t page_size(void);

/*
 * Also the constants SMALLEST_PAGE_SIZE and LARGEST_PAGE_SIZE, and for recording
 * SECOND_MAPPING_BIT: flipped in an address that programs use, it gives one in a part that they
 * leave empty.
 */
#include "native/page.h"

static inline uintptr_t page_down(uintptr_t address)
{
    return address & -page_size();
}

static inline uintptr_t page_up(uintptr_t address)
{
    return page_down(address + page_size() - 1);
}
