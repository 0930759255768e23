#include "analyzer/formats/usage.h"
#include "analyzer/formats/zarr/node.h"

enum {
    LEAST_CHUNK = 100 << 10
};

const char *zarr_conclude(const void *state, GArray *findings)
{
    const struct usage *usage = state;
    const struct zarr_facts *facts = layout_facts(usage->layout, struct zarr_facts);
    struct usage_sum chunks = usage_of_structure(usage, NULL);
    if (facts && chunks.reads >= MANY_READS)
        find_small_chunks(
            (struct small_chunks){
                "chunks", layout_name(usage->layout, layout_blocks(usage->layout)->object),
                "Write chunks of 1 MiB or more, shaped like the selections that are read.",
                chunks.blocks_read, chunks.reads, facts->chunk_bytes, LEAST_CHUNK},
            findings);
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
