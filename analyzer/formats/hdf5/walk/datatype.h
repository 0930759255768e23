/* Dataspaces, and as much of a datatype as says where its elements point into global heaps. */
#pragma once

#include "analyzer/formats/hdf5/walk/header.h"

enum datatype_kind {
    DATATYPE_PLAIN,     /* has no pointers */
    DATATYPE_SEQUENCE,  /* points to elements of its one part, or, with none, to plain ones */
    DATATYPE_REGION,    /* points to a selection */
    DATATYPE_REFERENCE, /* the kind that came with HDF5 1.12, which may point to its details */
    DATATYPE_ARRAY,     /* is filled by elements of its one part */
    DATATYPE_COMPOUND,
};

struct datatype {
    enum datatype_kind kind;
    uint64_t size;
    uint64_t offset;  /* in its compound */
    GPtrArray *parts; /* only those that have pointers; NULL if none has */
};

/* NULL if there is no message, or after reporting that it is corrupt. */
struct datatype *datatype_read(struct walk *walk, const struct message *message);
void datatype_free(struct datatype *type);

#define UNLIMITED UINT64_MAX

struct dataspace {
    unsigned rank;
    uint64_t element_count;
    uint64_t shape[HDF5_MAX_RANK];
    uint64_t max_shape[HDF5_MAX_RANK];
};

bool dataspace_read(struct walk *walk, const struct message *message, struct dataspace *space);
