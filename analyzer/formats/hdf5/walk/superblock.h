#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

/*
 * Maps the user block, the superblock, its extension and all that those point to except objects.
 * Returns the root group's address, or NO_ADDRESS. Free space goes to `free_space`.
 */
uint64_t superblock_walk(struct walk *walk, uint64_t offset, struct layout *free_space);
