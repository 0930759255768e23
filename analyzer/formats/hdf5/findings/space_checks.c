/* Findings about where things lie in the file: metadata, global heaps and pages. */
#include "analyzer/formats/hdf5/findings/judge.h"

#include "analyzer/formats/hdf5/walk/structures.h"

enum {
    SMALLEST_PAGE = 4096,
    CHUNKS_TO_A_PAGE = 4,
    PAGES_TO_A_BUFFER = 8,
    PAGES_TO_A_FILE = 4,    /* at least, since the last page of each kind is padded */
    READS_BEFORE_PAGES = 4, /* of the superblock, which no page buffer saves */
    SMALL_FILE = 1 << 20,   /* pages gain it nothing, unless they gather its metadata */
};

struct heaps {
    uint64_t count, bytes;
    uint64_t read;                    /* how many of them were */
    const struct layout_block *first; /* of those */
};

/* A region is a stretch of metadata with no raw data in it. */
struct space {
    uint64_t metadata_bytes, regions, regions_read, last_end;
    uint64_t raw_bytes, raw_blocks;
    struct heaps all_heaps, heaps_among_data;
};

static void add_heap(struct heaps *heaps, const struct layout_block *block, bool was_read)
{
    heaps->count++;
    heaps->bytes += block->length;
    if (was_read && heaps->read++ == 0)
        heaps->first = block;
}

/* With no `uses`, every block counts as read. */
static struct space measure_space(const struct layout *layout, uint64_t user_block_size,
                                  const struct block_use *uses)
{
    struct space space = {0};
    bool in_region = false, region_was_read = false;
    for (size_t i = 0; i < layout_block_count(layout); i++) {
        const struct layout_block *block = &layout_blocks(layout)[i];
        bool was_read = !uses || uses[i].was_read;
        if (block->kind == LAYOUT_RAW) {
            space.raw_bytes += block->length;
            space.raw_blocks++;
            in_region = region_was_read = false;
        } else if (block_is(layout, block, HDF5_GLOBAL_HEAP)) {
            add_heap(&space.all_heaps, block, was_read);
            /* A paged file keeps every one of them in its pages of raw data. */
            if (space.raw_blocks > 0 || layout_page_size(layout) > 0)
                add_heap(&space.heaps_among_data, block, was_read);
        } else if (block->offset >= user_block_size && !block_is(layout, block, HDF5_FREE_SPACE)) {
            space.metadata_bytes += block->length;
            space.regions += !in_region;
            space.regions_read += was_read && !region_was_read;
            space.last_end = block->offset + block->length;
            in_region = true;
            region_was_read |= was_read;
        }
    }
    return space;
}

static uint64_t buffer_for(const struct space *space, uint64_t page)
{
    return page * MAX(PAGES_TO_A_BUFFER, 2 * (space->metadata_bytes / page + 1));
}

uint64_t page_buffer_size_for(const struct hdf5_map *map)
{
    struct space space = measure_space(map->layout, map->user_block_size, NULL);
    return buffer_for(&space, layout_page_size(map->layout));
}

/* Nothing straddles a page that could fit in one, and what cannot starts its own. */
static uint64_t padding_for(const struct layout *layout, uint64_t page)
{
    uint64_t padding = 2 * page;
    for (size_t i = 0; i < layout_block_count(layout); i++) {
        uint64_t length = layout_blocks(layout)[i].length;
        padding += length > page ? -length % page : page % length / (page / length);
    }
    return padding;
}

/* A page should hold all the metadata, or several chunks, and not swell the file. */
static uint64_t choose_page(const struct judge *judge, const struct space *space)
{
    uint64_t metadata = space->metadata_bytes + space->metadata_bytes / 8;
    uint64_t chunks = CHUNKS_TO_A_PAGE * (space->raw_bytes / MAX(1, space->raw_blocks));
    uint64_t wanted = MAX(metadata, MIN(chunks, judge->facts->file_size / (2 * PAGES_TO_A_FILE)));
    uint64_t page = SMALLEST_PAGE;
    while (page < wanted && page <= judge->settings.thresholds.max_page / 2)
        page *= 2;
    while (page > SMALLEST_PAGE &&
           padding_for(judge->layout, page) > MAX(judge->facts->file_size / 10, SMALL_FILE))
        page /= 2;
    return page;
}

static char *paging_fix(const struct judge *judge, const struct space *space, uint64_t page)
{
    uint64_t present = layout_page_size(judge->layout);
    if (present >= page)
        return g_strdup_printf("Open it with a page buffer, in h5py page_buf_size=%" PRIu64
                               ", so that each page of metadata is fetched once.",
                               buffer_for(space, present));
    return g_strdup_printf(
        "Have its writer use pages of %s, which gather the metadata: in h5py "
        "fs_strategy=\"page\", fs_page_size=%" PRIu64
        ". They help only readers with a page buffer: page_buf_size=%" PRIu64
        ". Padding can add about %s to the file's %s.%s",
        human_size(page).text, page, buffer_for(space, page),
        human_size(padding_for(judge->layout, page)).text, human_size(judge->facts->file_size).text,
        judge->settings.is_audit ? ""
                                 : " `readscope hdf5 advise FILE --trace TRACE` gives a line that "
                                   "repacks the file, and its gain.");
}

