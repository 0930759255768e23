/* fsspec's caches that hold at most one range. Their quiet range is all the state they need. */
#include "analyzer/simulate/cache.h"

static void read_first(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    uint64_t block = link->block;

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
    return MIN(link->file.size, end + link->block);
}

static void read_ahead(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    if (start - cache->quiet_start < cache->quiet_end - cache->quiet_start)
        start = cache->quiet_end;
    cache_set_quiet(cache, start, ahead_of(link, end));
    link_fetch(link, start, cache->quiet_end);
}

/* Whether a read is too far from the window for `bytes` to extend that, so it starts anew. */
static bool is_far(struct remote_range held, uint64_t start, uint64_t end, uint64_t block)
{
    /* Unsigned differences test both sides at once, as in cache_is_quiet. */
    return held.end - end > block &&
           (start - held.start > held.end + block - held.start || end > held.end + block);
}

/* A read that ends exactly where the window does is a miss, so the quiet range is a byte short. */
static void read_bytes(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    uint64_t block = link->block;
    uint64_t ahead = ahead_of(link, end);
    struct remote_range held = {cache->quiet_start, cache->quiet_end + 1};
    bool is_new = cache->contents == NULL;

    if (is_new || is_far(held, start, end, block)) {
        held = (struct remote_range){start, ahead};
        link_fetch(link, start, ahead);
    } else if (start < held.start) {
        link_fetch(link, start, held.start);
        held.start = start;
    } else if (ahead > held.end) {
        link_fetch(link, held.end, ahead);
        held.end = ahead;
    }

    if ((held.end - held.start) / 2 > block)
        held.start += (held.end - held.start) / (block + 1) * block;
    cache_set_quiet(cache, held.start, held.end - 1);
    cache->contents = GINT_TO_POINTER(true);
}

CACHE_READER(none_reader, cache_pass_on)
CACHE_READER(all_reader, cache_whole_file)
CACHE_READER(first_reader, read_first)
CACHE_READER(ahead_reader, read_ahead)
CACHE_READER(bytes_reader, read_bytes)

const struct cache_type cache_none = {"none", CACHE_PASSES_ON, .read = none_reader};
const struct cache_type cache_all = {"all", CACHE_UNITES, .read = all_reader};
const struct cache_type cache_first = {"first", CACHE_PASSES_ON, first_reader, .has_block = true};
const struct cache_type cache_bytes = {"bytes", CACHE_SLIDES, bytes_reader, .has_block = true};
const struct cache_type cache_readahead = {"readahead", CACHE_SLIDES, ahead_reader,
                                           .has_block = true};
