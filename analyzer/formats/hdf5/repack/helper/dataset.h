/* An open dataset of a source, and its values: as stored chunks, or box by box. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/contents.h"

struct chunk {
    uint64_t number; /* in the grid of chunks, last axis fastest */
    uint64_t size;   /* as stored */
};

struct dataset {
    struct object *object;
    hid_t id, creation;
    hid_t reads; /* `id`, or a copy of its values that is quicker to read */
    struct contents contents;
    enum hdf5_storage storage;
    hsize_t unit[H5S_MAX_RANK]; /* a chunk, or a run of values that lie together */
    GArray *chunks;             /* struct chunk, by number; after dataset_list_chunks */
};

struct box {
    hsize_t start[H5S_MAX_RANK], count[H5S_MAX_RANK];
};

/* It opens no other file, even if the dataset is virtual. */
struct dataset dataset_open(struct object *object);
void dataset_close(struct dataset *dataset);

/* Gives up unless libhdf5 and the map agree on them. */
void dataset_list_chunks(struct dataset *dataset);

/* Replaces the contents of `bytes` with the chunk as stored, and returns its filter mask. */
uint32_t read_chunk(const struct dataset *dataset, const struct chunk *chunk, GByteArray *bytes);

/* One value, to be released; zeros if none is defined. */
void *fill_value_of(const struct dataset *dataset);

void read_box(const struct dataset *dataset, const struct box *box, void *values);

/* Writes `part` of the values of `box` to `id`, which has the dataset's type and shape. */
void write_box(const struct dataset *dataset, hid_t id, const struct box *box,
               const struct box *part, const void *values);

/* Units of any shape make a grid over the dataset. A box is cut off at the dataset's end. */
uint64_t unit_count(const struct dataset *dataset, const hsize_t *unit);
uint64_t unit_number(const struct dataset *dataset, const hsize_t *unit, const hsize_t *place);
struct box unit_box(const struct dataset *dataset, const hsize_t *unit, uint64_t number);

static inline uint64_t box_values(const struct dataset *dataset, struct box box)
{
    return product_of(box.count, dataset->contents.rank);
}

/* Makes `unit` a run of such units, in the grid's order, of no more than `bytes` if it can. */
void grow_unit(const struct dataset *dataset, hsize_t *unit, uint64_t bytes);
