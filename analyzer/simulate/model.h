/* A remote client: which cache stands between its reads and the server, and how that is set. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)

/* No size, offset or gap is larger, so that the sum of two cannot overflow. */
#define MODEL_SIZE_LIMIT ((uint64_t)INT64_MAX)

enum {
    FSSPEC_BLOCK_SIZE = 5 << 20,
    FSSPEC_MAX_BLOCKS = 32,
    MODEL_BLOCK_COUNT_LIMIT = 1 << 20, /* in one LRU */
};

enum cache_family {
    FAMILY_FSSPEC,
    FAMILY_ROS3, /* known from libhdf5's source alone */
    FAMILY_IDEAL,
};

struct cache;
struct link;

struct cache_type {
    const char *name;
    enum cache_family family;
    bool has_block;
    bool
        passes_reads_on; /* each that starts past its one block, or past 0, is a request as it is */
    uint64_t file_block_limit; /* bounds the memory of a cache that forgets nothing; or 0 */
    /* Serves [start, end), which is not empty and lies within the file. */
    void (*read)(struct cache *cache, struct link *link, uint64_t start, uint64_t end);
    /* Optional: makes the requests that were held back until all reads were known. */
    void (*finish)(struct cache *cache, struct link *link);
    GDestroyNotify free_contents; /* optional */
};

struct model {
    const char *client; /* the preset's name, or NULL */
    const struct cache_type *cache;
    uint64_t block;
    uint32_t max_blocks;
    bool old_fsspec;      /* 2022.11 rather than 2026.9 */
    uint64_t gap;         /* the ideal client fetches a gap this long to save a request */
    uint64_t page_buffer; /* the size of libhdf5's, above the cache, or 0 */
    uint64_t page_size;   /* overrides each file's own, unless 0 */
};

/* The presets, in a list that ends with one that has no client. */
extern const struct model MODEL_PRESETS[];

/* NULL for a name that is not known. */
const struct model *model_preset(const char *client);
const struct cache_type *cache_type_named(const char *name);

struct model model_of_fsspec(const struct cache_type *cache, uint64_t block, bool old_fsspec);

const char *model_cache_name(const struct model *model);
const char *model_fsspec_version(const struct model *model);

/* Such as "s3fs: readahead cache, 50 MiB blocks, fsspec 2026.9". */
char *model_describe(const struct model *model);
