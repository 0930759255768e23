/* A map as a document. */
#pragma once

#include "analyzer/formats/hdf5/walk/map.h"
#include "analyzer/formats/map_tables.h"

void hdf5_write_map(const struct hdf5_map *map, struct map_view view, enum output_format format,
                    FILE *out);

/* The dataset's raw blocks, in the order of its index, as lines of "offset size". */
void hdf5_write_extents(const struct hdf5_map *map, const struct hdf5_dataset *dataset, FILE *out);
