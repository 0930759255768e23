/* A file that is read: its objects and links as libhdf5 sees them, and its chunks from the map. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/draft.h"
#include "analyzer/formats/hdf5/walk/map.h"

enum {
    MOST_IN_HEADER = 8, /* links, or attributes, as a rule */
    USER_BLOCK_PIECE = 1 << 16,
};

struct link {
    char *name; /* first, so that links sort and match as texts */
    H5L_type_t type;
    H5T_cset_t encoding;
    haddr_t address;       /* of a hard link */
    struct object *object; /* likewise */
    char *path, *file;     /* of a soft or external one */
};

struct object {
    struct source *source;
    haddr_t address;
    H5I_type_t kind;         /* a group, dataset or datatype */
    char *path;              /* the first that leads to it; "#OFFSET" if none does */
    struct failure *failure; /* why it could not be surveyed */
    char *comment;
    GArray *links;         /* struct link, in order of creation if that is kept, else of name */
    GPtrArray *attributes; /* names, in order of creation or of storage */
    unsigned link_order, attribute_order; /* H5P_CRT_ORDER_... */
    uint64_t largest_attribute;           /* bytes of its message, or a little more */
    uint64_t first_attributes; /* bytes of those that a header holds before all move to a heap */

    /* Of a dataset. */
    const struct hdf5_dataset *mapped;
    uint64_t stored_bytes;  /* by libhdf5's count */
    bool looks_beside_file; /* for its external data, which is not in the current folder */
    hsize_t *new_chunk;     /* the shape that was asked for, or NULL */

    struct object *partner; /* in a comparison */
    struct copy_state {
        haddr_t address; /* 0 until it is made */
        bool is_filled, awaits_link, has_attributes;
        GPtrArray *waiting_attributes; /* the names of those that point to others */
    } copy;
};

struct source {
    const char *name;  /* for people */
    const char *alias; /* for libhdf5 */
    char *folder;
    struct regular_file file;
    struct stat status;
    struct hdf5_map *map;
    GPtrArray *chunks; /* by the number of a name in the map: NULL, or a GArray of block indexes */
    uint64_t raw_bytes;
    bool shares_messages; /* its types and properties may then remember where they lie in it */
    hid_t id;
    GPtrArray *objects; /* depth first; the root is first, and those with no link are last */
    GHashTable *by_address;
    GPtrArray *paired; /* the objects that have partners, in the order that they got them */
};

struct source *source_open(const char *path);
struct source *source_open_draft(const struct draft *draft);

/* Quits if the file, or what its path leads to, has changed since it was opened. */
void source_check_unchanged(const struct source *source);

/* Lists its objects. One that libhdf5 cannot read gets a `failure`. */
void survey_source(struct source *source);

/* NULL if no link, dataset or attribute leads there. */
static inline struct object *source_find(const struct source *source, haddr_t address)
{
    return g_hash_table_lookup(source->by_address, &address);
}

/* Makes partners of two objects of different sources, unless either has one. */
bool pair_objects(struct object *a, struct object *b);

/* Either may be NULL. Objects with no link become partners by being used in the same place. */
bool are_partners(struct object *a, struct object *b);

hid_t open_at(hid_t file, haddr_t address, hid_t access);
haddr_t address_of(hid_t object);

static inline hid_t object_open(const struct object *object, hid_t access)
{
    turn_to_file(object->source->name);
    return open_at(object->source->id, object->address, access);
}

/* Whether so many links or attributes, with this order, are likely to be in a fractal heap. */
static inline bool is_dense(const struct object *object, guint count, unsigned order)
{
    return count > MOST_IN_HEADER && (order || object->source->map->superblock_version >= 2);
}

static inline bool has_dense_attributes(const struct object *object)
{
    return is_dense(object, object->attributes->len, object->attribute_order);
}

/* The creation properties of a group, dataset or datatype. */
hid_t creation_of(hid_t object);

/* Reads up to USER_BLOCK_PIECE bytes from `offset`, and returns how many. */
size_t read_user_block(const struct source *source, uint64_t offset, char *piece);
