/* Chunked storage, under each of the six kinds of index. */
#pragma once

#include "analyzer/formats/hdf5/walk/datatype.h"
#include "analyzer/formats/hdf5/walk/filters.h"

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
