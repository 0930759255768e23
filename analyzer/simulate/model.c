#include "analyzer/simulate/model.h"

#include "analyzer/base/units.h"
#include "analyzer/simulate/cache.h"

#include <string.h>

const struct model MODEL_PRESETS[] = {
    {.client = "fsspec-http", .cache = &cache_bytes, .block = FSSPEC_BLOCK_SIZE},
    {.client = "s3fs", .cache = &cache_readahead, .block = 50 * MIB},
    /* xarray's comment says 4 MB, and its code 4 * 1024 * 1024. */
    {.client = "xarray", .cache = &cache_blocks, .block = 4 * MIB, .max_blocks = FSSPEC_MAX_BLOCKS},
    {.client = "ros3-1.12", .cache = &cache_ros3_uncached},
    {.client = "ros3-1.14", .cache = &cache_ros3_head, .block = 16 * MIB},
    {.client = "ros3-2.2",
     .cache = &cache_ros3_blocks,
     .block = 16 * MIB,
     .max_blocks = 8,
     .page_buffer = 64 * MIB},
    {0},
};

const struct model *model_preset(const char *client)
{
    for (const struct model *preset = MODEL_PRESETS; preset->client; preset++)
        if (strcmp(preset->client, client) == 0)
            return preset;
    return NULL;
}

const struct cache_type *cache_type_named(const char *name)
{
    static const struct cache_type *const types[] = {
        &cache_none,   &cache_all,  &cache_readahead, &cache_first,
        &cache_blocks, &cache_mmap, &cache_bytes,     &cache_ideal,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (strcmp(types[i]->name, name) == 0)
            return types[i];
    return strcmp(name, "block") == 0 ? &cache_blocks : NULL;
}

struct model model_of_fsspec(const struct cache_type *cache, uint64_t block, bool old_fsspec)
{
    return (struct model){
        .cache = cache,
        .block = cache->has_block ? block : 0,
        .max_blocks = cache == &cache_blocks ? FSSPEC_MAX_BLOCKS : 0,
        .old_fsspec = old_fsspec,
    };
}

const char *model_cache_name(const struct model *model)
{
    return model->cache == &cache_blocks && model->old_fsspec ? "block" : model->cache->name;
}

const char *model_fsspec_version(const struct model *model)
{
    if (model->cache->family != FAMILY_FSSPEC)
        return NULL;
    return model->old_fsspec ? "2022.11" : "2026.9";
}

static void describe_cache(GString *text, const struct model *model)
{
    switch (model->cache->family) {
    case FAMILY_FSSPEC:
        g_string_append_printf(text, "fsspec %s, cache \"%s\"", model_fsspec_version(model),
                               model_cache_name(model));
        break;
    case FAMILY_ROS3:
        g_string_append(text, "libhdf5's ros3 driver");
        break;
    case FAMILY_IDEAL:
        g_string_append_printf(text, "an ideal client that merges across gaps of up to %s",
                               human_size(model->gap).text);
        break;
    }
}

char *model_describe(const struct model *model)
{
    GString *text = g_string_new(NULL);

    if (model->client)
        g_string_append_printf(text, "%s: ", model->client);
    describe_cache(text, model);
    if (model->cache == &cache_ros3_head)
        g_string_append_printf(text, ", first %s cached", human_size(model->block).text);
    else if (model->cache->has_block)
        g_string_append_printf(text, ", %s blocks", human_size(model->block).text);
    if (model->max_blocks)
        g_string_append_printf(text, ", %u kept", model->max_blocks);
    if (model->page_buffer)
        g_string_append_printf(text, ", %s page buffer for paged files",
                               human_size(model->page_buffer).text);
    return g_string_free(text, false);
}
