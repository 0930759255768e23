/*
 * Reads that fill buffers are counted in a plane of their own, so that using a buffer is not taken
 * for reading it again, nor filling it for touching every chunk.
 */
#include "analyzer/report/tally.h"

#include "analyzer/formats/format.h"

static const int CACHED_BLOCKS = 4096;

enum plane {
    USES,
    FILLS,
    PLANE_COUNT,
};

/* A plane has these sums for each block, and then the bytes of each object. */
enum {
    SUM_BYTES,
    SUM_LOADS,
    SUM_WHOLE_TOUCHES, /* which spare it a union */
    SUMS_OF_BLOCK,
};

struct chunk_tally {
    const struct layout *layout;
    const struct layout_block *blocks;
    size_t block_count, plane_count, plane_size;
    uint32_t read_ahead;
    struct track tracks[PLANE_COUNT]; /* with a cell for each block */
};

struct chunk_tally *chunk_tally_new(const struct layout *layout, const struct trace_file *file,
                                    struct coverage *coverage)
{
    size_t count = layout_block_count(layout);
    struct chunk_tally *tally = g_new(struct chunk_tally, 1);
    *tally = (struct chunk_tally){.layout = layout,
                                  .blocks = layout_blocks(layout),
                                  .block_count = count,
                                  .plane_count = file->buffered_bytes ? PLANE_COUNT : 1,
                                  .plane_size = SUMS_OF_BLOCK * count + layout_name_count(layout),
                                  .read_ahead = layout_habits(layout)->header_read_ahead};
    FOR_EACH_IN(track, tally->tracks, tally->plane_count) {
        *track = (struct track){.file = file, .cells = g_new(uint64_t, count), .cell_count = count};
        for (size_t i = 0; i < count; i++)
            track->cells[i] = tally->blocks[i].offset + tally->blocks[i].length;
        coverage_add_track(coverage, track);
    }
    return tally;
}

void chunk_tally_free(struct chunk_tally *tally)
{
    for (size_t plane = 0; plane < tally->plane_count; plane++)
        g_free(tally->tracks[plane].cells);
    g_free(tally);
}

size_t chunk_tally_sum_count(const struct chunk_tally *tally)
{
    return tally->plane_count * tally->plane_size;
}

/* Such a read runs on into whatever follows a header, which nobody asked for. */
static bool is_read_ahead(const struct chunk_tally *tally, const struct trace_event *event,
                          const struct layout_piece *piece)
{
    return event->offset < piece->offset && event->kind == EVENT_READ &&
           event->length <= tally->read_ahead &&
           layout_at(tally->layout, event->offset).kind == LAYOUT_METADATA;
}

void chunk_tally_add(const struct chunk_tally *tally, uint64_t *sums, struct coverage_inlet *inlet,
                     const struct trace_event *event, const struct layout_piece *piece,
                     const struct accesses *accesses)
{
    enum plane plane = event->fills_buffer ? FILLS : USES;
    uint64_t bytes = accesses->length * accesses->count;
    sums += plane * tally->plane_size;
    sums[SUMS_OF_BLOCK * tally->block_count + piece->object] += bytes;
    if (piece->kind != LAYOUT_RAW || piece->block == LAYOUT_NO_BLOCK || !bytes ||
        tally->blocks[piece->block].detail != LAYOUT_DETAIL_CHUNK ||
        is_read_ahead(tally, event, piece))
        return;
    sums += SUMS_OF_BLOCK * piece->block;
    sums[SUM_BYTES] += bytes;
    sums[SUM_LOADS] += event->kind == EVENT_LOAD;
    sums[SUM_WHOLE_TOUCHES] += accesses->length == tally->blocks[piece->block].length;
    if (!sums[SUM_WHOLE_TOUCHES])
        coverage_add(inlet, &tally->tracks[plane], accesses, 1, NO_TAG, RANGE_COVERS);
}

void chunk_tally_prefetch(const struct chunk_tally *tally, const uint64_t *sums,
                          const struct accesses *all, size_t count)
{
    for (size_t i = 0; tally->block_count > CACHED_BLOCKS && i < count; i++) {
        size_t block = MIN(layout_block_near(tally->layout, all[i].offset), tally->block_count - 3);
        __builtin_prefetch(&tally->blocks[block], 0, 2);
        __builtin_prefetch(&tally->blocks[block + 2], 0, 2);
        __builtin_prefetch(&sums[SUMS_OF_BLOCK * block], 0, 2);
        __builtin_prefetch(&sums[SUMS_OF_BLOCK * (block + 2)], 0, 2);
    }
}

static struct chunk_use use_of_block(const struct chunk_tally *tally, const uint64_t *sums,
                                     enum plane plane, size_t block)
{
    if (plane >= tally->plane_count)
        return (struct chunk_use){0};
    sums += plane * tally->plane_size + SUMS_OF_BLOCK * block;
    uint64_t bytes = sums[SUM_BYTES];
    uint64_t unique =
        sums[SUM_WHOLE_TOUCHES] ? tally->blocks[block].length : tally->tracks[plane].cells[block];
    /* Loads overlap a little within one pass, as memcpy's do, so they must cover it twice. */
    return (struct chunk_use){.touched = bytes > 0,
                              .read_again = sums[SUM_LOADS] ? bytes / 2 >= unique : bytes > unique,
                              .unique_bytes = unique,
                              .repeated_bytes = bytes - unique};
}

void chunk_tally_finish(const struct chunk_tally *tally, const uint64_t *sums, uint32_t file,
                        GArray *uses)
{
    uint32_t name_count = layout_name_count(tally->layout);
    g_autofree struct chunk_use *by_name = g_new0(struct chunk_use, name_count);
    for (size_t i = 0; i < tally->block_count; i++) {
        struct chunk_use used = use_of_block(tally, sums, USES, i);
        struct chunk_use filled = use_of_block(tally, sums, FILLS, i);
        struct chunk_use *use = &by_name[tally->blocks[i].object];
        use->stored += tally->blocks[i].detail == LAYOUT_DETAIL_CHUNK;
        use->touched += used.touched;
        use->read_again += used.read_again || filled.read_again;
        use->unique_bytes += used.unique_bytes;
        use->repeated_bytes += MAX(used.repeated_bytes, filled.repeated_bytes);
    }
    for (uint32_t name = 0; name < name_count; name++) {
        struct chunk_use *use = &by_name[name];
        use->file = file;
        use->object = layout_name(tally->layout, name);
        for (size_t plane = 0; plane < tally->plane_count; plane++)
            use->bytes = MAX(use->bytes, sums[(plane + 1) * tally->plane_size - name_count + name]);
        if (use->touched || use->read_again)
            g_array_append_val(uses, *use);
    }
}
