/* Decides what can be kept, and which chunks change, before anything is written. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/source.h"

struct plan {
    uint64_t chunks_copied, datasets_rechunked;
    uint64_t pieces;     /* chunks and contiguous extents that the copy will have, at most */
    bool has_early_heap; /* creating some dataset puts a fill value or mappings in a global heap */
};

/* Sets the objects' `new_chunk` from texts such as "/x=10x20", or refuses. */
struct plan plan_copy(struct source *source, const char *output, char *const *chunks);
