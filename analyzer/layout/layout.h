/* What each byte of one file is: sorted, disjoint blocks, each with a structure and an object. */
#pragma once

#include "analyzer/base/names.h"
#include "analyzer/input/input.h"

enum layout_kind {
    LAYOUT_UNATTRIBUTED = 0,
    LAYOUT_METADATA = 1,
    LAYOUT_RAW = 2,
    LAYOUT_KIND_COUNT = 3,
};

/* Each layout numbers its names densely, so a tally by name can be an array. */
enum {
    LAYOUT_NO_OBJECT = 0,         /* "": the block belongs to the file as a whole */
    LAYOUT_NAME_UNATTRIBUTED = 1, /* "unattributed" */
};

/* What the numbers attached to a block mean. */
enum layout_detail {
    LAYOUT_DETAIL_NONE = 0,
    LAYOUT_DETAIL_CHUNK = 1,     /* the block is one chunk; they index its first element */
    LAYOUT_DETAIL_REFERRERS = 2, /* they name the objects that point into the block */
    LAYOUT_DETAIL_COUNT = 3,
};

struct layout_block {
    uint64_t offset;
    uint64_t length;
    uint32_t structure; /* a name */
    uint32_t object;    /* a name */
    uint32_t numbers;   /* from layout_store_numbers, or 0 for none */
    uint8_t kind;       /* enum layout_kind */
    uint8_t detail;     /* enum layout_detail */
};

typedef struct layout {
    const struct file_format *format; /* NULL for one that was given as extents */
    uint64_t page_size;               /* for a file that is laid out in pages; otherwise 0 */
    bool is_partial;                  /* its file is damaged, or past a limit */
    GArray *facts; /* of uint64_t: what its format's findings need beyond the blocks */

    /* The rest is reached through the functions below. */
    GArray *blocks;
    struct names names;
    GByteArray *numbers; /* lists, each a count and its members */
    enum layout_kind background_kind;
    uint32_t background_structure;
    bool is_unsorted;

    /* Narrows a search: for each stretch of 2^slot_shift bytes, the first block that ends past its
     * start. One more entry holds the count of blocks. */
    uint32_t *slots;
    size_t slot_count;
    unsigned slot_shift;
} Layout;

/* To build one: add names and blocks in any order, then seal it. */
struct layout *layout_new(void);
void layout_free(struct layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

/* Returns the number of this name, the same each time. */
#define layout_intern(layout, name) names_number(&(layout)->names, name)

/* Returns a value for a block's `numbers`, which grows with each call. */
uint32_t layout_store_numbers(struct layout *layout, const uint64_t *numbers, size_t count);

/* Empty blocks are ignored, and one that would pass 2^64 ends there. */
void layout_add_block(struct layout *layout, struct layout_block block);
void layout_add(struct layout *layout, uint64_t offset, uint64_t length, enum layout_kind kind,
                const char *structure, const char *object);

/* Adds the first `size` bytes of a sealed layout, from offset `start` on. */
void layout_append(struct layout *layout, uint64_t start, const struct layout *other,
                   uint64_t size);

/* Bytes in no block are "unattributed", unless this says what they are. */
void layout_set_background(struct layout *layout, enum layout_kind kind, const char *structure);

typedef void (*layout_overlap_fn)(const struct layout_block *kept,
                                  const struct layout_block *dropped, void *context);

/*
 * Sorts the blocks. Of two that overlap, the one that starts later is dropped and `on_overlap`,
 * which may be NULL, is told. Blocks added afterwards need another call.
 */
void layout_seal(struct layout *layout, layout_overlap_fn on_overlap, void *context);

/* To read a sealed one. */
#define layout_block_count(layout) ((size_t)(layout)->blocks->len)
#define layout_blocks(layout) ((const struct layout_block *)(layout)->blocks->data)
#define layout_name_count(layout) ((layout)->names.texts->len)
#define layout_name(layout, name) ((const char *)(layout)->names.texts->pdata[name])
#define layout_page_size(layout) ((layout)->page_size)

/* Replaces the contents of an array of uint64_t with the block's numbers. */
void layout_numbers(const struct layout *layout, const struct layout_block *block, GArray *numbers);

#define LAYOUT_NO_BLOCK SIZE_MAX

/* The part of a range that lies in one block, or between two. */
struct layout_piece {
    uint64_t offset;
    uint64_t length;
    size_t block; /* its index, or LAYOUT_NO_BLOCK */
    uint32_t structure;
    uint32_t object;
    enum layout_kind kind;
};

struct layout_cursor {
    const struct layout *layout;
    size_t next_block;
    uint64_t offset;
    uint64_t end;
};

/*
 * Cuts a range into pieces that cover it exactly, after one binary search:
 *
 *     struct layout_piece piece;
 *     for (struct layout_cursor at = layout_split(layout, offset, n); layout_next(&at, &piece);)
 */
struct layout_cursor layout_split(const struct layout *layout, uint64_t offset, uint64_t length);
bool layout_next(struct layout_cursor *cursor, struct layout_piece *piece);

/* Where a search for `offset` starts, up to the count of blocks; for fetching memory ahead. */
static inline size_t layout_block_near(const struct layout *layout, uint64_t offset)
{
    uint64_t slot = offset >> layout->slot_shift;
    return slot < layout->slot_count ? layout->slots[slot] : layout->blocks->len;
}

/* The piece from `offset` to the next boundary. */
struct layout_piece layout_at(const struct layout *layout, uint64_t offset);

/* Appends the pieces of a range that lie in no block to an array of struct layout_piece. */
void layout_find_gaps(const struct layout *layout, uint64_t offset, uint64_t length, GArray *gaps);

/* A layout from lines of "offset size". */

/* The ranges are raw data, and all other bytes are metadata. Ranges may overlap and be unsorted. */
struct layout *layout_from_extents(struct input *input, GError **error);

/* `path` may be "-". */
struct layout *layout_read_extents(const char *path, GError **error);
