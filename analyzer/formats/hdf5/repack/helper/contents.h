/* What datasets and attributes have in common: a type and a shape. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/form.h"

struct contents {
    const struct source *source;
    hid_t type;               /* never committed */
    struct object *committed; /* the type's object, or NULL */
    struct form *form;
    hid_t space;
    int rank;
    hsize_t shape[H5S_MAX_RANK], largest_shape[H5S_MAX_RANK];
    uint64_t count; /* of values */
};

/* A copy with which to create something in another file. */
hid_t free_standing_type(const struct source *source, hid_t type);

/* Takes both identifiers. */
struct contents contents_new(const struct source *source, hid_t type, hid_t space);
void contents_reshape(struct contents *contents, hid_t space);
void contents_free(struct contents *contents);

uint64_t product_of(const hsize_t *numbers, int rank);

/* As "3x4", or with another separator. */
char *join_numbers(const hsize_t *numbers, int rank, const char *separator);
