/* The map of an HDF5 file: its blocks and its objects, found without libhdf5. */
#pragma once

#include "analyzer/base/regular_file.h"
#include "analyzer/layout/layout.h"

enum {
    HDF5_MAX_RANK = 32,
    /* Below a longer one, names start again from "#OFFSET", lest depth cost quadratic memory. */
    HDF5_LONGEST_GROUP_PATH = 4096,
};

enum hdf5_storage {
    HDF5_COMPACT = 0,
    HDF5_CONTIGUOUS = 1,
    HDF5_CHUNKED = 2,
    HDF5_VIRTUAL = 3,
    HDF5_EXTERNAL = 4,
};

/* All numbers of 64 bits, since a layout keeps it among its facts. docs/hdf5.md lists them. */
struct hdf5_dataset {
    uint64_t name;    /* in the map's layout */
    uint64_t storage; /* enum hdf5_storage */
    uint64_t is_filtered;
    uint64_t element_bytes;
    uint64_t bytes;        /* of all its elements, as a program sees them */
    uint64_t stored_bytes; /* in this file */
    uint64_t chunk_bytes;  /* of one chunk before its filters */
    uint64_t chunk_count;  /* those that were written */
    uint64_t rank;
    struct hdf5_axis {
        uint64_t length, chunk;
    } axes[];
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
    char target[]; /* of an alias, a path; of an external link, a file's name */
};

typedef struct hdf5_map {
    struct layout *layout;
    uint64_t file_size;
    uint64_t user_block_size;
    unsigned superblock_version;
    GPtrArray *datasets;
    GHashTable *entries; /* by path */
    GPtrArray *warnings; /* whole sentences, which name the file */
    const char *stop;    /* the one of them that names the limit at which the walk ended, or NULL */
    bool is_damaged;

    GHashTable *filter_masks; /* of the chunks that skipped a filter, by their blocks' `numbers` */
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

/* These fail for a file that cannot be read or is not HDF5. `path` may be a URL. */
struct hdf5_map *hdf5_map_opened(const struct regular_file *file, struct hdf5_options options,
                                 GError **error);
struct hdf5_map *hdf5_map_file(const char *path, struct hdf5_options options, GError **error);

void hdf5_map_free(struct hdf5_map *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hdf5Map, hdf5_map_free)

/* How the facts of a map's layout start. Each dataset that has chunks follows. */
struct hdf5_facts {
    uint64_t file_size, user_block_size;
};

static inline size_t hdf5_dataset_size(uint64_t rank)
{
    return sizeof(struct hdf5_dataset) + rank * sizeof(struct hdf5_axis);
}

/* Follows hard and soft links as libhdf5 would. `file` is for the error. */
const struct hdf5_dataset *hdf5_find_dataset(const struct hdf5_map *map, const char *file,
                                             const char *path, GError **error);
