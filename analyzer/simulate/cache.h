/* What a model of a client's cache is given, and what it defines. clients.h lists the models. */
#pragma once

#include "analyzer/layout/layout.h"

/* No size, offset or gap is larger, so that the sum of two cannot overflow. */
#define MODEL_SIZE_LIMIT ((uint64_t)INT64_MAX)

/* A remote client: which cache stands between its reads and the server, and how that is set. */
struct model {
    const char *client; /* the preset's name, or NULL */
    const struct cache_type *cache;
    const char *caveat; /* says that the client was never checked against a server; or NULL */
    uint64_t block;
    uint32_t max_blocks;
    bool old_fsspec;      /* 2022.11 rather than 2026.9 */
    uint64_t gap;         /* the ideal client fetches a gap this long to save a request */
    uint64_t page_buffer; /* the size of the library's, above the cache, or 0 */
    uint64_t page_size;   /* overrides each file's own, unless 0 */
};

struct remote_file {
    uint64_t size;
    uint64_t page_size;          /* 0 unless it is laid out in pages */
    const struct layout *layout; /* for the page buffer, and for `needs_layout`; or NULL */
};

/* Within the file. Those that a model gets are not empty. */
struct remote_range {
    uint64_t start, end;
};

struct traffic {
    uint64_t requests;
    uint64_t bytes;
};

typedef void request_listener(void *context, uint64_t offset, uint64_t length);

/* The way to the server for some reads of one file. */
struct link {
    const struct model *model;
    struct remote_file file;
    uint64_t block, block_odd_part; /* the model's, at hand; and with its low zeros shifted out */
    unsigned block_zeros;
    struct traffic fetched; /* not yet charged to the account */
    struct traffic *accounts;
    uint32_t account;
    request_listener *listener; /* optional */
    void *listener_context;
    GError **error; /* the simulation's, which may be set already */
};

/* One opening of one file in one process. It starts as zeros. */
struct cache {
    /* A read within this range would change nothing, so the model need not be asked. */
    uint64_t quiet_start, quiet_end;
    void *contents;
};

/* What lets many reads be replayed without looking at each. */
enum cache_habit {
    CACHE_KEEPS_BLOCKS,
    CACHE_PASSES_ON, /* a read that starts past its one block, if any, is a request as it is */
    CACHE_UNITES,    /* only the union of its reads matters */
    /*
     * Its quiet range is all its state, and works alike anywhere in the file. A read that is before
     * that, or over a block after it, starts anew: it is fetched with one block more.
     */
    CACHE_SLIDES,
};

struct cache_type {
    const char *name;
    enum cache_habit habit;
    /* Serves the reads in order. CACHE_READER makes one. */
    void (*read)(struct cache *cache, struct link *link, const struct remote_range *reads,
                 size_t count);
    bool has_block;

    /* The rest are optional. A cache that does not describe itself is one of fsspec's. */
    void (*describe)(GString *text, const struct model *model);
    bool has_sieve;      /* libhdf5's sieve buffer is above it, as it is above a local file */
    bool spans_openings; /* a process has one for each file, however often that is opened */
    bool needs_layout;
    uint32_t pinned_blocks;    /* of max_blocks */
    bool knows_pages;          /* it treats paged files differently, page buffer or not */
    uint64_t file_block_limit; /* bounds the memory of a cache that forgets nothing */
    /* Makes the requests that were held back until all reads were known, and frees the contents. */
    void (*finish)(struct cache *cache, struct link *link);
    GDestroyNotify free_contents;
};

/*
 * Makes a cache type's `read` of `void read_one(cache, link, start, end)`, which gets the reads
 * that are not quiet. It is inlined and works on copies, so that a model runs in registers.
 */
#define CACHE_READER(name, read_one)                                                               \
    __attribute__((flatten)) static void name(struct cache *cache, struct link *link,              \
                                              const struct remote_range *reads, size_t count)      \
    {                                                                                              \
        struct cache held = *cache;                                                                \
        struct link own = *link;                                                                   \
        for (const struct remote_range *read = reads; read < reads + count; read++)                \
            if (!cache_is_quiet(&held, read->start, read->end))                                    \
                read_one(&held, &own, read->start, read->end);                                     \
        *cache = held;                                                                             \
        link->fetched = own.fetched;                                                               \
    }

static inline void cache_set_quiet(struct cache *cache, uint64_t start, uint64_t end)
{
    cache->quiet_start = start;
    cache->quiet_end = end;
}

static inline bool cache_is_quiet(const struct cache *cache, uint64_t start, uint64_t end)
{
    /* Which side a scattered read falls on is a coin toss, so one test covers both. */
    return start - cache->quiet_start <= cache->quiet_end - cache->quiet_start &&
           end <= cache->quiet_end;
}

static inline uint64_t saturating_sum(uint64_t a, uint64_t b)
{
    return __builtin_add_overflow(a, b, &a) ? UINT64_MAX : a;
}

static inline uint64_t saturating_product(uint64_t a, uint64_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

static inline void traffic_add(struct traffic *traffic, uint64_t requests, uint64_t bytes)
{
    traffic->requests = saturating_sum(traffic->requests, requests);
    traffic->bytes = saturating_sum(traffic->bytes, bytes);
}

/* Makes one request, clipped to the file, unless that leaves nothing. */
static inline void link_fetch(struct link *link, uint64_t start, uint64_t end)
{
    end = MIN(end, link->file.size);
    if (start >= end)
        return;
    traffic_add(&link->fetched, 1, end - start);
    if (G_UNLIKELY(link->listener))
        link->listener(link->listener_context, start, end - start);
}

static inline void link_charge(struct link *link)
{
    traffic_add(&link->accounts[link->account], link->fetched.requests, link->fetched.bytes);
    link->fetched = (struct traffic){0};
}

/* For a request that was held back since another account's read. Returns the one before. */
static inline uint32_t link_switch_account(struct link *link, uint32_t account)
{
    uint32_t before = link->account;

    if (account != before)
        link_charge(link);
    link->account = account;
    return before;
}

/* offset / block. A division of 64 bits would cost more than all the rest of a model. */
static inline uint64_t link_block_at(const struct link *link, uint64_t offset)
{
    uint64_t rest = offset >> link->block_zeros, odd = link->block_odd_part;
    return odd == 1 ? rest : (rest | odd) >> 32 ? rest / odd : (uint32_t)rest / (uint32_t)odd;
}

static inline uint64_t link_page_size(const struct link *link)
{
    return link->model->page_size ? link->model->page_size : link->file.page_size;
}

/* A model's read_one that fetches just the read; and one that fetches the file, for good. */
static inline void cache_pass_on(UNUSED struct cache *cache, struct link *link, uint64_t start,
                                 uint64_t end)
{
    link_fetch(link, start, end);
}

static inline void cache_whole_file(struct cache *cache, struct link *link, UNUSED uint64_t start,
                                    UNUSED uint64_t end)
{
    link_fetch(link, 0, link->file.size);
    cache_set_quiet(cache, 0, UINT64_MAX);
}
