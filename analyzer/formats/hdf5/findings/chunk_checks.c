/* Findings about chunks: their size, and whether the chunk cache can hold those in use. */
#include "analyzer/formats/hdf5/findings/judge.h"

#include "analyzer/formats/hdf5/findings/shapes.h"

enum {
    MAX_DATASETS_NAMED = 5,
    SLOTS_TO_A_CHUNK = 100,
    MIN_SLOTS = 521,
    MAX_SLOTS = 10000000,
};

uint64_t chunks_across(const struct hdf5_dataset *dataset, unsigned axis)
{
    uint64_t chunks = 1;
    for (unsigned other = 0; other < dataset->rank; other++)
        if (other != axis)
            chunks = capped_product(chunks, chunks_along(dataset, other));
    return MIN(chunks, dataset->chunk_count);
}

static char *rechunking_fix(const struct judge *judge, const struct hdf5_dataset *dataset)
{
    uint64_t shape[HDF5_MAX_RANK];
    nearest_sound_chunk(dataset, &judge->settings.thresholds, shape);
    g_autofree char *text = shape_text(shape, dataset->rank, " x ");
    return g_strdup_printf(
        "Have its writer use chunks of about %s, such as %s elements. Each chunk "
        "costs a request, and a smaller part can still fetch all of one, so the best shape depends "
        "on what is read: "
        "`readscope hdf5 advise FILE %s` finds it, and gives a line that repacks the file.",
        human_size(bytes_of_chunk(dataset, shape)).text, text,
        judge->settings.is_audit ? "--select ..." : "--trace TRACE");
}

/* Of a recorded program: only if it read several of the small ones, or a large one whole. */
static bool has_small_chunks(const struct judge *judge, const struct hdf5_dataset *dataset)
{
    return dataset->chunk_bytes < judge->settings.thresholds.min_chunk &&
           (judge->settings.is_audit ? dataset->chunk_count
                                     : judge->objects[dataset->name].blocks_read) > 1;
}

static bool has_large_chunks(const struct judge *judge, const struct hdf5_dataset *dataset)
{
    return dataset->chunk_bytes > judge->settings.thresholds.max_chunk &&
           (judge->settings.is_audit || judge->objects[dataset->name].fetches > 0);
}

/* `others` is how many more datasets have badly sized chunks than are named. */
static struct finding chunk_size(const struct judge *judge, const struct hdf5_dataset *dataset,
                                 unsigned others)
{
    bool is_small = has_small_chunks(judge, dataset);
    const char *name = layout_name(judge->layout, dataset->name);
    uint64_t limit =
        is_small ? judge->settings.thresholds.min_chunk : judge->settings.thresholds.max_chunk;
    uint64_t extents[HDF5_MAX_RANK];
    chunk_shape_of(dataset, extents);
    g_autofree char *shape = shape_text(extents, dataset->rank, " x ");
    g_autofree char *more =
        others ? g_strdup_printf(" The chunks of %u more dataset%s are out of bounds too.", others,
                                 plural(others))
               : g_strdup("");
    return (struct finding){
        .kind = is_small ? "small-chunks" : "large-chunks",
        .object = name,
        .summary =
            g_strdup_printf("the chunks of %s are too %s", name, is_small ? "small" : "large"),
        .evidence = g_strdup_printf(
            "It has %s chunk%s of %s elements: %s each, %s as stored, where the %s is %s. %s%s",
            human_count(dataset->chunk_count).text, plural(dataset->chunk_count), shape,
            human_size(dataset->chunk_bytes).text,
            human_size(dataset->stored_bytes / dataset->chunk_count).text,
            is_small ? "minimum" : "maximum", human_size(limit).text,
            is_small ? "Each is a read of its own, and an entry in the chunk index."
                     : "Reading one element can fetch a whole chunk.",
            more),
        .fix = rechunking_fix(judge, dataset),
        .measures = {{"chunks", dataset->chunk_count},
                     {"chunk_bytes", dataset->chunk_bytes},
                     {"threshold", limit}},
    };
}

static gint compare_cost(gconstpointer left, gconstpointer right)
{
    const struct hdf5_dataset *a = *(const void *const *)left, *b = *(const void *const *)right;
    return COMPARE(b->stored_bytes, a->stored_bytes) ?: COMPARE(a->name, b->name);
}

static void check_sizes(const struct judge *judge, GArray *findings)
{
    g_autoptr(GPtrArray) datasets = g_ptr_array_new();
    for (uint32_t name = 0; name < layout_name_count(judge->layout); name++) {
        const struct hdf5_dataset *dataset = judge->objects[name].dataset;
        if (dataset &&
            (!judge->settings.only_this_dataset || dataset->name == judge->settings.dataset) &&
            (has_small_chunks(judge, dataset) || has_large_chunks(judge, dataset)))
            g_ptr_array_add(datasets, (void *)dataset);
    }
    g_ptr_array_sort(datasets, compare_cost);
    if (judge->settings.faults)
        g_ptr_array_extend(judge->settings.faults->unsound_chunks, datasets, NULL, NULL);
    guint named = MIN(datasets->len, MAX_DATASETS_NAMED);
    for (guint i = 0; i < named; i++)
        array_add(findings, chunk_size(judge, g_ptr_array_index(datasets, i),
                                       i + 1 == named ? datasets->len - named : 0));
}

