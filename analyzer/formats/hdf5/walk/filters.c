#include "analyzer/formats/hdf5/walk/containers.h"

#include <lzf.h>
#include <zlib.h>

enum {
    FILTER_DEFLATE = 1,
    FILTER_SHUFFLE = 2,
    FILTER_FLETCHER32 = 3,
    FIRST_NAMED_FILTER = 256,
    BEST_RATIO = 1100, /* deflate's, which LZF's is below */
};

bool filters_parse(struct bytes from, struct filters *filters)
{
    unsigned version = take_number(&from, 1);
    unsigned count = take_number(&from, 1);
    if (version < 1 || version > 2 || count > MAX_FILTERS)
        return false;
    skip(&from, version == 1 ? 6 : 0);
    for (unsigned i = 0; i < count; i++) {
        unsigned id = take_number(&from, 2);
        uint64_t name_size = version == 1 || id >= FIRST_NAMED_FILTER ? take_number(&from, 2) : 0;
        skip(&from, 2); /* flags */
        uint64_t value_count = take_number(&from, 2);
        skip(&from, name_size);
        struct bytes values =
            take_bytes(&from, version == 1 ? align8(4 * value_count) : 4 * value_count);
        filters->list[i] = (struct filter){id, take_number(&values, 4)};
    }
    filters->count = count;
    return !from.overrun;
}

static size_t undo_deflate(struct bytes input, uint8_t *output, size_t capacity)
{
    uLongf size = capacity;
    return uncompress(output, &size, input.at, input.left) == Z_OK ? size : 0;
}

static size_t undo_shuffle(struct bytes input, uint8_t *output, size_t width)
{
    memcpy(output, input.at, input.left); /* for the bytes after the last whole element */
    size_t count = width ? input.left / width : 0;
    for (size_t element = 0; element < count; element++)
        for (size_t byte = 0; byte < width; byte++)
            output[element * width + byte] = input.at[byte * count + element];
    return input.left;
}

/* Returns the size of the output, or 0 on failure. The output has room for the input at least. */
static size_t undo(struct filter filter, struct bytes input, uint8_t *output, size_t capacity)
{
    switch (filter.id) {
    case FILTER_DEFLATE:
        return undo_deflate(input, output, capacity);
    case FILTER_SHUFFLE:
        return undo_shuffle(input, output, filter.first_value);
    case FILTER_FLETCHER32:
        memcpy(output, input.at, input.left);
        return input.left - MIN(input.left, CHECKSUM_SIZE);
    case HDF5_FILTER_LZF:
        return input.left ? lzf_decompress(input.at, input.left, output, capacity) : 0;
    default:
        return 0;
    }
}

bool filters_are_known(const struct filters *filters)
{
    for (unsigned i = 0; i < filters->count; i++) {
        unsigned id = filters->list[i].id;
        if ((id < FILTER_DEFLATE || id > FILTER_FLETCHER32) && id != HDF5_FILTER_LZF)
            return false;
    }
    return true;
}

GBytes *filters_fetch(struct walk *walk, const struct filters *filters, struct filtered range,
                      const char *structure)
{
    g_autoptr(GBytes) buffer = walk_fetch(walk, range.offset, range.stored_size, structure);
    if (!buffer)
        return NULL;
    size_t size = range.stored_size;
    for (unsigned i = filters->count; i-- > 0 && size > 0;) {
        if (range.skipped >> i & 1)
            continue;
        uint64_t expected = capped_sum(range.size, MAX_FILTERS * CHECKSUM_SIZE);
        uint64_t capacity = MAX(size, MIN(expected, size * BEST_RATIO));
        uint8_t *output = NULL;
        GBytes *next = walk_spend(walk, range.offset, capacity / 8)
                           ? walk_allocate(walk, range.offset, capacity, &output)
                           : NULL;
        if (!next)
            return NULL;
        struct bytes input = {.at = g_bytes_get_data(buffer, NULL), .left = size};
        size = undo(filters->list[i], input, output, capacity);
        g_bytes_unref(buffer);
        buffer = next;
    }
    if (size < range.size) {
        walk_damage(walk, range.offset, structure, "cannot be decoded through its filters");
        return NULL;
    }
    return g_bytes_new_from_bytes(buffer, 0, range.size);
}
