/* A map as a document. */
#pragma once

#include "analyzer/formats/hdf5/walk/map.h"
#include "analyzer/output/document.h"

struct map_view {
    const char *path;
    bool list_blocks; /* for people too; JSON and CSV always have them */
    bool list_gaps;
    size_t top; /* how many objects people see; 0 for all */
};

void hdf5_write_map(const struct hdf5_map *map, struct map_view view, enum output_format format,
                    FILE *out);

/* The dataset's raw blocks, in the order of its index, as lines of "offset size". */
void hdf5_write_extents(const struct hdf5_map *map, const struct hdf5_dataset *dataset, FILE *out);
