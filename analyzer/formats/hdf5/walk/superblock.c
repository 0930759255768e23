#include "analyzer/formats/hdf5/walk/objects.h"

enum {
    FILE_SIGNATURE_SIZE = 8,
    LONGEST_SUPERBLOCK = 256,
    DRIVER_PREFIX_SIZE = 16,
    DRIVER_NAME_SIZE = 8,
    DEFAULT_SYMBOL_NODE_K = 4,
    DEFAULT_GROUP_TREE_K = 16,
    DEFAULT_CHUNK_TREE_K = 32,
};

struct superblock {
    uint64_t extension;
    uint64_t driver_info;
    uint64_t root;
};

static bool is_field_size(unsigned size)
{
    return is_power_of_two(size) && size >= 2 && size <= 32;
}

static void take_field_sizes(struct walk *walk, struct bytes *from)
{
    walk->offset_size = take_number(from, 1);
    walk->length_size = take_number(from, 1);
}

/* The stored base is stale in a file that was given a user block later, and the end with it. */
static void take_bounds(struct walk *walk, struct bytes *from, struct superblock *superblock)
{
    uint64_t stored_base = take_number(from, walk->offset_size);
    superblock->extension = take_address(walk, from);
    uint64_t stored_end = take_number(from, walk->offset_size);
    walk->end = capped_sum(stored_end - MIN(stored_end, stored_base), walk->base);
}

static void take_old_fields(struct walk *walk, struct bytes *from, struct superblock *superblock)
{
    skip(from, 4); /* versions of other structures */
    take_field_sizes(walk, from);
    skip(from, 1);
    walk->symbol_node_k = take_number(from, 2);
    walk->group_tree_k = take_number(from, 2);
    skip(from, 4); /* flags */
    if (walk->map->superblock_version == 1) {
        walk->chunk_tree_k = take_number(from, 2);
        skip(from, 2);
    }
    take_bounds(walk, from, superblock);
    superblock->driver_info = take_address(walk, from);
    skip(from, walk->length_size); /* the root's symbol table entry starts with a name */
    superblock->root = take_address(walk, from);
    skip(from, 24);
}

static void take_new_fields(struct walk *walk, struct bytes *from, struct superblock *superblock)
{
    take_field_sizes(walk, from);
    skip(from, 1); /* flags */
    take_bounds(walk, from, superblock);
    superblock->root = take_address(walk, from);
    skip(from, CHECKSUM_SIZE);
}

static bool read_superblock(struct walk *walk, struct superblock *superblock)
{
    g_autoptr(GBytes) buffer = walk_peek(walk, walk->base, LONGEST_SUPERBLOCK, HDF5_SUPERBLOCK);
    if (!buffer)
        return false;
    struct bytes from = bytes_after(buffer, FILE_SIGNATURE_SIZE);
    unsigned version = walk->map->superblock_version = take_number(&from, 1);
    if (version > 3)
        return walk_damage(walk, walk->base, HDF5_SUPERBLOCK, "has the unknown version %u",
                           version);
    (version < 2 ? take_old_fields : take_new_fields)(walk, &from, superblock);

    bool has_sizes = is_field_size(walk->offset_size) && is_field_size(walk->length_size);
    if (from.overrun && g_bytes_get_size(buffer) < LONGEST_SUPERBLOCK)
        return walk_damage(walk, walk->base, HDF5_SUPERBLOCK, "is cut short, at offset %" PRIu64,
                           walk->map->file_size);
    if (!has_sizes || superblock->root == NO_ADDRESS)
        return walk_damage(walk, walk->base, HDF5_SUPERBLOCK, "is corrupt: it has %s",
                           has_sizes ? "no root group"
                                     : "an impossible size of offsets or lengths");

    uint64_t length = g_bytes_get_size(buffer) - from.left;
    struct expected expected = {HDF5_SUPERBLOCK, NULL, walk->base, length,
                                version < 2 ? 0 : length};
    if (!walk_verify(walk, buffer, &expected))
        return false;
    walk_add(walk, walk->base, length, HDF5_SUPERBLOCK);
    return true;
}

static void note_driver(struct walk *walk, struct bytes from)
{
    struct bytes name = take_bytes(&from, DRIVER_NAME_SIZE);
    if (!name.overrun)
        walk_note(walk,
                  "it was written by the file driver \"%.8s\", which spreads its addresses over "
                  "several files; only this one is mapped",
                  (const char *)name.at);
}

static void walk_driver_info(struct walk *walk, uint64_t address)
{
    g_autoptr(GBytes) prefix = walk_fetch(walk, address, DRIVER_PREFIX_SIZE, HDF5_DRIVER_INFO);
    if (!prefix)
        return;
    struct bytes from = bytes_of(prefix);
    if (take_number(&from, 4) != 0) {
        walk_damage(walk, address, HDF5_DRIVER_INFO, "is corrupt, or of an unknown version");
        return;
    }
    walk_add(walk, address, DRIVER_PREFIX_SIZE + take_number(&from, 4), HDF5_DRIVER_INFO);
    note_driver(walk, from);
}

static void take_tree_sizes(struct walk *walk, struct bytes from)
{
    skip(&from, 1);
    walk->chunk_tree_k = take_number(&from, 2);
    walk->group_tree_k = take_number(&from, 2);
    walk->symbol_node_k = take_number(&from, 2);
}

static void walk_extension(struct walk *walk, uint64_t address, struct layout *free_space)
{
    struct header *header = header_read(walk, address, HEADER_OF_SUPERBLOCK);
    const struct message *message;
    /* The image comes first, because the structures of the others may be in it. */
    if ((message = header_find(header, MESSAGE_CACHE_IMAGE)))
        cache_image_load(walk, message->body);
    if ((message = header_find(header, MESSAGE_BTREE_K)))
        take_tree_sizes(walk, message->body);
    if ((message = header_find(header, MESSAGE_DRIVER_INFO))) {
        struct bytes from = message->body;
        skip(&from, 1);
        note_driver(walk, from);
    }
    if ((message = header_find(header, MESSAGE_SHARED_TABLE)))
        shared_walk_table(walk, message->body);
    if ((message = header_find(header, MESSAGE_FILE_SPACE)))
        free_space_walk_file(walk, message->body, free_space);
    header_free(header);
}

uint64_t superblock_walk(struct walk *walk, uint64_t offset, struct layout *free_space)
{
    walk->base = walk->map->user_block_size = offset;
    walk->symbol_node_k = DEFAULT_SYMBOL_NODE_K;
    walk->group_tree_k = DEFAULT_GROUP_TREE_K;
    walk->chunk_tree_k = DEFAULT_CHUNK_TREE_K;
    walk_add(walk, 0, offset, HDF5_USER_BLOCK);

    struct superblock superblock = {NO_ADDRESS, NO_ADDRESS, NO_ADDRESS};
    if (!read_superblock(walk, &superblock))
        return NO_ADDRESS;
    if (superblock.driver_info != NO_ADDRESS)
        walk_driver_info(walk, superblock.driver_info);
    if (walk->end > walk->map->file_size)
        walk_damage(walk, offset, HDF5_SUPERBLOCK,
                    "says that the file has %" PRIu64
                    " bytes, but it is cut short (truncated) at offset %" PRIu64,
                    walk->end, walk->map->file_size);
    if (superblock.extension != NO_ADDRESS)
        walk_extension(walk, superblock.extension, free_space);
    return superblock.root;
}
