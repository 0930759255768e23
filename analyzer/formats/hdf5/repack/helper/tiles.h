/* Goes through a dataset of any size in bounded memory, and passes over what was never written. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/dataset.h"

enum {
    TILE_BYTES = 32 << 20
};

/* A tile is a run of units, in the grid's order, that is read at once. */
struct tiling {
    const struct dataset *dataset;
    const hsize_t *unit;
    hsize_t tile[H5S_MAX_RANK];
    GArray *wanted;  /* the sorted numbers of the units that hold anything; NULL if all do */
    bool is_sparse;  /* the tiles are just those units */
    uint64_t count;  /* of tiles */
    uint64_t values; /* in the largest */
};

/* For the units in which `dataset` or `other`, which may be NULL, has stored anything. */
struct tiling tiling_new(const struct dataset *dataset, const struct dataset *other,
                         const hsize_t *unit, uint64_t tile_bytes);
void tiling_free(struct tiling *tiling);

struct box tile_box(const struct tiling *tiling, uint64_t index);
bool tiling_wants(const struct tiling *tiling, uint64_t unit_number);

/* If the tiles cut across its chunks, decodes those once into the scratch file, to be read there.
 */
void stage_for(const struct tiling *tiling, struct dataset *dataset);

/*
 * Values that point to others have no known size, so a box of them is taken in pieces, of as many
 * as the last ones allow. `visit` returns how many bytes its values pointed to. Others come whole.
 */
typedef uint64_t piece_visitor(const struct box *piece, void *context);
void for_each_piece(const struct dataset *dataset, struct box box, uint64_t *most_values,
                    piece_visitor *visit, void *context);
