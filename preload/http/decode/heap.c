#include "preload/http/decode/heap.h"

#include "common/raw_memory.h"

enum {
    SMALLEST_ORDER = 5,
    LARGEST_ORDER = 22,
    SLAB_SIZE = 64 << 10,
};

struct block {
    struct block *next_free;
    size_t order;
    char data[];
};

static struct block *free_blocks[LARGEST_ORDER + 1];

void heap_free(void *data)
{
    if (!data)
        return;
    struct block *block = (struct block *)data - 1;
    block->next_free = free_blocks[block->order];
    free_blocks[block->order] = block;
}

static void add_slab(size_t order)
{
    size_t each = (size_t)1 << order, size = MAX(each, SLAB_SIZE);
    char *slab = raw_allocate(size);
    for (size_t at = 0; slab && at < size; at += each) {
        struct block *block = (struct block *)(slab + at);
        block->order = order;
        heap_free(block->data);
    }
}

void *heap_allocate(size_t size)
{
    size_t order = SMALLEST_ORDER;
    while (((size_t)1 << order) - sizeof(struct block) < size)
        if (++order > LARGEST_ORDER)
            return NULL;
    if (!free_blocks[order])
        add_slab(order);
    struct block *block = free_blocks[order];
    if (!block)
        return NULL;
    free_blocks[order] = block->next_free;
    return memset(block->data, 0, size);
}

void *heap_resize(void *data, size_t size)
{
    void *moved = heap_allocate(size);
    if (moved && data) {
        const struct block *block = (const struct block *)data - 1;
        memcpy(moved, data, MIN(size, ((size_t)1 << block->order) - sizeof *block));
        heap_free(data);
    }
    return moved;
}
