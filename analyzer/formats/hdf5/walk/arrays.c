#include "analyzer/formats/hdf5/walk/containers.h"

enum {
    HEADER_PREFIX_SIZE = SIGNATURE_SIZE + 2,
    MAX_BITS = 62,
};

struct array {
    const char *structure;
    const struct array_visitor *visitor;
    unsigned element_size;
    uint64_t page_elements;
};

/* Elements with consecutive numbers. */
struct run {
    uint64_t first;
    uint64_t count;
};

/* Which pages have been written, a bit for each. */
struct page_bits {
    struct bytes bytes;
    uint64_t first;
};

/* Every block but a header starts with a signature, a version, a client and its
 * header's address. */
static uint64_t prefix_size(const struct walk *walk)
{
    return HEADER_PREFIX_SIZE + walk->offset_size;
}

static uint64_t page_count(const struct array *array, uint64_t elements)
{
    return elements > array->page_elements ? divide_up(elements, array->page_elements) : 0;
}

static uint64_t checked_size(uint64_t prefix, uint64_t count, uint64_t each)
{
    return capped_sum(prefix + CHECKSUM_SIZE, capped_product(count, each));
}

static void visit_elements(struct walk *walk, const struct array *array, struct bytes *from,
                           struct run run)
{
    for (uint64_t i = 0; i < run.count; i++)
        array->visitor->visit(walk, run.first + i, take_bytes(from, array->element_size),
                              array->visitor->context);
}

static bool is_written(struct page_bits bits, uint64_t page)
{
    uint64_t bit = bits.first + page;
    return bit / 8 < bits.bytes.left && bits.bytes.at[bit / 8] & 0x80 >> bit % 8;
}

/* A page has its space from the start, even if it is never written. */
static void walk_pages(struct walk *walk, const struct array *array, uint64_t address,
                       struct run all, struct page_bits bits)
{
    for (uint64_t page = 0; page < page_count(array, all.count) && !walk->stopped; page++) {
        uint64_t before = page * array->page_elements;
        struct run run = {all.first + before, MIN(array->page_elements, all.count - before)};
        uint64_t length = checked_size(0, run.count, array->element_size);
        if (is_written(bits, page)) {
            g_autoptr(GBytes) buffer =
                walk_load(walk, (struct expected){array->structure, NULL, address, length, length});
            struct bytes from = buffer ? bytes_of(buffer) : (struct bytes){0};
            if (buffer)
                visit_elements(walk, array, &from, run);
        } else {
            walk_add(walk, address, length, array->structure);
        }
        if (address >= walk->map->file_size)
            return;
        address = capped_sum(address, length);
    }
}

static bool is_possible(struct walk *walk, const struct array *array, uint64_t address,
                        bool has_right_shape)
{
    return (has_right_shape && array->element_size >= walk->offset_size) ||
           walk_damage(walk, address, array->structure, "is corrupt: its shape is impossible");
}

void fixed_array_walk(struct walk *walk, uint64_t address, const struct array_visitor *visitor)
{
    struct array array = {.structure = HDF5_FIXED_ARRAY, .visitor = visitor};
    g_autoptr(GBytes) header = walk_load_checked(walk, array.structure, "FAHD", address,
                                                 12 + walk->length_size + walk->offset_size);
    if (!header)
        return;
    struct bytes from = bytes_after(header, HEADER_PREFIX_SIZE);
    array.element_size = take_number(&from, 1);
    unsigned page_bits = take_number(&from, 1);
    struct run all = {0, take_length(walk, &from)};
    if (!is_possible(walk, &array, address, page_bits <= MAX_BITS))
        return;
    array.page_elements = (uint64_t)1 << page_bits;

    uint64_t block_address = take_address(walk, &from);
    uint64_t pages = page_count(&array, all.count);
    uint64_t length = pages ? checked_size(prefix_size(walk), divide_up(pages, 8), 1)
                            : checked_size(prefix_size(walk), all.count, array.element_size);
    g_autoptr(GBytes) block =
        walk_load_checked(walk, array.structure, "FADB", block_address, length);
    if (!block)
        return;
    from = bytes_after(block, prefix_size(walk));
    if (pages)
        walk_pages(walk, &array, block_address + length, all, (struct page_bits){from, 0});
    else
        visit_elements(walk, &array, &from, all);
}

/*
 * After the elements in its index block, an extensible array is a series of levels, where the
 * number of data blocks and their size double in turn. The index block points straight to the data
 * blocks of the first levels, and to a secondary block for each of the others.
 */
struct extensible {
    struct array array;
    unsigned position_width;
    uint64_t first_block_elements;
    uint64_t next_number;
};

