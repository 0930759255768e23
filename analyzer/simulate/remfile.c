/* remfile, whose requests grow while reads go on in order, and shrink when they jump. */
#include "analyzer/simulate/cache.h"

#define GROWTH 1.7

enum {
    LONGEST_REQUEST = 1024
}; /* in blocks */

struct held_blocks {
    GHashTable *set;
    GQueue by_age;
    uint64_t next;   /* after the block that was last used; 0 before there is one */
    uint64_t length; /* of the last request, in blocks */
};

static void free_blocks(void *contents)
{
    struct held_blocks *held = contents;

    g_queue_clear(&held->by_age);
    free_all(held->set, held);
}

static bool has_block(const struct held_blocks *held, uint64_t block)
{
    return g_hash_table_contains(held->set, GSIZE_TO_POINTER(block));
}

static void load(struct held_blocks *held, struct link *link, uint64_t first, uint64_t needed)
{
    double before = (double)held->length;
    bool goes_on = held->next && first == held->next;
    uint64_t most = (uint64_t)nearbyint((goes_on ? before * GROWTH : before / GROWTH) + 0.5);

    most = MIN(MAX(most, needed), LONGEST_REQUEST);
    for (held->length = 0; held->length < most && !has_block(held, first + held->length);
         held->length++) {
        uint64_t block = first + held->length;

        if (saturating_product(block, link->block) < link->file.size) {
            g_hash_table_add(held->set, GSIZE_TO_POINTER(block));
            g_queue_push_tail(&held->by_age, GSIZE_TO_POINTER(block));
        }
    }
    held->next = first + held->length;
    link_fetch(link, first * link->block, saturating_product(held->next, link->block));
}

static void read_one(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    uint64_t first = link_block_at(link, start), last = link_block_at(link, end - 1);
    uint32_t most = link->model->max_blocks;

    if (!cache->contents)
        cache->contents = on_heap((struct held_blocks){g_hash_table_new(NULL, NULL), .length = 1});

    struct held_blocks *held = cache->contents;
    for (uint64_t block = first; block <= last; block++)
        if (has_block(held, block))
            held->next = block + 1;
        else
            load(held, link, block, last - block + 1);
    if (last > first && held->by_age.length > most)
        for (uint32_t i = 0; i < most / 2; i++)
            g_hash_table_remove(held->set, g_queue_pop_head(&held->by_age));
    bool is_settled = held->next == last + 1 && has_block(held, last);
    cache_set_quiet(cache, last * link->block, (last + is_settled) * link->block);
}

static void describe(GString *text, const struct model *model)
{
    g_string_append_printf(text, "runs of %s blocks", human_size(model->block).text);
}

CACHE_READER(reader, read_one)

const struct cache_type cache_remfile = {"remfile",
                                         CACHE_KEEPS_BLOCKS,
                                         reader,
                                         .has_block = true,
                                         .describe = describe,
                                         .file_block_limit = 1 << 24,
                                         .free_contents = free_blocks};
