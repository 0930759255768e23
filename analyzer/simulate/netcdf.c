/* netCDF-C's #mode=bytes, which xarray's netCDF4 engine uses: libhdf5's reads, with no cache. */
#include "analyzer/simulate/cache.h"

enum {
    MAGIC_SIZE = 8,
    SMALLEST_BUFFER = 4096,
};

/* On a local file it reads the magic number through stdio, in later versions after libhdf5 has
 * looked at it too. A server is asked once, and for no more than that number. */
static void read_one(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    bool fills_buffer = start == 0 && end >= MIN(link->file.size, SMALLEST_BUFFER);

    if (!fills_buffer)
        link_fetch(link, start, end);
    else if (!cache->contents)
        link_fetch(link, 0, MAGIC_SIZE);
    cache->contents = GINT_TO_POINTER(start == 0 && end == MAGIC_SIZE);
}

static void describe(GString *text, UNUSED const struct model *model)
{
    g_string_append(text, "netCDF-C's byte-range mode, no cache");
}

CACHE_READER(reader, read_one)

const struct cache_type cache_netcdf = {
    "netcdf-c",           CACHE_KEEPS_BLOCKS, reader,
    .describe = describe, .has_sieve = true,  .spans_openings = true};
