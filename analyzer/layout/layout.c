#include "analyzer/layout/layout.h"

#include "analyzer/layout/varint.h"

static uint64_t room_after(uint64_t offset, uint64_t length)
{
    return MIN(length, UINT64_MAX - offset);
}

struct layout *layout_new(void)
{
    struct layout *layout = on_heap((struct layout){.blocks = array_of(struct layout_block),
                                                    .names = names_new(),
                                                    .numbers = g_byte_array_new(),
                                                    .facts = array_of(uint64_t)});
    varint_append(layout->numbers, 0); /* so that 0 is the empty list */
    layout_intern(layout, "");
    layout_set_background(layout, LAYOUT_UNATTRIBUTED, "unattributed");
    return layout;
}

void layout_free(struct layout *layout)
{
    if (!layout)
        return;
    g_array_unref(layout->blocks);
    names_clear(&layout->names);
    free_all(layout->numbers, layout->facts, layout->slots, layout);
}

uint32_t layout_store_numbers(struct layout *layout, const uint64_t *numbers, size_t count)
{
    uint32_t start = layout->numbers->len;
    if (start > UINT32_MAX / 2)
        return 0; /* a GByteArray cannot pass 4 GiB; the block itself stays right */
    varint_append(layout->numbers, count);
    for (size_t i = 0; i < count; i++)
        varint_append(layout->numbers, numbers[i]);
    return start;
}

void layout_add_block(struct layout *layout, struct layout_block block)
{
    block.length = room_after(block.offset, block.length);
    if (block.length == 0)
        return;
    g_array_append_val(layout->blocks, block);
    layout->is_unsorted = true;
}

void layout_add(struct layout *layout, uint64_t offset, uint64_t length, enum layout_kind kind,
                const char *structure, const char *object)
{
    struct layout_block block = {.offset = offset, .length = length, .kind = kind};
    block.structure = layout_intern(layout, structure);
    block.object = layout_intern(layout, object);
    layout_add_block(layout, block);
}

void layout_append(struct layout *layout, uint64_t start, const struct layout *other, uint64_t size)
{
    g_autoptr(GArray) numbers = array_of(uint64_t);
    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(other, 0, size); layout_next(&at, &piece);) {
        struct layout_block block = {start + piece.offset, piece.length,
                                     layout_intern(layout, layout_name(other, piece.structure)),
                                     layout_intern(layout, layout_name(other, piece.object)),
                                     .kind = piece.kind};
        if (piece.block != LAYOUT_NO_BLOCK) {
            layout_numbers(other, &layout_blocks(other)[piece.block], numbers);
            block.detail = layout_blocks(other)[piece.block].detail;
        }
        if (block.detail == LAYOUT_DETAIL_REFERRERS)
            FOR_EACH(uint64_t, name, numbers)
                *name = layout_intern(layout, layout_name(other, *name));
        if (block.detail != LAYOUT_DETAIL_NONE)
            block.numbers = layout_store_numbers(layout, (uint64_t *)numbers->data, numbers->len);
        if (block.structure != LAYOUT_NAME_UNATTRIBUTED)
            layout_add_block(layout, block);
    }
}

void layout_set_background(struct layout *layout, enum layout_kind kind, const char *structure)
{
    layout->background_kind = kind;
    layout->background_structure = layout_intern(layout, structure);
}

/* A total order, so that which of two overlapping blocks stays does not depend on qsort. */
static int compare_blocks(const void *left, const void *right)
{
    const struct layout_block *a = left, *b = right;
    int order = COMPARE(a->offset, b->offset) ?: COMPARE(a->kind, b->kind);
    order = order ?: COMPARE(a->length, b->length) ?: COMPARE(a->object, b->object);
    return order ?: COMPARE(a->structure, b->structure) ?: COMPARE(a->numbers, b->numbers);
}

static uint64_t end_of(const struct layout_block *block)
{
    return block->offset + block->length;
}

