#include "analyzer/formats/hdf5/walk/walk.h"

static void take_entry(struct walk *walk, uint64_t image_size, struct bytes *from)
{
    skip(from, 8); /* type, flags, ring, age and two counts of children */
    uint64_t parents = take_number(from, 2);
    skip(from, 4); /* rank in the cache */
    struct layout_block entry = {.offset = take_address(walk, from)};
    entry.length = take_length(walk, from);
    skip(from, parents * walk->offset_size);
    entry.object = image_size - from->left;
    skip(from, entry.length);
    if (!from->overrun)
        layout_add_block(walk->image_entries, entry);
}

void cache_image_load(struct walk *walk, struct bytes message)
{
    skip(&message, 1);
    uint64_t address = take_address(walk, &message);
    uint64_t length = take_length(walk, &message);
    g_autoptr(GBytes) buffer =
        walk_load(walk, (struct expected){HDF5_CACHE_IMAGE, "MDCI", address, length, 0});
    if (!buffer)
        return;
    struct bytes from = bytes_after(buffer, SIGNATURE_SIZE + 2 + walk->length_size);
    for (uint64_t count = take_number(&from, 4); count > 0 && !from.overrun; count--)
        take_entry(walk, length, &from);
    layout_seal(walk->image_entries, NULL, NULL);

    /* The block may be longer than its contents, and the checksum follows those. */
    uint64_t used = from.overrun ? TOO_LARGE : length - from.left + CHECKSUM_SIZE;
    if (walk_verify(walk, buffer,
                    &(struct expected){HDF5_CACHE_IMAGE, NULL, address, length, used}))
        walk->image = g_steal_pointer(&buffer);
}

void cache_image_overlay(const struct walk *walk, uint64_t offset, uint8_t *data, uint64_t length)
{
    const uint8_t *copies = g_bytes_get_data(walk->image, NULL);
    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(walk->image_entries, offset, length);
         layout_next(&at, &piece);) {
        if (piece.block == LAYOUT_NO_BLOCK)
            continue;
        const struct layout_block *entry = &layout_blocks(walk->image_entries)[piece.block];
        memcpy(data + (piece.offset - offset),
               copies + entry->object + (piece.offset - entry->offset), piece.length);
    }
}
