/* The structures that hold or index other things, whatever those are. */
#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

/* B-trees of both versions: each walk maps the nodes and visits the records in order. */

enum btree1_type {
    BTREE1_GROUP = 0,
    BTREE1_CHUNKS = 1,
};

struct btree1 {
    const char *structure;
    enum btree1_type type;
    unsigned k; /* a node has room for twice as many children */
    unsigned key_size;
    void (*visit)(struct walk *walk, struct bytes key, uint64_t child, void *context);
    void *context;
};

void btree1_walk(struct walk *walk, uint64_t address, const struct btree1 *tree);

enum btree2_type {
    BTREE2_HUGE = 1,
    BTREE2_HUGE_FILTERED = 2,
    BTREE2_HUGE_DIRECT = 3,
    BTREE2_HUGE_DIRECT_FILTERED = 4,
    BTREE2_LINK_NAMES = 5,
    BTREE2_LINK_ORDER = 6,
    BTREE2_SHARED_MESSAGES = 7,
    BTREE2_ATTRIBUTE_NAMES = 8,
    BTREE2_ATTRIBUTE_ORDER = 9,
    BTREE2_CHUNKS = 10,
    BTREE2_CHUNKS_FILTERED = 11,
};

struct btree2 {
    const char *structure;
    enum btree2_type type;
    /* May be NULL. `node` is the record's node, for warnings. */
    void (*visit)(struct walk *walk, struct bytes record, uint64_t node, void *context);
    void *context;
};

void btree2_walk(struct walk *walk, uint64_t address, const struct btree2 *tree);

/* Fixed and extensible arrays: each walk maps the blocks and visits the elements in order. */

struct array_visitor {
    void (*visit)(struct walk *walk, uint64_t number, struct bytes element, void *context);
    void *context;
};

void fixed_array_walk(struct walk *walk, uint64_t address, const struct array_visitor *visitor);
void extensible_array_walk(struct walk *walk, uint64_t address,
                           const struct array_visitor *visitor);

/* Maps a local heap, and gives its data or NULL. */
GBytes *local_heap_load(struct walk *walk, uint64_t address);

/* Undoes filters, for the little that must be read through them: heaps, and pointers into heaps. */

enum {
    MAX_FILTERS = 32
};

struct filter {
    uint16_t id;
    uint32_t first_value;
};

struct filters {
    unsigned count;
    struct filter list[MAX_FILTERS];
};

/* Decodes a filter pipeline message. */
bool filters_parse(struct bytes from, struct filters *filters);

/* Whether each is deflate, shuffle, Fletcher32 or LZF. */
bool filters_are_known(const struct filters *filters);

/* A range of the file that went through filters, apart from those whose bit is in `skipped`. */
struct filtered {
    uint64_t offset;
    uint64_t stored_size;
    uint64_t size;
    uint32_t skipped;
};

/* Gives exactly `size` bytes, or reports why not. */
GBytes *filters_fetch(struct walk *walk, const struct filters *filters, struct filtered range,
                      const char *structure);

/* Fractal heaps, which hold the links of dense groups, dense attributes and shared messages. */

struct fractal_heap;

/* Maps the heap with its blocks, huge objects and free-space manager. NULL if it is unreadable. */
struct fractal_heap *fractal_heap_open(struct walk *walk, uint64_t address, const char *structure);
void fractal_heap_free(struct fractal_heap *heap);

/* Finds the object with this id, or reports why not. It lasts as long as the heap and the id. */
bool fractal_heap_get(struct walk *walk, struct fractal_heap *heap, struct bytes id,
                      struct bytes *object);

/* Free-space managers: the file's own, and one in each fractal heap. */

/* Maps one manager. With `sections`, also collects the ranges of the file that it lists. */
void free_space_walk_manager(struct walk *walk, uint64_t address, struct layout *sections);

/* Takes the page size from a file space message, and walks the managers that it points to. */
void free_space_walk_file(struct walk *walk, struct bytes message, struct layout *sections);

/*
 * Adds the sections to the sealed map where it has nothing else: a manager may list the space that
 * it was itself given as the file was closed.
 */
void free_space_fill_gaps(struct walk *walk, struct layout *sections);
