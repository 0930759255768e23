/*
 * GDAL's /vsicurl. Plain reads go through a cache of blocks, in requests that double while they
 * follow one another. The TIFF driver joins the neighbouring tiles of a window into ranges, and if
 * there are several it asks for exactly those.
 */
#include "analyzer/formats/format.h"
#include "analyzer/simulate/lru.h"

enum {
    MOST_DOUBLED = 128,  /* blocks */
    LOCAL_BUFFER = 4096, /* by which a read of a local file may overshoot */
    TILE_FRAME = 4,      /* a cloud-optimised file has this much before and after each tile */
};

struct tile_row {
    struct remote_range range; /* empty for none */
    uint64_t tiles;
    uint32_t account;
};

struct handle {
    struct lru *blocks;
    uint64_t next, length;            /* in blocks: where the last request ended, and its length */
    struct tile_row reading, waiting; /* a row waits for the next to tell how it is fetched */
    bool is_in_window;                /* `waiting` is like the row before it */
};

static void read_cached(struct handle *handle, struct link *link, uint64_t start, uint64_t end)
{
    uint64_t last = link_block_at(link, end - 1),
             in_file = link_block_at(link, link->file.size - 1) + 1;

    for (uint64_t first = link_block_at(link, start); first <= last; first++) {
        if (lru_touch(handle->blocks, first))
            continue;
        uint64_t most = first != handle->next           ? 1
                        : handle->length < MOST_DOUBLED ? 2 * handle->length
                                                        : handle->length;

        most = MIN(MAX(most, last - first + 1), link->model->max_blocks);
        handle->length = 1;
        while (handle->length < most && (first + handle->length >= in_file ||
                                         !lru_touch(handle->blocks, first + handle->length)))
            handle->length++;
        handle->next = first + handle->length;
        link_fetch(link, first * link->block, saturating_product(handle->next, link->block));
        first = handle->next - 1;
    }
}

static bool is_tile(const struct layout *layout, uint64_t offset)
{
    return layout_at(layout, offset).kind == LAYOUT_RAW;
}

/* Narrows the reads to the tiles that they hold whole, or had begun in the header's buffer. */
static struct tile_row row_of(const struct layout *layout, struct tile_row reads)
{
    struct tile_row row = {.account = reads.account};
    struct layout_piece piece;

    for (struct layout_cursor at =
             layout_split(layout, reads.range.start, reads.range.end - reads.range.start);
         layout_next(&at, &piece);) {
        if (piece.kind != LAYOUT_RAW || piece.block == LAYOUT_NO_BLOCK)
            continue;
        const struct layout_block *tile = &layout_blocks(layout)[piece.block];
        if (piece.length < tile->length && piece.length < LOCAL_BUFFER)
            continue;
        if (!row.tiles++)
            row.range.start = tile->offset;
        row.range.end = tile->offset + tile->length;
    }
    if (!row.tiles)
        return reads;

    uint64_t start = row.range.start, end = row.range.end, gap = 2 * TILE_FRAME;
    if ((start > gap && !is_tile(layout, start - 1) && is_tile(layout, start - gap - 1)) ||
        (!is_tile(layout, end) && is_tile(layout, end + gap)))
        row.range = (struct remote_range){start - MIN(start, TILE_FRAME), end + gap};
    return row;
}

/* A trace does not show where one window ends, so rows of equal length are taken to be of one. */
static void end_row(struct handle *handle, struct link *link)
{
    struct tile_row before = handle->waiting, row = {0};

    if (handle->reading.range.end)
        row = row_of(link->file.layout, handle->reading);

    bool is_alike = row.tiles && row.tiles == before.tiles && row.range.start > before.range.end;
    uint32_t current = link_switch_account(link, before.range.end ? before.account : link->account);
    if (is_alike || handle->is_in_window)
        link_fetch(link, before.range.start, before.range.end);
    else if (before.range.end)
        read_cached(handle, link, before.range.start, MIN(before.range.end, link->file.size));
    link_switch_account(link, current);
    handle->is_in_window = is_alike;
    handle->waiting = row;
    handle->reading = (struct tile_row){0};
}

static void finish(struct cache *cache, struct link *link)
{
    end_row(cache->contents, link);
    end_row(cache->contents, link);
}

static void read_one(struct cache *cache, struct link *link, uint64_t start, uint64_t end)
{
    const struct layout *layout = link->file.layout;

    if (!cache->contents)
        cache->contents =
            on_heap((struct handle){lru_new(link->model->max_blocks), .next = UINT64_MAX});

    struct handle *handle = cache->contents;
    struct tile_row *row = &handle->reading;
    if (!layout || !layout->format || strcmp(layout->format->name, "tiff") != 0) {
        read_cached(handle, link, start, end);
    } else if (row->range.end && start - row->range.end <= 2 * TILE_FRAME &&
               row->account == link->account) {
        row->range.end = end;
    } else if (end - start <= LOCAL_BUFFER && !is_tile(layout, start)) {
        finish(cache, link);
        read_cached(handle, link, start, end);
    } else {
        end_row(handle, link);
        *row = (struct tile_row){{start, end}, .account = link->account};
    }
}

static void free_handle(void *contents)
{
    lru_free(((struct handle *)contents)->blocks);
    g_free(contents);
}

static void describe(GString *text, const struct model *model)
{
    g_string_append_printf(text, "GDAL's /vsicurl, %s blocks", human_size(model->block).text);
}

CACHE_READER(reader, read_one)

const struct cache_type cache_gdal = {"gdal",
                                      CACHE_KEEPS_BLOCKS,
                                      reader,
                                      .has_block = true,
                                      .describe = describe,
                                      .spans_openings = true,
                                      .needs_layout = true,
                                      .file_block_limit = 1 << 26,
                                      .finish = finish,
                                      .free_contents = free_handle};
