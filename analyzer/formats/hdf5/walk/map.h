/* The map of an HDF5 file: its blocks and its objects, found without libhdf5. */
#pragma once

#include "analyzer/base/regular_file.h"
#include "analyzer/layout/layout.h"

enum {
    HDF5_MAX_RANK = 32
};

enum hdf5_storage {
    HDF5_COMPACT = 0,
    HDF5_CONTIGUOUS = 1,
    HDF5_CHUNKED = 2,
    HDF5_VIRTUAL = 3,
    HDF5_EXTERNAL = 4,
};

struct hdf5_dataset {
    uint32_t name; /* in the map's layout */
    enum hdf5_storage storage;
    bool is_filtered;
    unsigned rank;
    uint64_t element_bytes;
    uint64_t bytes;        /* of all its elements, as a program sees them */
    uint64_t stored_bytes; /* in this file */
    uint64_t chunk_bytes;  /* of one chunk before its filters */
    uint64_t chunk_count;  /* those that were written */
    uint64_t *shape;
    uint64_t *chunk_shape;
};

enum hdf5_entry_kind {
    HDF5_GROUP,
    HDF5_DATASET,
    HDF5_OTHER_OBJECT,
    HDF5_ALIAS, /* a soft link, or a second hard link */
    HDF5_EXTERNAL_LINK,
};

/* What a path names. An object goes by the first of its paths, depth first in name order. */
struct hdf5_entry {
    enum hdf5_entry_kind kind;
    const struct hdf5_dataset *dataset;
    char *target; /* of an alias, a path; of an external link, a file's name */
};

typedef struct hdf5_map {
    struct layout *layout;
    uint64_t file_size;
    uint64_t user_block_size;
    unsigned superblock_version;
    GPtrArray *datasets;
    GHashTable *entries; /* by path */
    GPtrArray *warnings; /* whole sentences, which name the file */
    bool is_damaged;
} Hdf5Map;

struct hdf5_options {
    /* Only the elements of variable-length datasets say which global heaps those use. */
    uint64_t scan_limit;
    bool ignore_checksums;
};

#define HDF5_DEFAULT_OPTIONS ((struct hdf5_options){.scan_limit = 256 << 20})

bool hdf5_has_signature(const struct regular_file *file);

/* NULL if it is not HDF5. A damaged file gives what could be mapped. */
struct hdf5_map *hdf5_map_open_file(const struct regular_file *file, struct hdf5_options options);

/* Fails for a file that cannot be opened or is not HDF5. */
struct hdf5_map *hdf5_map_file(const char *path, struct hdf5_options options, GError **error);

void hdf5_map_free(struct hdf5_map *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hdf5Map, hdf5_map_free)

/* What a layout keeps of its map. The shapes of its datasets point into the layout. */
struct hdf5_facts {
    uint64_t file_size, user_block_size;
    GArray *chunked; /* a struct hdf5_dataset for each that has chunks */
};

void hdf5_facts_keep(const struct hdf5_map *map);

/* Gives NULL, or why the layout has none to give. Free `chunked` in either case. */
const char *hdf5_facts_take(const struct layout *layout, struct hdf5_facts *facts);

/* Follows hard and soft links as libhdf5 would. `file` is for the error. */
const struct hdf5_dataset *hdf5_find_dataset(const struct hdf5_map *map, const char *file,
                                             const char *path, GError **error);
