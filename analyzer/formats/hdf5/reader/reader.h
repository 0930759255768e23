#pragma once

#include "analyzer/formats/hdf5/library/library.h"

/* Whether libhdf5 must look into global heaps, or h5py make objects, to read this type. */
bool type_has_pointers(hid_t type);

/* The type that h5py would ask for. Where it differs, libhdf5 reads in pieces to convert them. */
hid_t memory_type(hid_t stored);

/* Registers stand-ins for the dataset's filters that libhdf5 lacks. False if none will do. */
bool supply_filters(hid_t dataset);

/* Writable memory of any size, for data that is never looked at. It takes 64 MiB at most. */
void *sink_new(size_t size);

/* The same for variable-length values, as an H5MM_allocate_t. */
void *sink_allocate(size_t size, void *context);
