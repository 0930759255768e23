#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

/* Maps a local heap, and gives its data or NULL. */
GBytes *local_heap_load(struct walk *walk, uint64_t address);
