#include "analyzer/formats/hdf5/walk/containers.h"

enum {
    BLOCKS_HAVE_CHECKSUMS = 0x02,
    ID_MANAGED = 0,
    ID_HUGE = 1,
    ID_TINY = 2,
    LONGEST_SHORT_TINY_ID = 18,
};

struct direct_block {
    uint64_t start; /* in the heap's own address space */
    GBytes *contents;
};

struct huge_object {
    struct filtered range;
    GBytes *contents; /* read when first asked for */
};

struct fractal_heap {
    const char *structure;
    uint64_t address;
    unsigned id_size;
    unsigned flags;
    struct filters filters;

    /* Blocks form a table of `width` columns. Two rows have the first size; then it doubles. */
    uint64_t width;
    uint64_t first_size;
    unsigned direct_rows;
    unsigned position_width;
    unsigned length_width;

    GArray *blocks;   /* in order of their start */
    GHashTable *huge; /* by the number in their ids */
    bool huge_ids_are_addresses;
};

static uint64_t block_prefix_size(const struct walk *walk, const struct fractal_heap *heap)
{
    return SIGNATURE_SIZE + 1 + walk->offset_size + heap->position_width;
}

/* In a heap with filters, an address is followed by a stored size and the filters skipped. */
static void take_stored_size(const struct walk *walk, const struct fractal_heap *heap,
                             struct bytes *from, struct filtered *range)
{
    range->stored_size = heap->filters.count ? take_length(walk, from) : range->size;
    range->skipped = heap->filters.count ? take_number(from, 4) : 0;
}

/* The checksum sits in the block's prefix, and covers the whole block with itself as zero. */
static bool has_right_checksum(const struct walk *walk, const struct fractal_heap *heap,
                               GBytes *contents)
{
    if (!(heap->flags & BLOCKS_HAVE_CHECKSUMS) || walk->options.ignore_checksums)
        return true;
    struct bytes all = bytes_of(contents);
    struct bytes field = bytes_after(contents, block_prefix_size(walk, heap));
    uint32_t stored = take_number(&field, CHECKSUM_SIZE);
    if (field.overrun)
        return false;
    g_autofree uint8_t *copy = g_memdup2(all.at, all.left);
    memset(copy + block_prefix_size(walk, heap), 0, CHECKSUM_SIZE);
    return hdf5_checksum(copy, all.left) == stored;
}

static void walk_direct_block(struct walk *walk, struct fractal_heap *heap, uint64_t start,
                              struct filtered range)
{
    if (range.offset == NO_ADDRESS || !walk_enter(walk, range.offset, heap->structure))
        return;
    g_autoptr(GBytes) contents = filters_fetch(walk, &heap->filters, range, heap->structure);
    struct expected expected = {heap->structure, "FHDB", range.offset, range.size, 0};
    if (!contents || !walk_verify(walk, contents, &expected))
        return;
    if (!has_right_checksum(walk, heap, contents)) {
        walk_damage(walk, range.offset, heap->structure, "is corrupt: its checksum is wrong");
        return;
    }
    walk_add(walk, range.offset, range.stored_size, heap->structure);
    array_add(heap->blocks, (struct direct_block){start, g_steal_pointer(&contents)});
}

/* A child has fewer rows than its parent, which bounds the recursion. */
static void walk_indirect_block(struct walk *walk, struct fractal_heap *heap, uint64_t start,
                                uint64_t address, unsigned rows)
{
    uint64_t size_fields = heap->filters.count ? walk->length_size + 4 : 0;
    uint64_t length = block_prefix_size(walk, heap) + rows * heap->width * walk->offset_size +
                      MIN(rows, heap->direct_rows) * heap->width * size_fields + CHECKSUM_SIZE;
    g_autoptr(GBytes) block = walk_load_checked(walk, heap->structure, "FHIB", address, length);
    if (!block)
        return;
    struct bytes from = bytes_after(block, block_prefix_size(walk, heap));
    for (unsigned row = 0; row < rows; row++) {
        uint64_t size = heap->first_size << (row ? row - 1 : 0);
        for (uint64_t column = 0; column < heap->width; column++, start += size) {
            struct filtered child = {.offset = take_address(walk, &from), .size = size};
            if (row < heap->direct_rows) {
                take_stored_size(walk, heap, &from, &child);
                walk_direct_block(walk, heap, start, child);
            } else if (row > floor_log2(heap->width)) {
                walk_indirect_block(walk, heap, start, child.offset, row - floor_log2(heap->width));
            }
        }
    }
}

