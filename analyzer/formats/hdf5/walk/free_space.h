/* Free-space managers: the file's own, and one in each fractal heap. */
#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

/* Maps one manager. With `sections`, also collects the ranges of the file that it lists. */
void free_space_walk_manager(struct walk *walk, uint64_t address, struct layout *sections);

/* Takes the page size from a file space message, and walks the managers that it points to. */
void free_space_walk_file(struct walk *walk, struct bytes message, struct layout *sections);

/*
 * Adds the sections to the sealed map where it has nothing else: a manager may list the space that
 * it was itself given as the file was closed.
 */
void free_space_fill_gaps(struct walk *walk, struct layout *sections);
