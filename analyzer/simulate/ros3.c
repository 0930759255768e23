/* Three generations of libhdf5's driver for S3. */
#include "analyzer/simulate/lru.h"

/* A read must end strictly inside what is held. */
static void read_head(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    if (!cache->contents) {
        uint64_t head = MIN(link->block, link->file.size);

        link_fetch(link, 0, head);
        cache_set_quiet(cache, 0, head - 1);
        cache->contents = GINT_TO_POINTER(true);
    }
    if (!cache_is_quiet(cache, start, end))
        link_fetch(link, start, end);
}

struct held_blocks {
    bool has_first; /* block 0 is pinned, so it stays out of the LRU */
    struct lru *others;
};

static void free_blocks(void *contents)
{
    lru_free(((struct held_blocks *)contents)->others);
    g_free(contents);
}

static void read_blocks(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    struct held_blocks *held = cache->contents;

    if (!held) {
        held = cache->contents = g_new0(struct held_blocks, 1);
        held->others = lru_new(link->model->max_blocks - 1);
    }
    if (link_page_size(link) && end > link->block) {
        link_fetch(link, start, end);
        return;
    }
    if (start < link->block && !held->has_first) {
        held->has_first = true;
        link_fetch(link, 0, link->block);
    }

    uint64_t last = link_block_at(link, end - 1);
    lru_read(held->others, link, MAX(link_block_at(link, start), 1), last);
    cache_set_quiet(cache, last * link->block, (last + 1) * link->block);
}

static void describe(GString *text, const struct model *model)
{
    g_string_append(text, "libhdf5's ros3 driver");
    if (model->block)
        g_string_append_printf(text, model->max_blocks ? ", %s blocks" : ", first %s cached",
                               human_size(model->block).text);
}

CACHE_READER(uncached_reader, cache_pass_on)
CACHE_READER(head_reader, read_head)
CACHE_READER(blocks_reader, read_blocks)

const struct cache_type cache_ros3_uncached = {"ros3-1.12", CACHE_PASSES_ON, uncached_reader,
                                               .describe = describe, .has_sieve = true};

const struct cache_type cache_ros3_head = {"ros3-1.14",          CACHE_PASSES_ON,
                                           head_reader,          .has_block = true,
                                           .describe = describe, .has_sieve = true};

const struct cache_type cache_ros3_blocks = {
    "ros3-2.2",         CACHE_KEEPS_BLOCKS,   blocks_reader,
    .has_block = true,  .describe = describe, .has_sieve = true,
    .pinned_blocks = 1, .knows_pages = true,  .free_contents = free_blocks};
