#include "analyzer/report/chunks.h"

#include "analyzer/coverage/coverage.h"

enum {
    HEADER_READ_AHEAD = 512 /* libhdf5's guess at the length of a header */
};

struct touched_chunk {
    uint64_t bytes;
    uint32_t object;
    bool was_loaded;
};

struct chunk_tally {
    const struct layout *layout;
    uint32_t *places;       /* for each block, 1 more than its place in `chunks`, or 0 */
    GArray *chunks;         /* each is a row of `accesses` */
    uint64_t *object_bytes; /* by name */
    struct accesses accesses;
};

struct chunk_tally *chunk_tally_new(const struct layout *layout)
{
    struct chunk_tally *tally = g_new0(struct chunk_tally, 1);
    tally->layout = layout;
    tally->places = g_new0(uint32_t, layout_block_count(layout));
    tally->chunks = g_array_new(FALSE, FALSE, sizeof(struct touched_chunk));
    tally->object_bytes = g_new0(uint64_t, layout_name_count(layout));
    return tally;
}

/* Such a read runs on into whatever follows the header, which nobody asked for. */
static bool is_read_ahead(const struct chunk_tally *tally, const struct trace_event *event,
                          const struct layout_piece *piece)
{
    return event->kind == EVENT_READ && event->offset < piece->offset &&
           event->length <= HEADER_READ_AHEAD &&
           layout_at(tally->layout, event->offset).kind == LAYOUT_METADATA;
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
    uint32_t *place = &tally->places[piece->block];
    if (*place == 0) {
        struct touched_chunk chunk = {.object = piece->object};
        *place = g_array_append_val(tally->chunks, chunk)->len;
    }
    struct touched_chunk *chunk = &g_array_index(tally->chunks, struct touched_chunk, *place - 1);
    chunk->bytes += length * count;
    chunk->was_loaded |= event->kind == EVENT_LOAD;
    accesses_add_loads(&tally->accesses, piece->offset, length, step, count, *place - 1);
}

/* Loads overlap a little within one pass, as memcpy's do, so they must cover it twice. */
static bool was_read_again(const struct touched_chunk *chunk, uint64_t unique_bytes)
{
    return chunk->was_loaded ? chunk->bytes / 2 >= unique_bytes : chunk->bytes > unique_bytes;
}

static void add_uses(struct chunk_tally *tally, uint32_t file, GArray *uses)
{
    g_autofree struct coverage *rows = g_new0(struct coverage, tally->chunks->len);
    coverage_sweep(&tally->accesses, &(struct sweep){.rows = rows});

    g_autofree struct chunk_use *by_name =
        g_new0(struct chunk_use, layout_name_count(tally->layout));
    for (guint i = 0; i < tally->chunks->len; i++) {
        const struct touched_chunk *chunk = &g_array_index(tally->chunks, struct touched_chunk, i);
        struct chunk_use *use = &by_name[chunk->object];
        use->touched++;
        use->read_again += was_read_again(chunk, rows[i].covered.bytes);
        use->unique_bytes += rows[i].covered.bytes;
        use->repeated_bytes += chunk->bytes - rows[i].covered.bytes;
    }
    const struct layout_block *blocks = layout_blocks(tally->layout);
    for (size_t i = 0, count = layout_block_count(tally->layout); i < count; i++)
        by_name[blocks[i].object].stored += blocks[i].detail == LAYOUT_DETAIL_CHUNK;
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
    if (tally->chunks->len > 0)
        add_uses(tally, file, uses);
    accesses_clear(&tally->accesses);
    g_array_unref(tally->chunks);
    g_free(tally->places);
    g_free(tally->object_bytes);
    g_free(tally);
}
