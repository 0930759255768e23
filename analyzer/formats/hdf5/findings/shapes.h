/* Shapes of chunks: arrays with an extent for each of a dataset's axes. */
#pragma once

#include "analyzer/formats/hdf5/findings/judge.h"
#include "analyzer/formats/hdf5/walk/bytes.h"

static inline uint64_t chunks_along(const struct hdf5_dataset *dataset, unsigned axis)
{
    return divide_up(dataset->axes[axis].length, dataset->axes[axis].chunk);
}

void chunk_shape_of(const struct hdf5_dataset *dataset, uint64_t *shape);
uint64_t bytes_of_chunk(const struct hdf5_dataset *dataset, const uint64_t *shape);

/* Such as "1000 x 500"; a new string. */
char *shape_text(const uint64_t *shape, unsigned rank, const char *separator);

/*
 * Doubles or halves extents, as few times as bring the chunk's size within the bounds. Doubling
 * joins whole chunks, so no read lies in more of them than it did.
 */
void fit_shape(const struct hdf5_dataset *dataset, uint64_t least_bytes, uint64_t most_bytes,
               uint64_t *shape);

/* That, from the dataset's own shape of chunk. */
void nearest_sound_chunk(const struct hdf5_dataset *dataset, const struct thresholds *limits,
                         uint64_t *shape);
