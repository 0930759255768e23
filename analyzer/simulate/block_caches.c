/* fsspec's caches that fetch aligned blocks. */
#include "analyzer/simulate/lru.h"

enum {
    WORD_BITS = 64,
    PART_WORDS = 64,
    PART_BITS = PART_WORDS * WORD_BITS,
};

G_GNUC_NO_INLINE static void read_blocks(struct cache *cache, struct link *link, uint64_t start,
                                         uint64_t end)
{
    bool is_old = link->model->old_fsspec;
    uint64_t first = link_block_at(link, start), last = link_block_at(link, end - 1 + is_old);

    for (int pass = 0; pass <= is_old; pass++)
        lru_read(cache->contents, link, first, last);
    cache_set_quiet(cache, last * link->block, (last + 1) * link->block - is_old);
}

/* A bitmap of which only the parts in use exist. */
struct block_set {
    uint64_t missing;
    size_t part_count;
    uint64_t *parts[];
};

static struct block_set *block_set_new(uint64_t blocks)
{
    size_t parts = blocks / PART_BITS + 1;
    struct block_set *set = g_malloc0(sizeof *set + parts * sizeof *set->parts);

    set->missing = blocks;
    set->part_count = parts;
    return set;
}

static void block_set_free(void *contents)
{
    struct block_set *set = contents;

    for (size_t i = 0; i < set->part_count; i++)
        if (set->parts[i])
            g_free(set->parts[i]);
    g_free(set);
}

static uint64_t *word_of(struct block_set *set, uint64_t block)
{
    uint64_t **part = &set->parts[block / PART_BITS];

    if (G_UNLIKELY(!*part))
        *part = g_new0(uint64_t, PART_WORDS);
    return *part + block / WORD_BITS % PART_WORDS;
}

/* Passes over the blocks from `block` that are, or are not, in the set, and puts them in. */
static uint64_t add_while(struct block_set *set, uint64_t block, uint64_t beyond, bool present)
{
    while (block < beyond) {
        uint64_t *word = word_of(set, block);
        unsigned shift = block % WORD_BITS;
        uint64_t others = (present ? ~*word : *word) >> shift;
        uint64_t alike = others ? (unsigned)__builtin_ctzll(others) : WORD_BITS - shift;

        if (alike == 0)
            break;
        alike = MIN(alike, beyond - block);
        *word |= UINT64_MAX >> (WORD_BITS - alike) << shift;
        block += alike;
    }
    return block;
}

/* A read that ends on a boundary also fetches the block after it. */
G_GNUC_NO_INLINE static void read_mmap(struct cache *cache, struct link *link, uint64_t start,
                                       uint64_t end)
{
    uint64_t first = link_block_at(link, start);
    uint64_t beyond = link_block_at(link, MIN(end, link->file.size - 1)) + 1;
    struct block_set *set = cache->contents;

    cache_set_quiet(cache, first * link->block, beyond * link->block - 1);
    while ((first = add_while(set, first, beyond, true)) < beyond) {
        uint64_t gap_end = add_while(set, first, beyond, false);

        if (link->model->old_fsspec)
            link_fetch_each(link, first, gap_end);
        else
            link_fetch(link, first * link->block, gap_end * link->block);
        set->missing -= gap_end - first;
        first = gap_end;
    }
}

static bool misses_recent(void *lru, uint64_t block)
{
    return !lru_touch(lru, block);
}

static bool misses_in_set(void *contents, uint64_t block)
{
    struct block_set *set = contents;
    uint64_t *word = word_of(set, block), missed = ~*word >> block % WORD_BITS & 1;

    *word |= UINT64_C(1) << block % WORD_BITS;
    set->missing -= missed;
    return missed;
}

/* Most reads lie well inside one whole block, and take a loop with nothing else in it. */
__attribute__((always_inline)) static inline void
read_by_block(struct cache *cache, struct link *link, const struct remote_range *reads,
              size_t count, bool (*misses)(void *contents, uint64_t block),
              void (*read_any)(struct cache *, struct link *, uint64_t, uint64_t))
{
    const struct link own = *link;
    uint64_t missed = 0, limit = own.listener ? 0 : own.file.size;
    void *contents = cache->contents;

    for (const struct remote_range *read = reads, *end = reads + count; read < end; read++) {
        uint64_t newest_end = 0;

        for (; read < end; read++) {
            uint64_t block = link_block_at(&own, read->start), block_end = (block + 1) * own.block;

            if (G_UNLIKELY(read->end >= block_end || block_end > limit))
                break;
            missed += block_end != newest_end && misses(contents, block);
            newest_end = block_end;
        }
        if (newest_end)
            cache_set_quiet(cache, newest_end - own.block, newest_end - 1);
        if (read < end && !cache_is_quiet(cache, read->start, read->end))
            read_any(cache, link, read->start, read->end);
    }
    traffic_add(&link->fetched, missed, saturating_product(missed, own.block));
}

/* Whether there is nothing more to do: a file that is smaller than a block needs no contents. */
static bool is_held_whole(struct cache *cache, struct link *link)
{
    if (link->file.size < link->block && !cache->quiet_end)
        cache_whole_file(cache, link, 0, 0);
    return cache->quiet_end == UINT64_MAX;
}

static void blocks_reader(struct cache *cache, struct link *link, const struct remote_range *reads,
                          size_t count)
{
    if (is_held_whole(cache, link))
        return;
    if (!cache->contents)
        cache->contents = lru_new(link->model->max_blocks);
    read_by_block(cache, link, reads, count, misses_recent, read_blocks);
    /* Once it has every block that there is, their order ceases to matter. */
    if (((struct lru *)cache->contents)->count * link->block > link->file.size)
        cache_set_quiet(cache, 0, UINT64_MAX);
}

static void mmap_reader(struct cache *cache, struct link *link, const struct remote_range *reads,
                        size_t count)
{
    if (is_held_whole(cache, link))
        return;
    if (!cache->contents)
        cache->contents = block_set_new(link_block_at(link, link->file.size - 1) + 1);
    read_by_block(cache, link, reads, count, misses_in_set, read_mmap);
    if (!((struct block_set *)cache->contents)->missing)
        cache_set_quiet(cache, 0, UINT64_MAX);
}

const struct cache_type cache_blocks = {"blockcache", CACHE_KEEPS_BLOCKS, blocks_reader,
                                        .has_block = true, .free_contents = lru_free};

const struct cache_type cache_mmap = {"mmap",
                                      CACHE_KEEPS_BLOCKS,
                                      mmap_reader,
                                      .has_block = true,
                                      .file_block_limit = 1 << 30,
                                      .free_contents = block_set_free};
