#include "analyzer/cli/shared_options.h"

#include "analyzer/cli/cli.h"

static const struct cli_option OPTIONS[] = {MODEL_OPTIONS, {0}};

bool model_options_given(const struct arguments *arguments)
{
    for (const struct cli_option *option = OPTIONS; option->name; option++)
        if (option_given(arguments, option->name))
            return true;
    return false;
}

static bool choose_cache(struct model *model, const struct arguments *arguments, GError **error)
{
    bool merges = option_given(arguments, "gap");
    const char *cache = option_text(arguments, "cache", merges ? "ideal" : NULL);
    const char *client = option_text(arguments, "client", NULL);

    if (client && option_given(arguments, "cache"))
        return fail_usage(error, "--client has its own cache; give either --client or --cache");
    if (cache && !client)
        *model = model_of_fsspec(cache_type_named(cache), FSSPEC_BLOCK_SIZE, false);
    else
        *model = MODEL_PRESETS[option_choice(arguments, "client", 0)];
    if (merges && model->cache != &cache_ideal)
        return fail_usage(error, "--gap goes only with --cache ideal");
    model->old_fsspec = model_fsspec_version(model) && option_choice(arguments, "fsspec", 0) == 1;
    return true;
}

/* Leaves `*value` alone if the option is absent. */
static bool take_bounded(uint64_t *value, const struct arguments *arguments, const char *name,
                         uint64_t least, uint64_t most, GError **error)
{
    if (!option_given(arguments, name))
        return true;
    *value = option_integer(arguments, name, 0);
    if (*value < least)
        return fail_usage(error, "--%s must be at least %" PRIu64, name, least);
    if (*value > most)
        return fail_usage(error, "--%s must be at most %" PRIu64, name, most);
    return true;
}

static bool choose_sizes(struct model *model, const struct arguments *arguments, GError **error)
{
    uint64_t max_blocks = model->max_blocks;
    uint64_t least_blocks = model->cache->pinned_blocks + 1;

    if (option_given(arguments, "max-blocks") && !max_blocks)
        return fail_usage(error,
                          "--max-blocks goes only with blockcache, ros3-2.2, gdal and remfile");
    if (model->cache->has_block &&
        !take_bounded(&model->block, arguments, "block", 1, MODEL_SIZE_LIMIT, error))
        return false;
    if (!take_bounded(&max_blocks, arguments, "max-blocks", least_blocks, MODEL_BLOCK_COUNT_LIMIT,
                      error))
        return false;
    model->max_blocks = max_blocks;
    return take_bounded(&model->gap, arguments, "gap", 0, MODEL_SIZE_LIMIT, error) &&
           take_bounded(&model->page_buffer, arguments, "page-buffer", 0, MODEL_SIZE_LIMIT,
                        error) &&
           take_bounded(&model->page_size, arguments, "page-size", 1, MODEL_SIZE_LIMIT, error);
}

bool model_from_options(struct model *model, const struct arguments *arguments, GError **error)
{
    return choose_cache(model, arguments, error) && choose_sizes(model, arguments, error) &&
           (!model->page_size || model->page_buffer || model->cache->knows_pages ||
            fail_usage(error, "--page-size needs --page-buffer SIZE"));
}

static void append_number(GString *words, const char *name, uint64_t value, bool applies)
{
    if (applies)
        g_string_append_printf(words, " --%s %" PRIu64, name, value);
}

char *model_to_words(const struct model *model)
{
    GString *words = g_string_new(cache_type_named(model->cache->name) ? "--cache " : "--client ");

    g_string_append(words, model->cache->name);
    append_number(words, "block", model->block, model->cache->has_block);
    append_number(words, "max-blocks", model->max_blocks, model->max_blocks);
    append_number(words, "gap", model->gap, model->gap);
    append_number(words, "page-buffer", model->page_buffer,
                  model->page_buffer || model->cache->knows_pages);
    append_number(words, "page-size", model->page_size, model->page_size);
    if (model->old_fsspec)
        g_string_append_printf(words, " --fsspec %s", model_fsspec_version(model));
    return g_string_free(words, false);
}

bool model_from_words(struct model *model, const char *words, GError **error)
{
    static const struct command command = {.name = "simulate", .options = OPTIONS};
    g_auto(GStrv) split = g_strsplit(words, " ", 2 * G_N_ELEMENTS(OPTIONS));
    g_auto(Arguments) arguments = {0};
    return arguments_parse(&arguments, &command, split, error) &&
           model_from_options(model, &arguments, error);
}
