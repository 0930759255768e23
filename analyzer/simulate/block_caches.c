/* Caches that fetch aligned blocks. */
#include "analyzer/simulate/block_set.h"
#include "analyzer/simulate/cache.h"
#include "analyzer/simulate/lru.h"

/* One request for each block of [first, beyond), however many, in constant time unless listed. */
static void fetch_each(struct link *link, uint64_t first, uint64_t beyond)
{
    uint64_t block = link->model->block;

    if (link->listener || beyond - first == 1) {
        for (uint64_t number = first; number < beyond; number++)
            link_fetch(link, number * block, (number + 1) * block);
        return;
    }

    uint64_t bytes = MIN(beyond * block, link->file->size) - first * block;
    traffic_add(&link->accounts[link->account], (bytes + block - 1) / block, bytes);
}

static void touch_blocks(struct lru *lru, uint32_t capacity, struct link *link, uint64_t first,
                         uint64_t last)
{
    for (uint64_t number = first; number <= last; number++) {
        /* Once this read has filled the cache, the rest all miss, and only the last ones stay. */
        if (number - first == capacity && last - number > capacity) {
            fetch_each(link, number, last - capacity);
            number = last - capacity;
        }
        if (!lru_touch(lru, number))
            fetch_each(link, number, number + 1);
    }
}

static void read_blocks(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    const struct model *model = link->model;
    uint64_t first = start / model->block;
    uint64_t last = (model->old_fsspec ? end : end - 1) / model->block;

    if (!cache->contents)
        cache->contents = lru_new(model->max_blocks);
    touch_blocks(cache->contents, model->max_blocks, link, first, last);
    if (model->old_fsspec)
        touch_blocks(cache->contents, model->max_blocks, link, first, last);
    cache_set_quiet(cache, last * model->block, (last + 1) * model->block - model->old_fsspec);
}

struct ros3_blocks {
    bool has_first; /* block 0 is pinned, so it stays out of the LRU */
    struct lru *others;
};

static void free_ros3_blocks(void *contents)
{
    struct ros3_blocks *held = contents;

    lru_free(held->others);
    g_free(held);
}

static void read_ros3_blocks(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    uint64_t block = link->model->block;
    uint32_t capacity = MAX(link->model->max_blocks - 1, 1);
    struct ros3_blocks *held = cache->contents;

    if (!held) {
        held = cache->contents = g_new0(struct ros3_blocks, 1);
        held->others = lru_new(capacity);
    }
    if (link_page_size(link) && end > block) {
        link_fetch(link, start, end);
        return;
    }
    if (start < block && !held->has_first) {
        held->has_first = true;
        link_fetch(link, 0, block);
    }

    uint64_t last = (end - 1) / block;
    touch_blocks(held->others, capacity, link, MAX(start / block, 1), last);
    cache_set_quiet(cache, last * block, (last + 1) * block);
}

/* A read that ends on a boundary also fetches the block after it. */
static void read_mmap(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    uint64_t block = link->model->block;
    uint64_t first = start / block;
    uint64_t beyond = MIN(end, link->file->size - 1) / block + 1;

    if (!cache->contents)
        cache->contents = block_set_new();
    cache_set_quiet(cache, first * block, beyond * block - 1);
    for (uint64_t count; (count = block_set_add_next_run(cache->contents, &first, beyond));
         first += count) {
        if (link->model->old_fsspec)
            fetch_each(link, first, first + count);
        else
            link_fetch(link, first * block, (first + count) * block);
    }
    if (block_set_count(cache->contents) * block >= link->file->size)
        cache_set_quiet(cache, 0, UINT64_MAX);
}

const struct cache_type cache_blocks = {
    .name = "blockcache",
    .has_block = true,
    .read = read_blocks,
    .free_contents = (GDestroyNotify)lru_free,
};

const struct cache_type cache_mmap = {
    .name = "mmap",
    .has_block = true,
    .read = read_mmap,
    .free_contents = (GDestroyNotify)block_set_free,
    .file_block_limit = 1 << 30,
};

const struct cache_type cache_ros3_blocks = {
    .name = "ros3-2.2",
    .family = FAMILY_ROS3,
    .has_block = true,
    .read = read_ros3_blocks,
    .free_contents = free_ros3_blocks,
};
