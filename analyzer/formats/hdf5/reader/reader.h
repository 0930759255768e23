#pragma once

#include "analyzer/formats/hdf5/library/library.h"
#include "analyzer/formats/hdf5/reader/protocol.h"

/* Otherwise the program ends, and says that libhdf5 cannot do this to that. */
void require(bool condition, const char *action, const char *object);

struct object {
    const char *name;
    hid_t id;
    struct dataset *dataset; /* from its first read on */
};

void object_close(struct object *object);

/* Reads the spans, or all for NULL; `rows` of the first axis at a time, unless that is 0. */
void dataset_read(struct object *object, const struct span *spans, hsize_t rows, bool as_stored);

/* Whether libhdf5 must look into global heaps, or h5py make objects, to read this type. */
bool type_has_pointers(hid_t type);

/* The type that h5py would ask for. Where it differs, libhdf5 reads in pieces to convert them. */
hid_t memory_type(hid_t stored);

/* Registers stand-ins for the dataset's filters that libhdf5 lacks. False if none will do. */
bool supply_filters(hid_t dataset);

/* Writable memory of any size, for data that is never looked at. It takes 64 MiB at most,
 * and lasts until the next call. */
void *sink_of(size_t size);

/* The same for variable-length values, as an H5MM_allocate_t. */
void *sink_allocate(size_t size, void *context);
