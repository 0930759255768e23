#include "analyzer/simulate/clients.h"

#define CLIENT_PRESET(name, type, ...) {.client = name, .cache = &type, __VA_ARGS__},
const struct model MODEL_PRESETS[] = {CLIENTS(CLIENT_PRESET){0}};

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
    return model->cache->describe ? NULL : model->old_fsspec ? "2022.11" : "2026.9";
}

char *model_describe(const struct model *model)
{
    GString *text = g_string_new(NULL);

    if (model->client)
        g_string_append_printf(text, "%s: ", model->client);
    if (model->cache->describe) {
        model->cache->describe(text, model);
    } else {
        g_string_append_printf(text, "fsspec %s, cache \"%s\"", model_fsspec_version(model),
                               model_cache_name(model));
        if (model->cache->has_block)
            g_string_append_printf(text, ", %s blocks", human_size(model->block).text);
    }
    if (model->max_blocks)
        g_string_append_printf(text, ", %u kept", model->max_blocks);
    if (model->page_buffer)
        g_string_append_printf(text, ", %s page buffer for paged files",
                               human_size(model->page_buffer).text);
    return g_string_free(text, false);
}
