/* Visits each object once, in the order of H5Ovisit, and gives it its name. */
#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

void objects_walk(struct walk *walk, uint64_t root);

/* Has this object visited in the end, as "#OFFSET", unless a link turns out to lead to it. */
void objects_add_unlinked(struct walk *walk, uint64_t address);
