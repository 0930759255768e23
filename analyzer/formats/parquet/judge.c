#include "analyzer/formats/parquet/chunk.h"
#include "analyzer/formats/usage.h"

enum {
    LEAST_ROW_GROUP = 1 << 20,
    LARGE_FOOTER = 1 << 20,
};

static void find_small_row_groups(const struct usage *usage, GArray *findings)
{
    const GArray *sizes = usage->layout->facts;
    g_autofree bool *is_counted = g_new0(bool, sizes->len);
    g_autoptr(GArray) place = array_of(uint64_t);
    struct small_chunks small = {
        .plural_noun = "row groups",
        .fix = "Write row groups of 64 MiB or more: raise row_group_size, and gather small batches "
               "before each write.",
        .least = LEAST_ROW_GROUP};
    uint64_t bytes = 0;
    FOR_EACH_USE(block, use, usage)
    {
        if (block->kind != LAYOUT_RAW || !(use->read_bytes || use->most_loaded))
            continue;
        layout_numbers(usage->layout, block, place);
        uint64_t group = place->len ? g_array_index(place, uint64_t, 0) : UINT64_MAX;
        small.reads += use->reads;
        if (group >= sizes->len || is_counted[group])
            continue;
        is_counted[group] = true;
        small.chunks++;
        bytes = capped_sum(bytes, g_array_index(sizes, uint64_t, group));
    }
    small.chunk_bytes = bytes / MAX(small.chunks, 1);
    /* A copy reads across them all, and leaves the footer unparsed. */
    if (small.reads >= MANY_READS || usage_of_structure(usage, "footer").was_sought)
        find_small_chunks(small, findings);
}

static void find_large_footer(const struct usage *usage, GArray *findings)
{
    struct usage_sum footer = usage_of_structure(usage, "footer");
    struct usage_sum data = usage_of_structure(usage, NULL);
    if (footer.bytes < LARGE_FOOTER || footer.read_bytes <= data.read_bytes)
        return;
    array_add(
        findings,
        (struct finding){
            .kind = "large-footer",
            .summary = g_strdup("the footer costs more than the data that was wanted"),
            .evidence = g_strdup_printf(
                "%s of footer were read, for %s of pages. It describes every column of all "
                "%s row groups, and is decoded whole.",
                human_size(footer.read_bytes).text, human_size(data.read_bytes).text,
                human_count(usage->layout->facts->len).text),
            .fix = g_strdup("Write fewer, larger row groups, keep statistics only for the "
                            "columns that are filtered on, or split the columns among files."),
            .measures = {{"footer_bytes", footer.bytes}, {"data_bytes", data.read_bytes}}});
}

const char *parquet_conclude(const void *usage, GArray *findings)
{
    find_metadata_read_again(usage, "footer",
                             "Open the file once and keep it, as one ParquetFile or one data set, "
                             "or pass on its metadata.",
                             findings);
    find_small_row_groups(usage, findings);
    find_large_footer(usage, findings);
    find_data_read_again(usage, "column", false,
                         "Read the columns that are needed in one pass, and keep the table.",
                         findings);
    return USAGE_IS_FINE;
}
