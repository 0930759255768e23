/* Zarr asks its store for one object, or one range of a shard, at a time. A local store opens the
 * file for each, and Python's buffer may split the read in two. */
#include "analyzer/simulate/cache.h"

struct held_request {
    struct remote_range range;
    uint32_t account;
};

static void finish(struct cache *cache, struct link *link)
{
    const struct held_request *held = cache->contents;
    uint32_t current = link_switch_account(link, held->account);

    link_fetch(link, held->range.start, held->range.end);
    link_switch_account(link, current);
}

static void read_one(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    struct held_request *held = cache->contents;

    if (!held)
        held = cache->contents = g_new(struct held_request, 1);
    else if (start == held->range.end)
        start = held->range.start;
    else
        finish(cache, link);
    *held = (struct held_request){{start, end}, link->account};
}

static void describe(GString *text, UNUSED const struct model *model)
{
    g_string_append(text, "a request for each object, or range of a shard");
}

CACHE_READER(reader, read_one)

const struct cache_type cache_zarr = {"zarr",           CACHE_KEEPS_BLOCKS,
                                      reader,           .describe = describe,
                                      .finish = finish, .free_contents = g_free};
