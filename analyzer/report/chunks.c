#include "analyzer/report/chunks.h"

#include "analyzer/coverage/coverage.h"
#include "analyzer/formats/format.h"

struct touched_chunk {
    uint64_t bytes;
    uint64_t start, end; /* its latest accesses that join up, which `accesses` does not yet have */
    bool was_loaded;
};

struct chunk_tally {
    const struct layout *layout;
    struct touched_chunk *chunks; /* for each block, which is also its row in `accesses` */
    uint64_t *object_bytes;       /* by name */
    struct accesses accesses;
};

struct chunk_tally *chunk_tally_new(const struct layout *layout)
{
    struct chunk_tally *tally = g_new0(struct chunk_tally, 1);
    tally->layout = layout;
    tally->chunks = g_new0(struct touched_chunk, layout_block_count(layout) + 1);
    tally->object_bytes = g_new0(uint64_t, layout_name_count(layout));
    return tally;
}

/* Such a read runs on into whatever follows the header, which nobody asked for. */
static bool is_read_ahead(const struct chunk_tally *tally, const struct trace_event *event,
                          const struct layout_piece *piece)
{
    return event->kind == EVENT_READ && event->offset < piece->offset &&
           event->length <= layout_habits(tally->layout)->header_read_ahead &&
           layout_at(tally->layout, event->offset).kind == LAYOUT_METADATA;
}

static bool is_covered(const struct touched_chunk *chunk, const struct layout_block *block)
{
    return chunk->end - chunk->start == block->length;
}

static void keep_latest(struct chunk_tally *tally, size_t block)
{
    const struct touched_chunk *chunk = &tally->chunks[block];
    if (chunk->end > chunk->start)
        accesses_add_loads(&tally->accesses, chunk->start, chunk->end - chunk->start, 0, 1, block);
}

static void add_range(struct chunk_tally *tally, size_t block, uint64_t start, uint64_t end)
{
    struct touched_chunk *chunk = &tally->chunks[block];
    bool joins = chunk->end > chunk->start && start <= chunk->end && chunk->start <= end;
    if (!joins)
        keep_latest(tally, block);
    chunk->start = joins ? MIN(chunk->start, start) : start;
    chunk->end = joins ? MAX(chunk->end, end) : end;
}

void chunk_tally_add(struct chunk_tally *tally, const struct trace_event *event,
                     const struct layout_piece *piece, uint64_t length, uint32_t step,
                     uint32_t count)
{
    tally->object_bytes[piece->object] += length * count;
    if (piece->kind != LAYOUT_RAW || piece->block == LAYOUT_NO_BLOCK || length == 0 ||
        layout_blocks(tally->layout)[piece->block].detail != LAYOUT_DETAIL_CHUNK ||
        is_read_ahead(tally, event, piece))
        return;
    struct touched_chunk *chunk = &tally->chunks[piece->block];
    chunk->bytes += length * count;
    chunk->was_loaded |= event->kind == EVENT_LOAD;
    if (count == 1)
        add_range(tally, piece->block, piece->offset, piece->offset + length);
    else if (!is_covered(chunk, &layout_blocks(tally->layout)[piece->block]))
        accesses_add_loads(&tally->accesses, piece->offset, length, step, count, piece->block);
}

void chunk_tally_prefetch(const struct chunk_tally *tally, uint64_t offset)
{
    size_t block = layout_block_near(tally->layout, offset);
    if (block + 2 >= layout_block_count(tally->layout))
        return;
    __builtin_prefetch(&layout_blocks(tally->layout)[block]);
    __builtin_prefetch(&layout_blocks(tally->layout)[block + 2]);
    __builtin_prefetch(&tally->chunks[block], 1);
    __builtin_prefetch(&tally->chunks[block + 2], 1);
}

/* Loads overlap a little within one pass, as memcpy's do, so they must cover it twice. */
static bool was_read_again(const struct touched_chunk *chunk, uint64_t unique_bytes)
{
    return chunk->was_loaded ? chunk->bytes / 2 >= unique_bytes : chunk->bytes > unique_bytes;
}

static void add_uses(struct chunk_tally *tally, uint32_t file, GArray *uses)
{
    const struct layout_block *blocks = layout_blocks(tally->layout);
    size_t count = layout_block_count(tally->layout);
    g_autofree struct coverage *rows = g_new0(struct coverage, count + 1);
    for (size_t i = 0; i < count; i++)
        if (!is_covered(&tally->chunks[i], &blocks[i]))
            keep_latest(tally, i);
    coverage_sweep(&tally->accesses, &(struct sweep){.rows = rows});

    g_autofree struct chunk_use *by_name =
        g_new0(struct chunk_use, layout_name_count(tally->layout));
    for (size_t i = 0; i < count; i++) {
        const struct touched_chunk *chunk = &tally->chunks[i];
        struct chunk_use *use = &by_name[blocks[i].object];
        use->stored += blocks[i].detail == LAYOUT_DETAIL_CHUNK;
        if (!chunk->bytes)
            continue;
        uint64_t unique_bytes =
            is_covered(chunk, &blocks[i]) ? blocks[i].length : rows[i].covered.bytes;
        use->touched++;
        use->read_again += was_read_again(chunk, unique_bytes);
        use->unique_bytes += unique_bytes;
        use->repeated_bytes += chunk->bytes - unique_bytes;
    }
    for (uint32_t name = 0; name < layout_name_count(tally->layout); name++) {
        by_name[name].file = file;
        by_name[name].object = layout_name(tally->layout, name);
        by_name[name].bytes = tally->object_bytes[name];
        if (by_name[name].touched > 0)
            g_array_append_val(uses, by_name[name]);
    }
}

void chunk_tally_finish(struct chunk_tally *tally, uint32_t file, GArray *uses)
{
    add_uses(tally, file, uses);
    accesses_clear(&tally->accesses);
    g_free(tally->chunks);
    g_free(tally->object_bytes);
    g_free(tally);
}
