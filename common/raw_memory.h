/* Memory that does not come from the program's heap. */
#pragma once

#include "common/raw_syscall.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
    RAW_PAGE_SIZE = 4096,
    RAW_POPULATE_WRITE = 23, /* MADV_POPULATE_WRITE, since Linux 5.14 */
};

static inline uintptr_t page_down(uintptr_t address)
{
    return address & ~(uintptr_t)(RAW_PAGE_SIZE - 1);
}

static inline uintptr_t page_up(uintptr_t address)
{
    return page_down(address + RAW_PAGE_SIZE - 1);
}

/* Returns zeroed pages, or NULL. They cost memory only once touched. */
static inline void *raw_allocate(size_t size)
{
    long address = raw_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return raw_failed(address) ? NULL : (void *)address;
}

static inline void raw_free(void *address, size_t size)
{
    raw_syscall(SYS_munmap, address, size);
}
