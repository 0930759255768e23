/* The clients and caches that can be simulated. */
#pragma once

#include "analyzer/simulate/cache.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)

enum {
    FSSPEC_BLOCK_SIZE = 5 << 20,
    FSSPEC_MAX_BLOCKS = 32,
    MODEL_BLOCK_COUNT_LIMIT = 1 << 20, /* in one LRU */
};

#define UNCHECKED(library)                                                                         \
    .caveat = "This model is unchecked: it comes from reading " library                            \
              "'s source alone, and was not compared with a server's log."

/*
 * Each client's name, its struct cache_type, and its settings. The first is the default. A client
 * with a cache of its own defines that in a file of this folder, and gives it the client's name.
 */
// clang-format off
#define CLIENTS(CLIENT)                                                                            \
    CLIENT("fsspec-http", cache_bytes, .block = FSSPEC_BLOCK_SIZE)                                 \
    CLIENT("s3fs", cache_readahead, .block = 50 * MIB)                                             \
    /* xarray's comment says 4 MB, and its code 4 * 1024 * 1024. */                                \
    CLIENT("xarray", cache_blocks, .block = 4 * MIB, .max_blocks = FSSPEC_MAX_BLOCKS)              \
    CLIENT("ros3-1.12", cache_ros3_uncached, UNCHECKED("libhdf5"))                                 \
    CLIENT("ros3-1.14", cache_ros3_head, .block = 16 * MIB, UNCHECKED("libhdf5"))                  \
    CLIENT("ros3-2.2", cache_ros3_blocks, .block = 16 * MIB, .max_blocks = 8,                      \
           .page_buffer = 64 * MIB, UNCHECKED("libhdf5"))                                          \
    CLIENT("netcdf-c", cache_netcdf)                                                               \
    CLIENT("gdal", cache_gdal, .block = 16 * KIB, .max_blocks = 1000)                              \
    CLIENT("zarr", cache_zarr)                                                                     \
    CLIENT("remfile", cache_remfile, .block = 100 * KIB, .max_blocks = 9765, UNCHECKED("remfile")) \
    CLIENT("gcsfs", cache_readahead, .block = FSSPEC_BLOCK_SIZE, UNCHECKED("gcsfs"))
// clang-format on

#define CLIENT_CHOICE(name, ...) "|" name
#define CLIENT_CHOICES (&CLIENTS(CLIENT_CHOICE)[1])
#define CLIENT_CACHE(name, type, ...) extern const struct cache_type type;
CLIENTS(CLIENT_CACHE)
extern const struct cache_type cache_none, cache_all, cache_first, cache_mmap, cache_ideal;

/* In the order of the table, and then one that has no client. */
extern const struct model MODEL_PRESETS[];

/* One that --cache takes, or NULL. */
const struct cache_type *cache_type_named(const char *name);

struct model model_of_fsspec(const struct cache_type *cache, uint64_t block, bool old_fsspec);

const char *model_cache_name(const struct model *model);
const char *model_fsspec_version(const struct model *model); /* NULL unless it is fsspec's */

/* Such as "s3fs: fsspec 2026.9, cache "readahead", 50 MiB blocks". */
char *model_describe(const struct model *model);
