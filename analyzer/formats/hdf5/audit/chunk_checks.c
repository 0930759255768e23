/* Findings about chunks: their size, and whether the chunk cache can hold those in use. */
#include "analyzer/formats/hdf5/audit/finding.h"

#include "analyzer/base/compare.h"
#include "analyzer/base/units.h"
#include "analyzer/formats/hdf5/describe.h"
#include "analyzer/formats/hdf5/walk/bytes.h"

#include <inttypes.h>

enum {
    IDEAL_CHUNK = 4 << 20,
    MAX_DATASETS_NAMED = 5,
    SLOTS_TO_A_CHUNK = 100,
    MAX_SLOTS = 10000000,
};

static uint64_t chunks_along(const struct hdf5_dataset *dataset, const uint64_t *chunk,
                             unsigned axis)
{
    return divide_up(dataset->shape[axis], chunk[axis]);
}

static uint64_t bytes_of_chunk(const struct hdf5_dataset *dataset, const uint64_t *chunk)
{
    uint64_t bytes = dataset->element_bytes;
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        bytes = capped_product(bytes, chunk[axis]);
    return bytes;
}

/* Doubles the axis that has the most chunks. */
static bool grow(const struct hdf5_dataset *dataset, uint64_t *chunk)
{
    unsigned best = 0;
    for (unsigned axis = 1; axis < dataset->rank; axis++)
        if (chunks_along(dataset, chunk, axis) >= chunks_along(dataset, chunk, best))
            best = axis;
    if (chunks_along(dataset, chunk, best) <= 1)
        return false;
    chunk[best] = MIN(capped_product(2, chunk[best]), dataset->shape[best]);
    return true;
}

/* Halves the longest axis. */
static bool shrink(const struct hdf5_dataset *dataset, uint64_t *chunk)
{
    unsigned best = 0;
    for (unsigned axis = 1; axis < dataset->rank; axis++)
        if (chunk[axis] > chunk[best])
            best = axis;
    if (chunk[best] == 1)
        return false;
    chunk[best] = divide_up(chunk[best], 2);
    return true;
}

static char *rechunking_fix(const struct audit *audit, const struct hdf5_dataset *dataset)
{
    const struct thresholds *limits = &audit->thresholds;
    uint64_t target = CLAMP(IDEAL_CHUNK, limits->min_chunk, limits->max_chunk);
    uint64_t chunk[HDF5_MAX_RANK] = {1};
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        chunk[axis] = MAX(1, MIN(dataset->chunk_shape[axis], dataset->shape[axis]));
    while (bytes_of_chunk(dataset, chunk) > target && shrink(dataset, chunk))
        continue;
    while (bytes_of_chunk(dataset, chunk) < MAX(limits->min_chunk, target / 2) &&
           grow(dataset, chunk))
        continue;

    g_autofree char *shape = hdf5_shape_text(chunk, dataset->rank, "x");
    g_autofree char *setting =
        g_strdup_printf("%s:CHUNK=%s", layout_name(audit->map->layout, dataset->name), shape);
    g_autofree char *word = shell_word(setting), *options = g_strconcat("-l ", word, NULL);
    return repack_command(options, audit->path, audit->path, "rechunked");
}

static bool has_small_chunks(const struct audit *audit, const struct hdf5_dataset *dataset)
{
    return dataset->chunk_count > 1 && dataset->chunk_bytes < audit->thresholds.min_chunk;
}

static bool has_large_chunks(const struct audit *audit, const struct hdf5_dataset *dataset)
{
    return dataset->chunk_count > 0 && dataset->chunk_bytes > audit->thresholds.max_chunk;
}

/* `others` is how many more datasets have badly sized chunks than are named. */
static struct finding chunk_size(const struct audit *audit, const struct hdf5_dataset *dataset,
                                 unsigned others)
{
    bool is_small = has_small_chunks(audit, dataset);
    const char *name = layout_name(audit->map->layout, dataset->name);
    uint64_t limit = is_small ? audit->thresholds.min_chunk : audit->thresholds.max_chunk;
    g_autofree char *shape = hdf5_shape_text(dataset->chunk_shape, dataset->rank, " x ");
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
        .fix = rechunking_fix(audit, dataset),
        .measures = {{"chunks", dataset->chunk_count},
                     {"chunk_bytes", dataset->chunk_bytes},
                     {"threshold", limit}},
    };
}

