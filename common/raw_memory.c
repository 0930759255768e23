#include "common/raw_memory.h"

/*
 * The kernel would give out the program's most recent hole, which the program may expect to stay
 * empty or map over. So a place is suggested, far below the libraries, yet still in the part of
 * the address space that AddressSanitizer leaves to the application.
 */
static const uintptr_t DISTANCE_BELOW = 384ULL << 30, REGION_SIZE = 128ULL << 30;
static const uintptr_t ONE_PAGE_TABLE = 2 << 20;

static uintptr_t region, taken;

void raw_memory_keep_apart(void)
{
    region = ((uintptr_t)&region & -ONE_PAGE_TABLE) - DISTANCE_BELOW;
}

long raw_map(size_t size, int protection, int flags, int fd)
{
    uintptr_t offset = __atomic_fetch_add(&taken, page_up(size), __ATOMIC_RELAXED);
    uintptr_t hint = region ? region + offset % REGION_SIZE : 0;
    return raw_syscall(SYS_mmap, hint, size, protection, flags, fd, 0);
}

void *raw_allocate(size_t size)
{
    long address =
        raw_map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    return raw_failed(address) ? NULL : (void *)address;
}

/* The latest place is used again, so that short-lived memory needs no new page tables. */
void raw_free(void *address, size_t size)
{
    raw_syscall(SYS_munmap, address, size);
    uintptr_t end = __atomic_load_n(&taken, __ATOMIC_RELAXED), start = end - page_up(size);
    if (region + start % REGION_SIZE == (uintptr_t)address)
        __atomic_compare_exchange_n(&taken, &end, start, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}
