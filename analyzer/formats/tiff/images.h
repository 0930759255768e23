/* Where an image's tiles or strips are, by libtiff. */
#pragma once

#include "analyzer/formats/findings.h"
#include "analyzer/formats/mapper.h"

/* A layout's facts are one of these for each image. */
struct image_facts {
    uint64_t name, is_tiled;
    uint64_t chunk_bytes; /* of a tile or strip, before compression */
};

struct images;

/* NULL, with a fault, if there is no libtiff. */
struct images *images_open(struct mapper *mapper);
void images_close(struct images *images);

/* `listed` is how many offsets its directory has. */
void images_add(struct images *images, uint64_t directory, uint64_t listed, uint32_t name);

const char *tiff_conclude(const void *usage, GArray *findings);