static gint compare_cost(gconstpointer left, gconstpointer right)
{
    const struct hdf5_dataset *a = *(const void *const *)left, *b = *(const void *const *)right;
    if (a->stored_bytes != b->stored_bytes)
        return a->stored_bytes > b->stored_bytes ? -1 : 1;
    return COMPARE(a->name, b->name);
}

static void check_sizes(const struct audit *audit, GArray *findings)
{
    g_autoptr(GPtrArray) datasets = g_ptr_array_new();
    for (guint i = 0; i < audit->map->datasets->len; i++) {
        struct hdf5_dataset *dataset = g_ptr_array_index(audit->map->datasets, i);
        if (dataset->rank > 0 && (!audit->only_this_dataset || dataset == audit->dataset) &&
            (has_small_chunks(audit, dataset) || has_large_chunks(audit, dataset)))
            g_ptr_array_add(datasets, dataset);
    }
    g_ptr_array_sort(datasets, compare_cost);
    guint named = MIN(datasets->len, MAX_DATASETS_NAMED);
    for (guint i = 0; i < named; i++) {
        struct finding finding = chunk_size(audit, g_ptr_array_index(datasets, i),
                                            i + 1 == named ? datasets->len - named : 0);
        g_array_append_val(findings, finding);
    }
}

static uint64_t next_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number;)
        if (number % divisor++ == 0)
            number++, divisor = 2;
    return number;
}

static char *cache_evidence(const struct audit *audit, uint64_t band, uint64_t cache)
{
    const struct hdf5_dataset *dataset = audit->dataset;
    g_autofree char *effect =
        audit->observed.chunks_read_again
            ? g_strdup_printf("%s chunks were read more than once, for %s more.",
                              human_count(audit->observed.chunks_read_again).text,
                              human_size(audit->observed.bytes_read_again).text)
            : g_strdup_printf("Reading it whole is not affected, but reading it row by row would "
                              "fetch a chunk up to %s times; --rows 1 measures that.",
                              human_count(MIN(dataset->chunk_shape[0], dataset->shape[0])).text);
    return g_strdup_printf(
        "One row lies in %s chunk%s, which take%s %s, and the cache holds %s. %s",
        human_count(band).text, plural(band), band == 1 ? "s" : "",
        human_size(capped_product(band, dataset->chunk_bytes)).text, human_size(cache).text,
        effect);
}

/* Going along the first axis, a reader needs one band of chunks at a time. */
static void check_cache(const struct audit *audit, GArray *findings)
{
    const struct hdf5_dataset *dataset = audit->dataset;
    if (!dataset || dataset->chunk_count == 0 || dataset->rank == 0)
        return;
    uint64_t cache = audit->access.chunk_cache ? audit->access.chunk_cache : DEFAULT_CHUNK_CACHE;
    uint64_t band = 1;
    for (unsigned axis = 1; axis < dataset->rank; axis++)
        band = capped_product(band, chunks_along(dataset, dataset->chunk_shape, axis));
    band = MIN(band, dataset->chunk_count);
    uint64_t needed = capped_product(band, dataset->chunk_bytes);

    /* libhdf5 reads just the wanted part of an unfiltered chunk that its cache cannot hold. */
    bool would_repeat = needed > cache && MIN(dataset->chunk_shape[0], dataset->shape[0]) > 1 &&
                        (dataset->is_filtered || dataset->chunk_bytes <= cache);
    if (audit->observed.chunks_read_again == 0 && (audit->access.rows || !would_repeat))
        return;

    const char *name = layout_name(audit->map->layout, dataset->name);
    uint64_t size = capped_sum(MAX(needed, cache), dataset->chunk_bytes);
    uint64_t slots = next_prime(MIN(MAX(capped_product(band, SLOTS_TO_A_CHUNK), 521), MAX_SLOTS));
    g_autofree char *path = python_string(audit->path);
    struct finding finding = {
        .kind = "chunk-cache",
        .object = name,
        .summary = g_strdup_printf("the chunk cache is too small to read %s by rows", name),
        .evidence = cache_evidence(audit, band, cache),
        .fix = g_strdup_printf("h5py.File(%s, rdcc_nbytes=%" PRIu64 ", rdcc_nslots=%" PRIu64 ")",
                               path, size, slots),
        .measures = {{"cache_bytes", cache},
                     {"needed_bytes", size},
                     {"chunks_read_again", audit->observed.chunks_read_again}},
    };
    g_array_append_val(findings, finding);
}

void check_chunks(const struct audit *audit, GArray *findings)
{
    check_sizes(audit, findings);
    check_cache(audit, findings);
}
