/* The search for one dataset's shape of chunk. For this folder only. */
#pragma once

#include "analyzer/formats/hdf5/advice/workload.h"

struct access {
    const struct span *spans;
    bool opens_file, opens_dataset;
};

struct search {
    const struct trial *trial;
    const struct hdf5_dataset *dataset;
    const struct library_facts *library;
    uint64_t least_bytes, most_bytes;
    GArray *accesses;
    GArray *ladders[HDF5_MAX_RANK]; /* the extents to try, in order */
    GHashTable *scores;             /* by shape */
    int64_t chunks_left;
};

static inline uint64_t reach_of(struct span span)
{
    return (span.count - 1) * span.step + 1;
}

/* Of the accesses, with chunks of this shape. It spends `chunks_left`. */
double estimate_seconds(struct search *search, const uint64_t *shape);
