#pragma once

#include "analyzer/formats/hdf5/walk/header.h"

/* Maps the storage of an object that has a layout message. NULL if its messages are damaged. */
const struct hdf5_dataset *dataset_walk(struct walk *walk, const struct header *header);
