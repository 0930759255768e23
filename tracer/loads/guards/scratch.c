#include "tracer/loads/guards/scratch.h"

#include "common/raw_memory.h"

/* Has a page to itself, before the pages that it hands out. */
struct scratch_block {
    struct scratch_block *next;
    size_t size;
};

uintptr_t scratch_take(struct scratch *scratch, size_t size, bool fenced)
{
    if (!fenced && size <= sizeof scratch->bytes - scratch->used) {
        uintptr_t address = (uintptr_t)scratch->bytes + scratch->used;
        scratch->used += (size + 7) / 8 * 8;
        return address;
    }
    size_t total = page_size() + page_up(size) + (fenced ? page_size() : 0);
    struct scratch_block *block = raw_allocate(total);
    if (!block)
        return 0;
    *block = (struct scratch_block){scratch->blocks, total};
    scratch->blocks = block;
    if (fenced)
        raw_syscall(SYS_mprotect, (uintptr_t)block + total - page_size(), page_size(), PROT_NONE);
    return (uintptr_t)block + page_size();
}

void scratch_free(struct scratch *scratch)
{
    for (struct scratch_block *block = scratch->blocks, *next; block; block = next) {
        next = block->next;
        raw_free(block, block->size);
    }
}
