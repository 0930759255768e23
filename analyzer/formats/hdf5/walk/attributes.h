#pragma once

#include "analyzer/formats/hdf5/walk/header.h"

/* Maps an object's dense attributes, and follows all its attributes to what they refer to. */
void attributes_walk(struct walk *walk, const struct header *header);
