/* A cache image holds copies of structures; at their own addresses there may be only zeros. */
#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

/* Maps the image that a cache image message points to, and makes later reads see its entries. */
void cache_image_load(struct walk *walk, struct bytes message);

/* Puts the image's entries, if there is an image, over bytes just read from the file. */
void cache_image_overlay(const struct cache_image *image, uint64_t offset, uint8_t *data,
                         uint64_t length);

void cache_image_free(struct cache_image *image);