static void free_huge_object(gpointer pointer)
{
    struct huge_object *object = pointer;
    g_bytes_unref(object->contents);
    g_free(object);
}

static void visit_huge_object(struct walk *walk, struct bytes record, uint64_t node, void *context)
{
    struct fractal_heap *heap = context;
    struct filtered range = {.offset = take_address(walk, &record)};
    range.size = range.stored_size = take_length(walk, &record);
    if (heap->filters.count) {
        range.skipped = take_number(&record, 4);
        range.size = take_length(walk, &record);
    }
    uint64_t key = heap->huge_ids_are_addresses ? range.offset : take_length(walk, &record);
    if (record.overrun) {
        walk_damage(walk, node, heap->structure, "is corrupt: its records are too short");
        return;
    }
    walk_add(walk, range.offset, range.stored_size, heap->structure);
    struct huge_object object = {.range = range};
    g_hash_table_insert(heap->huge, ADDRESS_KEY(key), on_heap(object));
}

static void walk_huge_objects(struct walk *walk, struct fractal_heap *heap, uint64_t address)
{
    bool is_filtered = heap->filters.count > 0;
    unsigned fields =
        walk->offset_size + walk->length_size + (is_filtered ? 4 + walk->length_size : 0);
    heap->huge_ids_are_addresses = heap->id_size > fields;
    enum btree2_type type = (heap->huge_ids_are_addresses ? BTREE2_HUGE_DIRECT : BTREE2_HUGE);
    btree2_walk(walk, address,
                &(struct btree2){heap->structure, type + is_filtered, visit_huge_object, heap});
}

/* Returns how many rows the root may have, or 0 if the table is impossible. */
static unsigned take_table(const struct walk *walk, struct fractal_heap *heap, struct bytes *from,
                           uint64_t largest_managed)
{
    heap->width = take_number(from, 2);
    heap->first_size = take_length(walk, from);
    uint64_t largest_direct = take_length(walk, from);
    unsigned bits = take_number(from, 2);
    unsigned first_row_bits = floor_log2(heap->width) + floor_log2(heap->first_size);
    if (!is_power_of_two(heap->width) || !is_power_of_two(heap->first_size) ||
        !is_power_of_two(largest_direct) || largest_direct < heap->first_size || bits > 64 ||
        bits < first_row_bits)
        return 0;
    heap->direct_rows = floor_log2(largest_direct) - floor_log2(heap->first_size) + 2;
    heap->position_width = divide_up(bits, 8);
    heap->length_width = MIN(divide_up(floor_log2(largest_direct), 8), width_for(largest_managed));
    return bits - first_row_bits + 1;
}

static bool walk_header(struct walk *walk, struct fractal_heap *heap, struct bytes from)
{
    heap->id_size = take_number(&from, 2);
    bool has_filters = take_number(&from, 2) > 0;
    heap->flags = take_number(&from, 1);
    uint64_t largest_managed = take_number(&from, 4);
    skip(&from, walk->length_size);
    uint64_t huge_tree = take_address(walk, &from);
    skip(&from, walk->length_size);
    uint64_t free_space = take_address(walk, &from);
    skip(&from, 8 * walk->length_size); /* statistics */
    unsigned most_rows = take_table(walk, heap, &from, largest_managed);
    skip(&from, 2);
    struct filtered root = {take_address(walk, &from), heap->first_size, heap->first_size, 0};
    unsigned rows = take_number(&from, 2);
    if (has_filters) {
        root.stored_size = take_length(walk, &from);
        root.skipped = take_number(&from, 4);
    }
    if (most_rows == 0 || rows > most_rows || (has_filters && !filters_parse(from, &heap->filters)))
        return walk_damage(walk, heap->address, heap->structure,
                           "is corrupt: its table of blocks is impossible");

    if (rows == 0)
        walk_direct_block(walk, heap, 0, root);
    else
        walk_indirect_block(walk, heap, 0, root.offset, rows);
    walk_huge_objects(walk, heap, huge_tree);
    free_space_walk_manager(walk, free_space, NULL);
    return true;
}