static uint64_t blocks_in_level(unsigned level)
{
    return (uint64_t)1 << level / 2;
}

static uint64_t elements_in_block(const struct extensible *extensible, unsigned level)
{
    return extensible->first_block_elements << (level + 1) / 2;
}

static void walk_data_block(struct walk *walk, const struct extensible *extensible,
                            uint64_t address, struct run run, struct page_bits bits)
{
    const struct array *array = &extensible->array;
    bool is_paged = page_count(array, run.count) > 0;
    uint64_t prefix = prefix_size(walk) + extensible->position_width;
    uint64_t length = checked_size(prefix, is_paged ? 0 : run.count, array->element_size);
    g_autoptr(GBytes) block = walk_load_checked(walk, array->structure, "EADB", address, length);
    if (!block)
        return;
    struct bytes from = bytes_after(block, prefix);
    if (is_paged)
        walk_pages(walk, array, address + length, run, bits);
    else
        visit_elements(walk, array, &from, run);
}

static void walk_level(struct walk *walk, const struct extensible *extensible, unsigned level,
                       struct bytes *addresses, struct bytes bits)
{
    uint64_t count = elements_in_block(extensible, level);
    for (uint64_t i = 0; i < blocks_in_level(level); i++)
        walk_data_block(walk, extensible, take_address(walk, addresses),
                        (struct run){extensible->next_number + i * count, count},
                        (struct page_bits){bits, i * page_count(&extensible->array, count)});
}

static void walk_secondary_block(struct walk *walk, const struct extensible *extensible,
                                 unsigned level, uint64_t address)
{
    const struct array *array = &extensible->array;
    uint64_t bits_size = divide_up(page_count(array, elements_in_block(extensible, level)), 8);
    uint64_t prefix = prefix_size(walk) + extensible->position_width;
    uint64_t length = checked_size(prefix, blocks_in_level(level), bits_size + walk->offset_size);
    g_autoptr(GBytes) block = walk_load_checked(walk, array->structure, "EASB", address, length);
    if (!block)
        return;
    struct bytes from = bytes_after(block, prefix);
    struct bytes bits = take_bytes(&from, blocks_in_level(level) * bits_size);
    walk_level(walk, extensible, level, &from, bits);
}

void extensible_array_walk(struct walk *walk, uint64_t address, const struct array_visitor *visitor)
{
    struct extensible extensible = {
        {.structure = HDF5_EXTENSIBLE_ARRAY, .visitor = visitor}, 0, 0, 0};
    struct array *array = &extensible.array;
    g_autoptr(GBytes) header = walk_load_checked(walk, array->structure, "EAHD", address,
                                                 16 + 6 * walk->length_size + walk->offset_size);
    if (!header)
        return;
    struct bytes from = bytes_after(header, HEADER_PREFIX_SIZE);
    array->element_size = take_number(&from, 1);
    unsigned number_bits = take_number(&from, 1);
    uint64_t own_elements = take_number(&from, 1);
    extensible.first_block_elements = take_number(&from, 1);
    uint64_t fewest_pointers = take_number(&from, 1);
    unsigned page_bits = take_number(&from, 1);
    skip(&from, 6 * walk->length_size); /* statistics */

    int levels = 1 + (int)number_bits - (int)floor_log2(extensible.first_block_elements);
    int direct_levels = 2 * floor_log2(fewest_pointers);
    if (!is_possible(walk, array, address,
                     number_bits <= 64 && page_bits <= MAX_BITS && levels >= direct_levels &&
                         is_power_of_two(extensible.first_block_elements) &&
                         is_power_of_two(fewest_pointers)))
        return;
    array->page_elements = (uint64_t)1 << page_bits;
    extensible.position_width = divide_up(number_bits, 8);

    uint64_t pointers = 2 * (fewest_pointers - 1) + (levels - direct_levels);
    uint64_t length = checked_size(prefix_size(walk) + own_elements * array->element_size, pointers,
                                   walk->offset_size);
    g_autoptr(GBytes) index =
        walk_load_checked(walk, array->structure, "EAIB", take_address(walk, &from), length);
    if (!index)
        return;
    from = bytes_after(index, prefix_size(walk));
    visit_elements(walk, array, &from, (struct run){0, own_elements});
    extensible.next_number = own_elements;
    for (int level = 0; level < levels; level++) {
        if (level < direct_levels)
            walk_level(walk, &extensible, level, &from, (struct bytes){0});
        else
            walk_secondary_block(walk, &extensible, level, take_address(walk, &from));
        extensible.next_number += blocks_in_level(level) * elements_in_block(&extensible, level);
    }
}
