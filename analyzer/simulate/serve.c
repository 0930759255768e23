#include "analyzer/simulate/serve.h"

#include "analyzer/formats/format.h"
#include "analyzer/simulate/lru.h"

enum {
    HEADER_SIZE = 48, /* what follows it gives the page size, so it is read before any page */
    FEWEST_TO_SUM = 8,
    SETTLING_READS = 3, /* the same read, made this often, leaves every LRU as it finds it */
};

static void read_below(struct cache *below, struct link *link, uint64_t start, uint64_t end)
{
    link->model->cache->read(below, link, &(struct remote_range){start, end}, 1);
}

/* A library's page buffer stands between its reads of a paged file and the cache. */
static void read_pages(struct cache *pages, struct cache *below, struct link *link, uint64_t start,
                       uint64_t end)
{
    const struct layout *layout = link->file.layout;
    const struct reading_habits *habits = layout_habits(layout);
    uint64_t size = link_page_size(link);

    if (cache_is_quiet(pages, start, end))
        return;
    if (!pages->contents) {
        if (start <= HEADER_SIZE ||
            (habits->precedes_pages && habits->precedes_pages(layout, start))) {
            read_below(below, link, start, end);
            return;
        }
        pages->contents =
            lru_new(CLAMP(link->model->page_buffer / size, 1, MODEL_BLOCK_COUNT_LIMIT));
    }

    uint64_t first = start / size, last = (end - 1) / size;
    if (last > first && habits->keeps_to_page && habits->keeps_to_page(layout, start))
        last = first;
    for (uint64_t page = first; page <= last; page++)
        if (!lru_touch(pages->contents, page))
            read_below(below, link, page * size, MIN((page + 1) * size, link->file.size));
    cache_set_quiet(pages, last * size, (last + 1) * size);
}

/* Returns the cache that the read went to first. */
static struct cache *serve_read(struct caches *caches, struct link *link, uint64_t start,
                                uint64_t end)
{
    if (link->model->page_buffer && end - start < link_page_size(link)) {
        read_pages(&caches->pages, &caches->cache, link, start, end);
        return &caches->pages;
    }
    read_below(&caches->cache, link, start, end);
    return &caches->cache;
}

/* A run of loads, from one of them on. */
struct run {
    uint64_t offset, length;
    int64_t stride;
    uint64_t followers;
};

/* If the run's first read lies in [start, end), how many after it do too. */
static uint64_t followers_within(struct run run, uint64_t start, uint64_t end)
{
    if (run.offset < start || run.offset + run.length > end)
        return 0;

    uint64_t room = run.stride > 0 ? end - run.length - run.offset : run.offset - start;
    uint64_t step = ABS(run.stride);
    return room >= run.followers * step ? run.followers : room / step;
}

/* How many followers will each cost what the first read did, and move the quiet range as far. */
static uint64_t followers_alike(struct run run, const struct link *link, struct cache before,
                                const struct caches *caches, const struct cache *top)
{
    uint64_t moved = caches->cache.quiet_start - before.quiet_start;
    enum cache_habit habit = link->model->cache->habit;

    if (caches->cache.quiet_end - before.quiet_end != moved)
        return 0;
    if (run.stride == 0)
        return moved ? 0 : run.followers;
    if (top == &caches->cache && habit == CACHE_PASSES_ON)
        return followers_within(run, link->block, link->file.size);
    if (top == &caches->cache && habit == CACHE_SLIDES && moved == (uint64_t)run.stride)
        return followers_within(run, 0, link->file.size - MIN(link->block, link->file.size));
    return 0;
}

static bool is_united(const struct model *model, uint64_t step, uint64_t length)
{
    return model->cache->habit == CACHE_UNITES && !model->page_buffer &&
           step <= length + model->gap;
}

static void serve_run(struct caches *caches, struct link *link, struct run run)
{
    if (is_united(link->model, ABS(run.stride), run.length)) {
        uint64_t last = run.offset + run.followers * run.stride;

        serve_read(caches, link, MIN(run.offset, last), MAX(run.offset, last) + run.length);
        return;
    }
    for (uint64_t served = 1;; served++) {
        struct cache before = caches->cache;
        link_charge(link);

        const struct cache *top = serve_read(caches, link, run.offset, run.offset + run.length);
        uint64_t skipped = followers_within(run, top->quiet_start, top->quiet_end);
        if (!skipped && served >= SETTLING_READS && !(link->listener && link->fetched.requests)) {
            uint64_t moved = caches->cache.quiet_start - before.quiet_start;

            skipped = followers_alike(run, link, before, caches, top);
            caches->cache.quiet_start += skipped * moved;
            caches->cache.quiet_end += skipped * moved;
            traffic_add(&link->fetched, saturating_product(skipped, link->fetched.requests),
                        saturating_product(skipped, link->fetched.bytes));
        }
        if (skipped == run.followers)
            return;
        run.offset += (skipped + 1) * run.stride;
        run.followers -= skipped + 1;
    }
}