static struct finding scattered_metadata(const struct judge *judge, const struct space *space,
                                         uint64_t page)
{
    return (struct finding){
        .kind = "scattered-metadata",
        .summary = g_strdup_printf("metadata is scattered over %s region%s",
                                   human_count(space->regions).text, plural(space->regions)),
        .evidence = g_strdup_printf(
            "%s of metadata is spread over %s, with raw data between. Metadata took %s of the %s "
            "reads, and a client needs a request for each region that it touches.",
            human_size(space->metadata_bytes).text,
            human_size(space->last_end - judge->facts->user_block_size).text,
            human_count(judge->metadata_reads).text, human_count(judge->reads).text),
        .fix = paging_fix(judge, space, page),
        .measures = {{"regions", space->regions},
                     {"metadata_bytes", space->metadata_bytes},
                     {"metadata_reads", judge->metadata_reads}},
    };
}

static uint64_t pages_of_metadata(const struct space *space, uint64_t page)
{
    return space->metadata_bytes / page + 1;
}

/* Paging does not gather heaps, so their reads stay. */
static bool paging_pays(const struct judge *judge, const struct space *space, uint64_t page)
{
    return layout_page_size(judge->layout) == 0 &&
           (space->regions > 1 || judge->facts->file_size > SMALL_FILE) &&
           judge->metadata_reads - judge->heap_reads >
               READS_BEFORE_PAGES + MIN(pages_of_metadata(space, page), space->regions_read);
}

static struct finding no_paging(const struct judge *judge, const struct space *space, uint64_t page)
{
    uint64_t pages = pages_of_metadata(space, page), buffer = buffer_for(space, page);
    return (struct finding){
        .kind = "no-paging",
        .summary = g_strdup_printf("the file is not paged; choose %s pages and a %s page buffer",
                                   human_size(page).text, human_size(buffer).text),
        .evidence = g_strdup_printf(
            "Each of the %s reads of metadata is a request of its own unless a cache absorbs it. "
            "The %s of metadata would fit in %s page%s, and a page buffer fetches a page once.",
            human_count(judge->metadata_reads).text, human_size(space->metadata_bytes).text,
            human_count(pages).text, plural(pages)),
        .fix = paging_fix(judge, space, page),
        .measures = {{"page_size", page}, {"page_buffer_size", buffer}},
    };
}

static const char *user_of_heap(const struct judge *judge, const struct layout_block *heap)
{
    g_autoptr(GArray) referrers = array_of(uint64_t);
    layout_numbers(judge->layout, heap, referrers);
    for (guint i = 0; i < referrers->len && heap->detail == LAYOUT_DETAIL_REFERRERS; i++) {
        uint64_t name = g_array_index(referrers, uint64_t, i);
        if (judge->settings.is_audit || judge->objects[name].blocks_read > 0)
            return layout_name(judge->layout, name);
    }
    return "variable-length data";
}

static struct finding costly_heaps(const struct judge *judge, const struct heaps *heaps,
                                   bool fill_file)
{
    return (struct finding){
        .kind = "global-heaps",
        .summary = fill_file
                       ? g_strdup_printf(
                             "%s global heaps fill %s of the file", human_count(heaps->count).text,
                             human_percentage((double)heaps->bytes / judge->facts->file_size).text)
                       : g_strdup_printf("%s global heap%s among the data%s",
                                         human_count(heaps->count).text,
                                         heaps->count == 1 ? " lies" : "s lie",
                                         layout_page_size(judge->layout) ? " pages" : ""),
        .evidence = g_strdup_printf(
            "Variable-length values take %s there; the first heap%s, at offset %" PRIu64
            ", is used by %s. Paging does not gather heaps, so reading those values costs a "
            "request for each.",
            human_size(heaps->bytes).text, judge->settings.is_audit ? "" : " that was read",
            heaps->first->offset, user_of_heap(judge, heaps->first)),
        .fix = g_strdup("Have its writer store these values with a fixed length, or end to end "
                        "with a table of offsets. They then lie in their object's own header or "
                        "chunks, where filters also compress them. An attribute over 64 KiB then "
                        "needs the 1.8 format."),
        .measures = {{"heaps", heaps->count},
                     {"heap_bytes", heaps->bytes},
                     {"heap_reads", judge->heap_reads}},
    };
}

void check_space(const struct judge *judge, GArray *findings)
{
    if (judge->facts->file_size <= TINY_FILE)
        return;
    const struct thresholds *limits = &judge->settings.thresholds;
    struct space space = measure_space(judge->layout, judge->facts->user_block_size,
                                       judge->settings.is_audit ? NULL : judge->blocks);
    uint64_t page = choose_page(judge, &space);
    guint before = findings->len;
    if (space.regions_read > limits->max_regions)
        array_add(findings, scattered_metadata(judge, &space, page));
    if (paging_pays(judge, &space, page))
        array_add(findings, no_paging(judge, &space, page));
    if (space.all_heaps.bytes > judge->facts->file_size / 2 &&
        space.all_heaps.read > MAX(limits->max_heaps, 1))
        array_add(findings, costly_heaps(judge, &space.all_heaps, true));
    else if (space.heaps_among_data.read > limits->max_heaps && space.raw_blocks > 0)
        array_add(findings, costly_heaps(judge, &space.heaps_among_data, false));
    if (judge->settings.faults) {
        judge->settings.faults->has_any_of_space = findings->len > before;
        judge->settings.faults->wants_pages = paging_pays(judge, &space, page);
        judge->settings.faults->is_scattered = space.regions_read > limits->max_regions;
    }
}
