/* A Zarr array or group: a folder, and what its metadata says. Versions 2 and 3. */
#pragma once

#include "analyzer/formats/findings.h"
#include "analyzer/formats/mapper.h"

enum {
    MOST_AXES = 64
};

struct zarr_node {
    char *fault; /* why its metadata is of no use; or NULL */
    bool is_array;
    unsigned rank;
    uint64_t file_shape[MOST_AXES]; /* of a chunk, or a shard */
    uint64_t chunk_bytes;           /* of a chunk, inner or not, before compression; or 0 */
    bool is_plain;                  /* and each file holds exactly that many */

    bool is_sharded; /* and only then the rest */
    bool has_readable_index, index_is_first, index_is_big_endian, index_has_checksum;
    uint64_t inner_shape[MOST_AXES];

    /* Its place in the store. */
    char *path; /* "/" for the root */
    unsigned depth;
};

/* A layout's facts. */
struct zarr_facts {
    uint64_t depth; /* how many parts of the file's path are below the store's root */
    uint64_t chunk_bytes;
};

/* From the text of a .zarray or a zarr.json, which it may change. The path is left NULL. */
struct zarr_node zarr_node_parse(const char *name, char *text, size_t size);

/* The node that a folder is, or NULL. Each folder is looked at once, and its node is kept. */
const struct zarr_node *zarr_node_of(const char *folder);

/* Adds the file of an array's chunk or shard with this key, such as "c/0/1" or "0.1". */
void zarr_add_chunk_file(struct mapper *mapper, const struct zarr_node *array, const char *key);

const char *zarr_conclude(const void *usage, GArray *findings);
