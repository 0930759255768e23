/* What the cache models share: their state, and their way to the server. */
#pragma once

#include "analyzer/layout/layout.h"
#include "analyzer/simulate/model.h"

struct remote_file {
    uint64_t size;
    uint64_t page_size;          /* 0 unless it is a paged HDF5 file */
    const struct layout *layout; /* NULL unless it is an HDF5 file that could be mapped */
};

struct traffic {
    uint64_t requests;
    uint64_t bytes;
};

typedef void request_listener(void *context, uint64_t offset, uint64_t length);

/* The way to the server for one read. */
struct link {
    const struct model *model;
    const struct remote_file *file;
    struct traffic *accounts;
    uint32_t account;           /* the one that pays for this read */
    request_listener *listener; /* optional */
    void *listener_context;
};

/* One opening of one file in one process. It starts as zeros. */
struct cache {
    /* A read within this range would change nothing, so the model need not be asked. */
    uint64_t quiet_start, quiet_end;
    void *contents;
};

static inline uint64_t saturating_sum(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t saturating_product(uint64_t a, uint64_t b)
{
    uint64_t product;

    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline void traffic_add(struct traffic *traffic, uint64_t requests, uint64_t bytes)
{
    traffic->requests = saturating_sum(traffic->requests, requests);
    traffic->bytes = saturating_sum(traffic->bytes, bytes);
}

static inline void cache_set_quiet(struct cache *cache, uint64_t start, uint64_t end)
{
    cache->quiet_start = start;
    cache->quiet_end = end;
}

static inline bool cache_is_quiet(const struct cache *cache, uint64_t start, uint64_t end)
{
    return cache->quiet_start <= start && end <= cache->quiet_end;
}

static inline void cache_read(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    if (!cache_is_quiet(cache, start, end))
        link->model->cache->read(cache, link, start, end);
}

/* Makes one request, clipped to the file, unless that leaves nothing. */
static inline void link_fetch(struct link *link, uint64_t start, uint64_t end)
{
    end = MIN(end, link->file->size);
    if (start >= end)
        return;
    traffic_add(&link->accounts[link->account], 1, end - start);
    if (link->listener)
        link->listener(link->listener_context, start, end - start);
}

static inline uint64_t link_page_size(const struct link *link)
{
    return link->model->page_size ? link->model->page_size : link->file->page_size;
}

/* window_caches.c */
extern const struct cache_type cache_none, cache_all, cache_first, cache_readahead, cache_bytes;
extern const struct cache_type cache_ros3_uncached, cache_ros3_head;

/* block_caches.c */
extern const struct cache_type cache_blocks, cache_mmap, cache_ros3_blocks;

/* ideal_cache.c */
extern const struct cache_type cache_ideal;
