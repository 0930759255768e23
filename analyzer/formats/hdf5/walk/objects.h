/* Objects, their messages, and what those lead to. */
#pragma once

#include "analyzer/formats/hdf5/walk/containers.h"

/* Object headers of both versions, as lists of messages. */

enum message_type {
    MESSAGE_NIL = 0x00,
    MESSAGE_DATASPACE = 0x01,
    MESSAGE_LINK_INFO = 0x02,
    MESSAGE_DATATYPE = 0x03,
    MESSAGE_OLD_FILL_VALUE = 0x04,
    MESSAGE_FILL_VALUE = 0x05,
    MESSAGE_LINK = 0x06,
    MESSAGE_EXTERNAL_FILES = 0x07,
    MESSAGE_LAYOUT = 0x08,
    MESSAGE_FILTERS = 0x0b,
    MESSAGE_ATTRIBUTE = 0x0c,
    MESSAGE_SHARED_TABLE = 0x0f,
    MESSAGE_CONTINUATION = 0x10,
    MESSAGE_SYMBOL_TABLE = 0x11,
    MESSAGE_BTREE_K = 0x13,
    MESSAGE_DRIVER_INFO = 0x14,
    MESSAGE_ATTRIBUTE_INFO = 0x15,
    MESSAGE_FILE_SPACE = 0x17,
    MESSAGE_CACHE_IMAGE = 0x18,
};

enum {
    MESSAGE_FLAG_SHARED = 0x02
};

struct message {
    unsigned type;
    bool is_shared;  /* the body only says where the real one is */
    uint64_t offset; /* of the block that holds it, for warnings */
    struct bytes body;
};

struct header {
    GArray *messages;
    GPtrArray *buffers;
};

enum header_use {
    HEADER_OF_OBJECT,
    HEADER_OF_SUPERBLOCK,
    HEADER_BORROWED, /* read for another object's sake, and not mapped */
};

/* Gives the messages of every block that is sound, which may be none. */
struct header *header_read(struct walk *walk, uint64_t address, enum header_use use);
void header_free(struct header *header);

static inline const struct message *header_message(const struct header *header, guint index)
{
    return &g_array_index(header->messages, struct message, index);
}

/* The first message of this type, or NULL. */
const struct message *header_find(const struct header *header, enum message_type type);

/* Messages kept elsewhere: in the file's table of shared messages, or in a committed datatype. */

/* Maps the table that a shared message table message points to, with its indexes and heaps. */
void shared_walk_table(struct walk *walk, struct bytes message);

/* Gives a message's real body, wherever that is, or reports why not. `message` may be NULL. */
bool shared_resolve(struct walk *walk, const struct message *message, struct bytes *body);

/* Gives the message of this type that has this id in the table's heaps. */
bool shared_get(struct walk *walk, unsigned type, struct bytes id, struct bytes *body);

/* Dense storage: messages in a fractal heap, indexed by name and perhaps by creation order. */

typedef void (*message_visitor)(struct walk *walk, const struct message *message, void *context);

/* Visits an object's links or attributes, whether they are in its header or in dense storage. */
void dense_visit_all(struct walk *walk, const struct header *header, enum message_type type,
                     message_visitor visit, void *context);

/* Dataspaces, and as much of a datatype as says where its elements point into global heaps. */

enum datatype_kind {
    DATATYPE_PLAIN,     /* has no pointers */
    DATATYPE_SEQUENCE,  /* points to elements of its one part, or, with none, to plain ones */
    DATATYPE_REGION,    /* points to a selection */
    DATATYPE_REFERENCE, /* the kind that came with HDF5 1.12, which may point to its details */
    DATATYPE_ARRAY,     /* is filled by elements of its one part */
    DATATYPE_COMPOUND,
};

typedef struct datatype {
    enum datatype_kind kind;
    uint64_t size;
    uint64_t offset;  /* in its compound */
    GPtrArray *parts; /* only those that have pointers; NULL if none has */
} Datatype;

/* NULL if there is no message, or after reporting that it is corrupt. */
struct datatype *datatype_read(struct walk *walk, const struct message *message);
void datatype_free(struct datatype *type);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Datatype, datatype_free)

#define UNLIMITED UINT64_MAX

struct dataspace {
    unsigned rank;
    uint64_t element_count;
    uint64_t shape[HDF5_MAX_RANK];
    uint64_t max_shape[HDF5_MAX_RANK];
};

bool dataspace_read(struct walk *walk, const struct message *message, struct dataspace *space);

/* Global heaps. Nothing lists them: they are found through the values that point into them. */

void global_heap_free(void *pointer);

/* Notes that the current object points into the heap at this address. */
struct global_heap *global_heaps_refer(struct walk *walk, uint64_t address);

/* Follows the pointers in whole elements of this type. */
void global_heaps_scan(struct walk *walk, const struct datatype *type, struct bytes elements);

/* The same for a dataset's raw data, within the scan limit. */
void global_heaps_scan_stored(struct walk *walk, const struct datatype *type,
                              const struct filters *filters, struct filtered range);

/* Maps the heaps that were referred to, once all objects are walked. */
void global_heaps_add_blocks(struct walk *walk);

/* If some raw data was not scanned, maps the heaps that lie in the gaps of the sealed map. */
void global_heaps_search_gaps(struct walk *walk);

/* Chunked storage, under each of the six kinds of index. */

/* A dataset while it is being walked. */
struct stored_data {
    struct hdf5_dataset *dataset;
    struct datatype *type;
    struct dataspace space;
    struct filters filters;
};

/*
 * Each takes the rest of a layout message and maps the index and the chunks; false if the message
 * is corrupt. The old one, of versions 1 to 3, starts at the chunk's dimensions.
 */
bool chunks_walk_old(struct walk *walk, struct stored_data *data, struct bytes *from,
                     unsigned dimensions, uint64_t index);
bool chunks_walk_new(struct walk *walk, struct stored_data *data, struct bytes *from);

/* Maps the storage of an object that has a layout message. NULL if its messages are damaged. */
const struct hdf5_dataset *dataset_walk(struct walk *walk, const struct header *header);

/* Maps an object's dense attributes, and follows all its attributes to what they refer to. */
void attributes_walk(struct walk *walk, const struct header *header);

/* Groups of all three kinds: symbol tables, links in the header, and dense links. */

struct link {
    char *name;
    uint64_t address; /* NO_ADDRESS unless it is a hard link */
    char *target;     /* a soft link's path, or an external link's file */
    bool is_external;
};

bool header_is_group(const struct header *header);

/* Maps a group's structures, and gives its links sorted by name. The array frees their texts. */
GArray *group_walk(struct walk *walk, const struct header *header);

/* Visits each object once, in the order of H5Ovisit, and gives it its name. */
void objects_walk(struct walk *walk, uint64_t root);

/*
 * Maps the user block, the superblock, its extension and all that those point to except objects.
 * Returns the root group's address, or NO_ADDRESS. Free space goes to `free_space`.
 */
uint64_t superblock_walk(struct walk *walk, uint64_t offset, struct layout *free_space);
