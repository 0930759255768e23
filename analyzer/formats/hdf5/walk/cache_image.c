#include "analyzer/formats/hdf5/walk/cache_image.h"

struct cache_image {
    GBytes *buffer;
    struct layout *entries; /* by their own addresses; `object` is the place in the buffer */
};

static void take_entry(struct walk *walk, struct cache_image *image, struct bytes *from)
{
    skip(from, 8); /* type, flags, ring, age and two counts of children */
    uint64_t parents = take_number(from, 2);
    skip(from, 4); /* rank in the cache */
    struct layout_block entry = {.offset = take_address(walk, from)};
    entry.length = take_length(walk, from);
    skip(from, parents * walk->offset_size);
    entry.object = g_bytes_get_size(image->buffer) - from->left;
    skip(from, entry.length);
    if (!from->overrun)
        layout_add_block(image->entries, entry);
}

void cache_image_load(struct walk *walk, struct bytes message)
{
    skip(&message, 1);
    uint64_t address = take_address(walk, &message);
    uint64_t length = take_length(walk, &message);
    GBytes *buffer =
        walk_load(walk, (struct expected){HDF5_CACHE_IMAGE, "MDCI", address, length, 0});
    if (!buffer)
        return;

    struct cache_image *image = g_new(struct cache_image, 1);
    *image = (struct cache_image){buffer, layout_new()};
    struct bytes from = bytes_after(buffer, SIGNATURE_SIZE + 2 + walk->length_size);
    for (uint64_t count = take_number(&from, 4); count > 0 && !from.overrun; count--)
        take_entry(walk, image, &from);
    layout_seal(image->entries, NULL, NULL);

    /* The block may be longer than its contents, and the checksum follows those. */
    uint64_t used = from.overrun ? TOO_LARGE : length - from.left + CHECKSUM_SIZE;
    if (walk_verify(walk, buffer,
                    &(struct expected){HDF5_CACHE_IMAGE, NULL, address, length, used}))
        walk->cache_image = image;
    else
        cache_image_free(image);
}

void cache_image_overlay(const struct cache_image *image, uint64_t offset, uint8_t *data,
                         uint64_t length)
{
    if (!image)
        return;
    const uint8_t *copies = g_bytes_get_data(image->buffer, NULL);
    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(image->entries, offset, length);
         layout_next(&at, &piece);) {
        if (piece.block == LAYOUT_NO_BLOCK)
            continue;
        const struct layout_block *entry = &layout_blocks(image->entries)[piece.block];
        memcpy(data + (piece.offset - offset),
               copies + entry->object + (piece.offset - entry->offset), piece.length);
    }
}

void cache_image_free(struct cache_image *image)
{
    if (!image)
        return;
    g_bytes_unref(image->buffer);
    layout_free(image->entries);
    g_free(image);
}
