/*
 * The state of one walk over a file, and the only ways to read it, map it and complain about it.
 * Every address is made absolute as it is decoded.
 */
#pragma once

#include "analyzer/formats/hdf5/walk/bytes.h"
#include "analyzer/formats/hdf5/walk/map.h"
#include "analyzer/formats/hdf5/walk/structures.h"

#define NO_ADDRESS UINT64_MAX

enum {
    SIGNATURE_SIZE = 4,
    CHECKSUM_SIZE = 4,
    SHARED_TYPES = 16,
};

struct walk {
    struct hdf5_map *map;
    struct hdf5_options options;
    const struct regular_file *file;

    /* From the superblock. */
    uint64_t base;
    uint64_t end;
    unsigned offset_size;
    unsigned length_size;
    unsigned symbol_node_k;
    unsigned group_tree_k;
    unsigned chunk_tree_k;

    uint32_t object; /* owns the blocks being found */
    GHashTable *entered;

    /* What keeps time and memory bounded. */
    uint64_t work_left;
    uint64_t memory_left;
    uint64_t blocks_left;
    uint64_t unreported;
    bool stopped;

    /* A cache image holds copies of structures; at their own addresses there may be only zeros. */
    GBytes *image;
    struct layout *image_entries; /* by those addresses; `object` is the place in the image */

    GHashTable *object_names; /* by address */
    GArray *open_groups;
    GArray *unlinked; /* objects to visit in the end, as "#OFFSET", unless a link leads to them */

    GPtrArray *shared_heaps;
    struct fractal_heap *heap_of_type[SHARED_TYPES];
    GHashTable *committed; /* headers by address; many objects use one datatype */

    GPtrArray *global_heaps;
    GHashTable *heaps_by_address;
    uint64_t scanned_bytes;
    uint32_t first_unscanned; /* a dataset's name */
};

_Static_assert(sizeof(gpointer) == sizeof(uint64_t), "addresses serve as hash keys");
#define ADDRESS_KEY(address) ((gpointer)(uintptr_t)(address))

static inline uint64_t take_address(const struct walk *walk, struct bytes *from)
{
    uint64_t address = take_number(from, walk->offset_size);
    if (from->overrun || address == all_ones(walk->offset_size))
        return NO_ADDRESS;
    return capped_sum(address, walk->base);
}

static inline uint64_t take_length(const struct walk *walk, struct bytes *from)
{
    return take_number(from, walk->length_size);
}

/* docs/hdf5.md states these. */
enum {
    MAX_BLOCKS = 1 << 25,
    MAX_HELD_BYTES = 512 << 20,
    BASE_WORK = 256 << 20,
    WORK_PER_FILE_BYTE = 8,
};

/* Adds a warning about something that is not damage. */
#define walk_note(walk, format, ...)                                                               \
    strings_add((walk)->map->warnings, "%s: " format, (walk)->file->path, ##__VA_ARGS__)

/* Reports "the STRUCTURE of OBJECT at offset N", then the rest. Returns false. */
G_GNUC_PRINTF(4, 5)
bool walk_damage(struct walk *walk, uint64_t offset, const char *structure, const char *format,
                 ...);

/* Counts bytes looked at, or kept until the end. False once the walk must stop. */
bool walk_spend(struct walk *walk, uint64_t offset, uint64_t bytes);
bool walk_hold(struct walk *walk, uint64_t offset, uint64_t bytes);

/* Zeros, which count as held until the buffer is released. NULL if they are too many. */
GBytes *walk_allocate(struct walk *walk, uint64_t offset, uint64_t size, uint8_t **data);

/* Reads exactly this range, or reports why not. */
GBytes *walk_fetch(struct walk *walk, uint64_t offset, uint64_t length, const char *structure);

/* The same, but content with fewer bytes at the end of the file. */
GBytes *walk_peek(struct walk *walk, uint64_t offset, uint64_t length, const char *structure);

/* Structures form a tree, so a second visit is a cycle or a cross-link, and is reported. */
bool walk_enter(struct walk *walk, uint64_t offset, const char *structure);

/* Maps a block of the current object, as far as it lies in the file. */
void walk_add(struct walk *walk, uint64_t offset, uint64_t length, const char *structure);
void walk_add_block(struct walk *walk, struct layout_block block);

struct expected {
    const char *structure;
    const char *signature; /* or NULL */
    uint64_t offset;
    uint64_t length;
    uint64_t checked_length; /* of the part that ends with a checksum, or 0 */
};

bool walk_verify(struct walk *walk, GBytes *buffer, const struct expected *expected);

/* Enters, reads, verifies and maps a structure. */
GBytes *walk_load(struct walk *walk, struct expected expected);

/* The same for one that has a version byte of 0 after its signature, and ends with a checksum. */
GBytes *walk_load_checked(struct walk *walk, const char *structure, const char *signature,
                          uint64_t offset, uint64_t length);

/* Maps the image that a cache image message points to, and makes later reads see its entries. */
void cache_image_load(struct walk *walk, struct bytes message);

/* Puts the image's entries over bytes just read from the file. */
void cache_image_overlay(const struct walk *walk, uint64_t offset, uint8_t *data, uint64_t length);
