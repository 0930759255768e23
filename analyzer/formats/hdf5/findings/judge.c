/* Follows a file's events: which blocks they were for, and which chunks left the cache. */
#include "analyzer/formats/hdf5/findings/judge.h"

#include "analyzer/formats/hdf5/walk/bytes.h"
#include "analyzer/formats/hdf5/walk/structures.h"

const struct judge_settings DEFAULT_JUDGE_SETTINGS = {
    .thresholds = {.min_chunk = 100000,
                   .max_chunk = 16000000,
                   .max_regions = 8,
                   .max_page = 16 << 20},
};

static void free_judge(void *state)
{
    struct judge *judge = state;
    free_all(judge->blocks, judge->objects, judge);
}

static bool take_dataset(struct judge *judge, struct bytes *from)
{
    const struct hdf5_dataset *dataset = (const void *)from->at;
    if (from->left < sizeof *dataset || dataset->name >= layout_name_count(judge->layout) ||
        dataset->chunk_count == 0 || dataset->rank == 0 || dataset->rank > HDF5_MAX_RANK ||
        take_bytes(from, hdf5_dataset_size(dataset->rank)).overrun)
        return false;
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        if (dataset->axes[axis].chunk == 0)
            return false;
    struct object_use *use = &judge->objects[dataset->name];
    use->dataset = dataset;
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        if (chunk_extent(dataset, axis) > 1)
            use->widest_slab = MAX(use->widest_slab, chunks_across(dataset, axis));
    return true;
}

/* Gives NULL, or why the layout has none to give. */
static const char *take_facts(struct judge *judge)
{
    const GArray *numbers = judge->layout->facts;
    struct bytes from = {(const void *)numbers->data, numbers->len * sizeof(uint64_t), false};
    judge->facts = (const void *)take_bytes(&from, sizeof *judge->facts).at;
    if (from.overrun)
        return "the file is no longer as it was recorded, and its stored map, of version 1, lacks "
               "the shapes of its datasets; record again with --maps";
    while (from.left > 0)
        if (!take_dataset(judge, &from))
            return "its stored map describes a dataset wrongly; record again with --maps";
    return NULL;
}

static void *start(const struct trace *trace, const struct layout *layout, const void *settings,
                   const char **why_not)
{
    struct judge *judge = on_heap((struct judge){
        .trace = trace,
        .layout = layout,
        .settings = settings ? *(const struct judge_settings *)settings : DEFAULT_JUDGE_SETTINGS,
        .blocks = g_new0(struct block_use, layout_block_count(layout)),
        .objects = g_new0(struct object_use, layout_name_count(layout)),
    });
    *why_not = take_facts(judge);
    if (*why_not)
        g_clear_pointer(&judge, free_judge);
    return judge;
}

bool block_is(const struct layout *layout, const struct layout_block *block, const char *structure)
{
    return strcmp(layout_name(layout, block->structure), structure) == 0;
}

/* By the name of the library that made the read: those of version 2 end in .so.320 and above. */
static struct chunk_cache default_cache(const struct trace *trace, uint32_t stack)
{
    const struct trace_stack *frames = trace_stack(trace, stack);
    for (uint32_t i = 0; i < frames->depth; i++) {
        const struct trace_module *module = trace_find_module(trace, frames, frames->addresses[i]);
        const char *name = module ? g_strrstr(module->path, "/libhdf5") : NULL;
        const char *ending = name ? strstr(name, ".so.") : NULL;
        if (ending && g_ascii_strtoull(ending + strlen(".so."), NULL, 10) >= 320)
            return (struct chunk_cache){8 << 20, 8191};
    }
    return (struct chunk_cache){1 << 20, 521};
}

/*
 * `in_use` chunks were fetched since this one last was. Had they fitted, the cache was off or went
 * with a dataset that was closed. Were they more than a slab, the program asked for it all again.
 * An audit does neither.
 */
