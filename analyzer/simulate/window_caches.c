/* Caches that hold at most one range of the file. Their quiet range is all the state they need. */
#include "analyzer/simulate/cache.h"

static void read_uncached(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    (void)cache;
    link_fetch(link, start, end);
}

static void read_all(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    (void)start;
    (void)end;
    link_fetch(link, 0, link->file->size);
    cache_set_quiet(cache, 0, UINT64_MAX);
}

static void read_first(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    uint64_t block = link->model->block;

    if (start >= block) {
        link_fetch(link, start, end);
    } else if (cache->quiet_end == 0) {
        link_fetch(link, 0, MAX(block, end));
        cache_set_quiet(cache, 0, block);
    } else {
        link_fetch(link, block, end);
    }
}

static uint64_t ahead_of(const struct link *link, uint64_t end)
{
    return MIN(link->file->size, end + link->model->block);
}

static void read_ahead(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    if (cache->quiet_start <= start && start < cache->quiet_end)
        start = cache->quiet_end;
    cache_set_quiet(cache, start, ahead_of(link, end));
    link_fetch(link, start, cache->quiet_end);
}

struct window {
    uint64_t start, end;
};

/* Whether a read is too far from the window for `bytes` to extend that, so it starts anew. */
static bool is_far(struct window held, uint64_t start, uint64_t end, uint64_t block)
{
    if (start < held.start)
        return end > held.end || held.end - end > block;
    return end > held.end + block;
}

/* A read that ends exactly where the window does is a miss, so the quiet range is a byte short. */
static void read_bytes(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    uint64_t block = link->model->block;
    uint64_t ahead = ahead_of(link, end);
    struct window held = {cache->quiet_start, cache->quiet_end + 1};
    bool is_new = cache->contents == NULL;

    if (is_new || is_far(held, start, end, block)) {
        held = (struct window){start, ahead};
        link_fetch(link, start, ahead);
    } else if (start < held.start) {
        link_fetch(link, start, held.start);
        held.start = start;
    } else if (ahead > held.end) {
        link_fetch(link, held.end, ahead);
        held.end = ahead;
    }

    uint64_t surplus_blocks = (held.end - held.start) / (block + 1);
    if (surplus_blocks > 1)
        held.start += surplus_blocks * block;
    cache_set_quiet(cache, held.start, held.end - 1);
    cache->contents = GINT_TO_POINTER(true);
}

/* As with `bytes`, a read must end strictly inside what is held. */
static void read_ros3_head(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    if (!cache->contents) {
        uint64_t head = MIN(link->model->block, link->file->size);

        link_fetch(link, 0, head);
        cache_set_quiet(cache, 0, head - 1);
        cache->contents = GINT_TO_POINTER(true);
    }
    if (!cache_is_quiet(cache, start, end))
        link_fetch(link, start, end);
}

const struct cache_type cache_all = {.name = "all", .read = read_all};
const struct cache_type cache_bytes = {.name = "bytes", .has_block = true, .read = read_bytes};

const struct cache_type cache_none = {
    .name = "none",
    .passes_reads_on = true,
    .read = read_uncached,
};

const struct cache_type cache_first = {
    .name = "first",
    .has_block = true,
    .passes_reads_on = true,
    .read = read_first,
};

const struct cache_type cache_readahead = {
    .name = "readahead",
    .has_block = true,
    .read = read_ahead,
};

const struct cache_type cache_ros3_uncached = {
    .name = "ros3-1.12",
    .family = FAMILY_ROS3,
    .passes_reads_on = true,
    .read = read_uncached,
};

const struct cache_type cache_ros3_head = {
    .name = "ros3-1.14",
    .family = FAMILY_ROS3,
    .has_block = true,
    .passes_reads_on = true,
    .read = read_ros3_head,
};
