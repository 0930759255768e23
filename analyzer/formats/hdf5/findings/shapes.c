#include "analyzer/formats/hdf5/findings/shapes.h"

void chunk_shape_of(const struct hdf5_dataset *dataset, uint64_t *shape)
{
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        shape[axis] = dataset->axes[axis].chunk;
}

uint64_t bytes_of_chunk(const struct hdf5_dataset *dataset, const uint64_t *shape)
{
    uint64_t bytes = dataset->element_bytes;
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        bytes = capped_product(bytes, shape[axis]);
    return bytes;
}

char *shape_text(const uint64_t *shape, unsigned rank, const char *separator)
{
    GString *text = g_string_new("");
    for (unsigned axis = 0; axis < rank; axis++)
        g_string_append_printf(text, "%s%" PRIu64, axis ? separator : "", shape[axis]);
    return g_string_free(text, FALSE);
}

/*
 * Doubles the axis that has grown least, so that no way of reading is favoured. An extent of 1 says
 * that the axis is read an index at a time, so those wait until no other can grow.
 */
static bool grow(const struct hdf5_dataset *dataset, uint64_t *shape, unsigned *doublings)
{
    unsigned best = HDF5_MAX_RANK, least = UINT_MAX;
    for (unsigned axis = 0; axis < dataset->rank; axis++) {
        unsigned turn = shape[axis] == 1 ? UINT_MAX : doublings[axis];
        if (shape[axis] < dataset->axes[axis].length && turn <= least) {
            best = axis;
            least = turn;
        }
    }
    if (best == HDF5_MAX_RANK)
        return false;
    shape[best] = MIN(capped_product(2, shape[best]), dataset->axes[best].length);
    doublings[best]++;
    return true;
}

/* Halves the longest axis. */
static bool shrink(uint64_t *shape, unsigned rank)
{
    uint64_t *longest = shape;
    for (uint64_t *extent = shape; extent < shape + rank; extent++)
        longest = *extent > *longest ? extent : longest;
    if (rank == 0 || *longest == 1)
        return false;
    *longest = divide_up(*longest, 2);
    return true;
}

void fit_shape(const struct hdf5_dataset *dataset, uint64_t least_bytes, uint64_t most_bytes,
               uint64_t *shape)
{
    unsigned doublings[HDF5_MAX_RANK] = {0};
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        shape[axis] = MAX(1, MIN(shape[axis], dataset->axes[axis].length));
    while (bytes_of_chunk(dataset, shape) > most_bytes && shrink(shape, dataset->rank))
        continue;
    while (bytes_of_chunk(dataset, shape) < least_bytes && grow(dataset, shape, doublings))
        continue;
}

void nearest_sound_chunk(const struct hdf5_dataset *dataset, const struct thresholds *limits,
                         uint64_t *shape)
{
    chunk_shape_of(dataset, shape);
    fit_shape(dataset, limits->min_chunk, limits->max_chunk, shape);
    /* A chunk that overhangs its dataset is stored whole, so a small last one joins the others. */
    uint64_t most = MIN(limits->max_chunk, capped_product(4, limits->min_chunk));
    for (unsigned axis = 0; axis < dataset->rank; axis++) {
        struct hdf5_axis was = dataset->axes[axis];
        uint64_t fitted = shape[axis];
        if (fitted <= was.chunk)
            continue;
        shape[axis] = MIN(
            was.length,
            capped_product(was.chunk, divide_up(chunks_along(dataset, axis), was.length / fitted)));
        if (bytes_of_chunk(dataset, shape) > most)
            shape[axis] = fitted;
    }
}