static uint64_t length_of(struct remote_range read)
{
    return read.end - read.start;
}

/* Whether each read after the first, which the cache has seen, makes a sliding cache start anew. */
static bool starts_anew(const struct cache *cache, const struct link *link,
                        const struct replay_step *step)
{
    struct remote_range second = step->reads[1];

    return step->shortest_leap / 2 > link->block &&
           step->extent.end + link->block <= link->file.size &&
           (second.end + link->block < cache->quiet_start ||
            second.start > cache->quiet_end + link->block);
}

static void serve_reads(struct cache *cache, struct link *link, const struct replay_step *step)
{
    const struct cache_type *type = link->model->cache;
    const struct remote_range *reads = step->reads, *last = reads + step->read_count - 1;
    uint64_t others = step->read_count - 1;

    if (step->read_count < FEWEST_TO_SUM || link->listener || step->bytes == UINT64_MAX) {
        type->read(cache, link, reads, step->read_count);
        return;
    }
    type->read(cache, link, reads, 1);
    if (type->habit == CACHE_PASSES_ON && step->extent.start >= link->block) {
        traffic_add(&link->fetched, others, step->bytes - length_of(*reads));
    } else if (type->habit == CACHE_SLIDES && starts_anew(cache, link, step)) {
        traffic_add(&link->fetched, others - 1, step->bytes - length_of(*reads) - length_of(*last));
        traffic_add(&link->fetched, 0, saturating_product(others - 1, link->block));
        cache_set_quiet(cache, last[-1].start, last[-1].end + link->block);
        type->read(cache, link, last, 1);
    } else {
        type->read(cache, link, reads + 1, others);
    }
}

static void serve_step(struct caches *caches, struct link *link, const struct replay_step *step)
{
    const struct remote_range *reads = step->reads;

    if (step->repeats)
        serve_run(caches, link,
                  (struct run){reads->start, length_of(*reads), step->stride, step->repeats - 1});
    else if (!link->model->page_buffer)
        serve_reads(&caches->cache, link, step);
    else
        for (uint32_t i = 0; i < step->read_count; i++)
            serve_read(caches, link, reads[i].start, reads[i].end);
    link_charge(link);
}

uint64_t serve_estimate(const struct model *model, const struct remote_file *file,
                        const struct replayed_reads *run)
{
    uint64_t step = ABS(run->stride), unit = MAX(model->block, 1);
    uint64_t page_size = model->page_size ? model->page_size : file->page_size;

    if (model->page_buffer && run->length < page_size)
        unit = page_size;
    else if (model->cache->habit == CACHE_PASSES_ON || is_united(model, step, run->length) ||
             (model->cache->habit == CACHE_UNITES && !model->cache->finish))
        return 0;
    return MIN(run->count, step * run->count / unit);
}

static void close_caches(struct caches *caches, struct link *link)
{
    const struct cache_type *type = link->model->cache;

    if (caches->cache.contents && type->finish)
        type->finish(&caches->cache, link);
    link_charge(link);
    if (caches->cache.contents && type->free_contents)
        type->free_contents(caches->cache.contents);
    if (caches->pages.contents)
        lru_free(caches->pages.contents);
    *caches = (struct caches){0};
}

void serve_steps(struct simulation *simulation, const struct simulated_client *client,
                 const struct replay_step *steps, size_t count)
{
    const struct model *model = &client->model;
    unsigned zeros = model->block ? __builtin_ctzll(model->block) : 0;
    struct link link = {.model = model,
                        .block = model->block,
                        .block_odd_part = model->block >> zeros,
                        .block_zeros = zeros,
                        .accounts = (struct traffic *)client->accounts->data,
                        .listener = simulation->listener,
                        .listener_context = simulation->listener_context,
                        .error = &simulation->error};

    FOR_EACH_IN(step, steps, count) {
        struct caches *caches = &g_array_index(client->caches, struct caches, step->slot);

        link.file = *step->file;
        link.account = step->account;
        if (step->read_count &&
            (model->page_buffer ||
             !cache_is_quiet(&caches->cache, step->extent.start, step->extent.end)))
            serve_step(caches, &link, step);
        if (step->closes)
            close_caches(caches, &link);
    }
}