static GBytes *load_header(struct walk *walk, uint64_t address, const char *structure)
{
    g_autoptr(GBytes) start = walk_fetch(walk, address, SIGNATURE_SIZE + 5, structure);
    if (!start)
        return NULL;
    struct bytes from = bytes_after(start, SIGNATURE_SIZE + 3);
    uint64_t filters_size = take_number(&from, 2);
    uint64_t length = 26 + 12 * walk->length_size + 3 * walk->offset_size +
                      (filters_size ? walk->length_size + 4 + filters_size : 0);
    return walk_load_checked(walk, structure, "FRHP", address, length);
}

struct fractal_heap *fractal_heap_open(struct walk *walk, uint64_t address, const char *structure)
{
    g_autoptr(GBytes) header = address == NO_ADDRESS ? NULL : load_header(walk, address, structure);
    if (!header)
        return NULL;
    struct fractal_heap *heap = g_new0(struct fractal_heap, 1);
    heap->structure = structure;
    heap->address = address;
    heap->blocks = array_of(struct direct_block);
    heap->huge = g_hash_table_new_full(NULL, NULL, NULL, free_huge_object);
    if (!walk_header(walk, heap, bytes_after(header, SIGNATURE_SIZE + 1)))
        g_clear_pointer(&heap, fractal_heap_free);
    return heap;
}

void fractal_heap_free(struct fractal_heap *heap)
{
    if (!heap)
        return;
    FOR_EACH(struct direct_block, block, heap->blocks)
        g_bytes_unref(block->contents);
    free_all(heap->blocks, heap->huge, heap);
}

static struct bytes find_managed(const struct fractal_heap *heap, struct bytes id)
{
    uint64_t position = take_number(&id, heap->position_width);
    uint64_t length = take_number(&id, heap->length_width);
    const struct direct_block *block = last_starting_by(heap->blocks, position);
    if (!block || id.overrun)
        return (struct bytes){.overrun = true};
    struct bytes rest = bytes_after(block->contents, position - block->start);
    return take_bytes(&rest, length);
}

static struct bytes find_huge(struct walk *walk, struct fractal_heap *heap, struct bytes id)
{
    uint64_t key =
        heap->huge_ids_are_addresses ? take_address(walk, &id) : take_number(&id, MIN(id.left, 8));
    struct huge_object *object = g_hash_table_lookup(heap->huge, ADDRESS_KEY(key));
    if (object && !object->contents)
        object->contents = filters_fetch(walk, &heap->filters, object->range, heap->structure);
    return object && object->contents ? bytes_of(object->contents)
                                      : (struct bytes){.overrun = true};
}

bool fractal_heap_get(struct walk *walk, struct fractal_heap *heap, struct bytes id,
                      struct bytes *object)
{
    unsigned first = take_number(&id, 1);
    *object = (struct bytes){.overrun = true};
    if (first >> 4 == ID_MANAGED) {
        *object = find_managed(heap, id);
    } else if (first >> 4 == ID_HUGE) {
        *object = find_huge(walk, heap, id);
    } else if (first >> 4 == ID_TINY) {
        uint64_t length = first & 0x0f;
        if (heap->id_size > LONGEST_SHORT_TINY_ID)
            length = length << 8 | take_number(&id, 1);
        *object = take_bytes(&id, length + 1);
    }
    return !object->overrun || walk_damage(walk, heap->address, heap->structure,
                                           "lacks an object that its index lists");
}