static void build_slots(struct layout *layout)
{
    const struct layout_block *blocks = layout_blocks(layout);
    uint32_t count = layout->blocks->len, block = 0;
    uint64_t last_byte = end_of(&blocks[count - 1]) - 1;
    for (layout->slot_shift = 0; last_byte >> layout->slot_shift > count;)
        layout->slot_shift++;
    layout->slot_count = (last_byte >> layout->slot_shift) + 1;
    layout->slots = g_renew(uint32_t, layout->slots, layout->slot_count + 1);
    for (uint64_t slot = 0; slot < layout->slot_count; slot++) {
        while (end_of(&blocks[block]) <= slot << layout->slot_shift)
            block++;
        layout->slots[slot] = block;
    }
    layout->slots[layout->slot_count] = count;
}

void layout_seal(struct layout *layout, layout_overlap_fn on_overlap, void *context)
{
    struct layout_block *blocks = (struct layout_block *)layout->blocks->data;
    if (!layout->is_unsorted)
        return;
    layout->is_unsorted = false;
    size_t sorted = 1;
    while (sorted < layout->blocks->len && blocks[sorted - 1].offset < blocks[sorted].offset)
        sorted++;
    if (sorted < layout->blocks->len)
        qsort(blocks, layout->blocks->len, sizeof *blocks, compare_blocks);
    size_t last = 0;
    for (size_t i = 1; i < layout->blocks->len; i++) {
        if (blocks[i].offset - blocks[last].offset >= blocks[last].length)
            blocks[++last] = blocks[i];
        else if (on_overlap)
            on_overlap(&blocks[last], &blocks[i], context);
    }
    g_array_set_size(layout->blocks, last + 1);
    build_slots(layout);
}

void layout_numbers(const struct layout *layout, const struct layout_block *block, GArray *numbers)
{
    struct varint_reader from = {.at = layout->numbers->data + block->numbers,
                                 .end = layout->numbers->data + layout->numbers->len};
    g_array_set_size(numbers, varint_take(&from));
    for (guint i = 0; i < numbers->len; i++)
        g_array_index(numbers, uint64_t, i) = varint_take(&from);
}

/* The first block that ends past `offset`, or the count of blocks. */
static inline size_t find_block(const struct layout *layout, uint64_t offset)
{
    const struct layout_block *blocks = layout_blocks(layout);
    uint64_t slot = offset >> layout->slot_shift;
    size_t low = layout_block_near(layout, offset);
    size_t high = slot < layout->slot_count ? layout->slots[slot + 1] : low;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        bool is_later = end_of(&blocks[middle]) <= offset;
        low = is_later ? middle + 1 : low;
        high = is_later ? high : middle;
    }
    return low;
}

struct layout_cursor layout_split(const struct layout *layout, uint64_t offset, uint64_t length)
{
    return (struct layout_cursor){layout, find_block(layout, offset), offset,
                                  offset + room_after(offset, length)};
}

/* `next` is find_block's answer for `offset`. */
static inline struct layout_piece piece_from(const struct layout *layout, size_t next,
                                             uint64_t offset, uint64_t end)
{
    const struct layout_block *block =
        next < layout->blocks->len ? &layout_blocks(layout)[next] : NULL;
    if (block && block->offset <= offset)
        return (struct layout_piece){offset,        MIN(end, end_of(block)) - offset,
                                     next,          block->structure,
                                     block->object, block->kind};
    return (struct layout_piece){.offset = offset,
                                 .length = (block ? MIN(end, block->offset) : end) - offset,
                                 .block = LAYOUT_NO_BLOCK,
                                 .structure = layout->background_structure,
                                 .kind = layout->background_kind};
}

bool layout_next(struct layout_cursor *cursor, struct layout_piece *piece)
{
    if (cursor->offset >= cursor->end)
        return false;
    *piece = piece_from(cursor->layout, cursor->next_block, cursor->offset, cursor->end);
    cursor->next_block += piece->block != LAYOUT_NO_BLOCK;
    cursor->offset += piece->length;
    return true;
}

struct layout_piece layout_at(const struct layout *layout, uint64_t offset)
{
    return piece_from(layout, find_block(layout, offset), offset, UINT64_MAX);
}

void layout_find_gaps(const struct layout *layout, uint64_t offset, uint64_t length, GArray *gaps)
{
    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(layout, offset, length); layout_next(&at, &piece);)
        if (piece.block == LAYOUT_NO_BLOCK)
            g_array_append_val(gaps, piece);
}
