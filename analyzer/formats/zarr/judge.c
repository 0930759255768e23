#include "analyzer/formats/usage.h"
#include "analyzer/formats/zarr/node.h"

enum {
    LEAST_CHUNK = 100 << 10
};

#define LARGER_CHUNKS "Write chunks of 1 MiB or more, shaped like the selections that are read"

/* Each file says so of itself, and it is a finding where many do. */
static void find_small_file(const char *array, uint64_t chunk_bytes, GArray *findings)
{
    if (chunk_bytes == 0 || chunk_bytes >= LEAST_CHUNK)
        return;
    array_add(
        findings,
        (struct finding){
            .kind = "small-chunks",
            .object = array,
            .summary = g_strdup_printf("the chunks of %s are too small", array),
            .evidence = g_strdup_printf(
                "Each is a file to open or a request to make, and holds %s before compression, "
                "where %s is the least that repays that.",
                human_size(chunk_bytes).text, human_size(LEAST_CHUNK).text),
            .fix = g_strdup(LARGER_CHUNKS ", or gather these in shards."),
            .measures = {{"chunk_bytes", chunk_bytes}},
            .least_files = MANY_READS});
}

static void find_small_ones(const struct usage *usage, GArray *findings)
{
    const struct zarr_facts *facts = layout_facts(usage->layout, struct zarr_facts);
    struct usage_sum inner = usage_of_structure(usage, "inner chunk");
    if (!facts || layout_block_count(usage->layout) == 0)
        return;
    const char *array = layout_name(usage->layout, layout_blocks(usage->layout)->object);
    if (usage_of_structure(usage, "chunk").reads > 0)
        find_small_file(array, facts->chunk_bytes, findings);
    else if (inner.reads >= MANY_READS)
        find_small_chunks((struct small_chunks){"inner chunks", array, LARGER_CHUNKS ".",
                                                inner.blocks_read, inner.reads, facts->chunk_bytes,
                                                LEAST_CHUNK},
                          findings);
}

const char *zarr_conclude(const void *usage, GArray *findings)
{
    find_small_ones(usage, findings);
    find_metadata_read_again(usage, "shard index",
                             "Ask for all that is wanted of a shard in one selection; the index is "
                             "fetched anew for each.",
                             findings);
    find_metadata_read_again(
        usage, "metadata", "Open each array once and keep it, or consolidate the store's metadata.",
        findings);
    find_data_read_again(usage, "array", false,
                         "Select whole chunks, or keep what was read: each selection fetches and "
                         "decodes its chunks anew.",
                         findings);
    return USAGE_IS_FINE;
}