static uint64_t next_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number;)
        if (number % divisor++ == 0)
            number++, divisor = 2;
    return number;
}

static char *cache_evidence(const struct judge *judge, const struct object_use *use, uint64_t band)
{
    const struct hdf5_dataset *dataset = use->dataset;
    bool is_audit = judge->settings.is_audit;
    g_autofree char *effect =
        use->chunks_read_again
            ? g_strdup_printf("%s chunk%s read more than once, for %s more.",
                              human_count(use->chunks_read_again).text,
                              use->chunks_read_again == 1 ? " was" : "s were",
                              human_size(use->bytes_read_again).text)
            : g_strdup_printf("Reading it whole is not affected, but reading it row by row would "
                              "fetch a chunk up to %s times; --rows 1 measures that.",
                              human_count(chunk_extent(dataset, 0)).text);
    g_autofree char *cache =
        is_audit
            ? g_strdup_printf("the cache holds %s", human_size(judge->settings.chunk_cache).text)
            : g_strdup_printf("libhdf5's default cache holds %s in %" PRIu64
                              " slots; a trace does not show what the program set",
                              human_size(use->cache.bytes).text, use->cache.slots);
    return g_strdup_printf("%s %s chunk%s, which take%s %s, and %s. %s",
                           is_audit ? "One row lies in" : "The reads keep returning to",
                           human_count(band).text, plural(band), band == 1 ? "s" : "",
                           human_size(capped_product(band, dataset->chunk_bytes)).text, cache,
                           effect);
}

/* libhdf5 reads just the wanted part of an unfiltered chunk that its cache cannot hold. */
static bool would_miss_by_rows(const struct hdf5_dataset *dataset, uint64_t cache)
{
    return capped_product(chunks_across(dataset, 0), dataset->chunk_bytes) > cache &&
           chunk_extent(dataset, 0) > 1 && (dataset->is_filtered || dataset->chunk_bytes <= cache);
}

/* The dataset that lost most to the cache's size; or one that an audit read whole, and would. */
static const struct object_use *worst_for_cache(const struct judge *judge)
{
    const struct judge_settings *settings = &judge->settings;
    const struct object_use *worst = &judge->objects[settings->dataset];
    if (settings->is_audit && !settings->rows)
        return worst->dataset && would_miss_by_rows(worst->dataset, settings->chunk_cache) ? worst
                                                                                           : NULL;
    for (uint32_t name = 0; name < layout_name_count(judge->layout); name++)
        if (judge->objects[name].bytes_read_again > worst->bytes_read_again)
            worst = &judge->objects[name];
    return worst->bytes_read_again ? worst : NULL;
}

static void check_cache(const struct judge *judge, GArray *findings)
{
    const struct object_use *use = worst_for_cache(judge);
    uint64_t cache =
        use && !judge->settings.is_audit ? use->cache.bytes : judge->settings.chunk_cache;
    if (!use || !cache)
        return;
    const struct hdf5_dataset *dataset = use->dataset;
    const char *name = layout_name(judge->layout, dataset->name);
    uint64_t row = chunks_across(dataset, 0);
    uint64_t band = judge->settings.is_audit ? row : use->chunks_in_use;
    uint64_t needed = capped_product(band, dataset->chunk_bytes);
    uint64_t size = capped_sum(MAX(needed, cache), dataset->chunk_bytes);
    uint64_t slots =
        next_prime(CLAMP(capped_product(band, SLOTS_TO_A_CHUNK), MIN_SLOTS, MAX_SLOTS));
    struct finding finding = {
        .kind = "chunk-cache",
        .object = name,
        .summary = g_strdup_printf("the chunk cache is too small to read %s %s", name,
                                   band == row ? "by rows" : "in this order"),
        .evidence = cache_evidence(judge, use, band),
        .fix = g_strdup_printf("Open the file with a cache that holds them all, in h5py "
                               "rdcc_nbytes=%" PRIu64 ", rdcc_nslots=%" PRIu64
                               ", and keep the dataset open between reads: its cache goes with it.",
                               size, slots),
        .measures = {{"cache_bytes", cache},
                     {"needed_bytes", size},
                     {"chunks_read_again", use->chunks_read_again}},
    };
    g_array_append_val(findings, finding);
}

void check_chunks(const struct judge *judge, GArray *findings)
{
    if (judge->facts->file_size > TINY_FILE)
        check_sizes(judge, findings);
    check_cache(judge, findings);
}