static bool missed_for_size(const struct judge *judge, struct object_use *use, uint64_t in_use,
                            uint32_t stack)
{
    if (judge->settings.is_audit)
        return judge->settings.rows > 0;
    if (!use->cache.bytes)
        use->cache = default_cache(judge->trace, stack);
    return in_use <= use->widest_slab &&
           (in_use > use->cache.slots ||
            capped_product(in_use, use->dataset->chunk_bytes) > use->cache.bytes);
}

static void note_fetch(struct judge *judge, const struct layout_block *block,
                       struct block_use *chunk, uint32_t stack, bool by_library)
{
    struct object_use *use = &judge->objects[block->object];
    if (use->session != judge->session) {
        use->session = judge->session;
        use->fetches_before = use->fetches;
    }
    uint64_t in_use = ++use->fetches - chunk->fetch;
    if (by_library && chunk->fetch > use->fetches_before &&
        missed_for_size(judge, use, in_use, stack)) {
        use->chunks_read_again += !chunk->missed_cache;
        use->bytes_read_again += block->length;
        use->chunks_in_use = MAX(use->chunks_in_use, in_use);
        chunk->missed_cache = true;
    }
    chunk->fetch = use->fetches;
}

/* A buffer or a page that is filled runs on into data that nobody asked for. */
static void add_raw(struct judge *judge, const struct trace_event *event, size_t index,
                    bool by_library)
{
    const struct layout_block *block = &layout_blocks(judge->layout)[index];
    struct object_use *use = &judge->objects[block->object];
    struct block_use *chunk = &judge->blocks[index];
    uint64_t left = block->offset + block->length - event->offset;
    if (event->length <= left) {
        use->blocks_read += !chunk->was_read;
        chunk->was_read = true;
    }
    /* Only a filtered chunk is wanted whole whenever its end is, however a buffer cuts it up. */
    bool is_page = event->length == layout_page_size(judge->layout) && event->length != left;
    if (use->dataset && event->kind == EVENT_READ && event->length >= left && !is_page &&
        (use->dataset->is_filtered || left == block->length))
        note_fetch(judge, block, chunk, event->stack, by_library);
}

static void add(void *state, const struct trace_event *event)
{
    struct judge *judge = state;
    bool is_read = event->kind == EVENT_READ;
    judge->reads += is_read;
    if (event->process != judge->process || event->opening != judge->opening)
        judge->session++;
    judge->process = event->process;
    judge->opening = event->opening;

    struct layout_piece piece = layout_at(judge->layout, event->offset);
    if (piece.block == LAYOUT_NO_BLOCK || event->length == 0)
        return;
    const struct layout_block *block = &layout_blocks(judge->layout)[piece.block];
    bool by_library = judge->settings.is_audit ||
                      trace_stack(judge->trace, event->stack)->phase != TRACE_MAIN_PHASE;
    /* A copy or a checksum reads across the blocks, and no layout would change its cost. */
    bool is_aimed =
        event->offset == block->offset &&
        event->length <= MAX(block->length, layout_habits(judge->layout)->most_read_ahead);
    if (is_read && !by_library && !is_aimed)
        return;
    if (block->kind == LAYOUT_RAW) {
        add_raw(judge, event, piece.block, by_library);
        return;
    }
    judge->blocks[piece.block].was_read = true;
    judge->metadata_reads += is_read;
    judge->heap_reads += is_read && block_is(judge->layout, block, HDF5_GLOBAL_HEAP);
    /* One Python file object can be opened as HDF5 many times. */
    judge->session += block_is(judge->layout, block, HDF5_SUPERBLOCK);
}

static const char *conclude(const void *state, GArray *findings)
{
    const struct judge *judge = state;
    check_space(judge, findings);
    check_chunks(judge, findings);
    return judge->settings.is_audit ? "the layout suits range reads"
                                    : "the layout suits these reads";
}

/* The others are about the file, and are for `hdf5 audit` and the page. */
static bool matters_locally(const struct finding *finding)
{
    return g_str_equal(finding->kind, "chunk-cache");
}

const struct format_judge HDF5_JUDGE = {start, add, conclude, free_judge,
                                        .matters_locally = matters_locally};
