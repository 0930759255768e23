/* Global heaps. Nothing lists them: they are found through the values that point into them. */
#pragma once

#include "analyzer/formats/hdf5/walk/datatype.h"
#include "analyzer/formats/hdf5/walk/filters.h"

struct global_heaps *global_heaps_new(void);
void global_heaps_free(struct global_heaps *heaps);

/* Notes that the current object points into the heap at this address. */
void global_heaps_refer(struct walk *walk, uint64_t address);

/* Follows the pointers in whole elements of this type. */
void global_heaps_scan(struct walk *walk, const struct datatype *type, struct bytes elements);

/* The same for a dataset's raw data, within the scan limit. */
void global_heaps_scan_stored(struct walk *walk, const struct datatype *type,
                              const struct filters *filters, struct filtered range);

/* Maps the heaps that were referred to, once all objects are walked. */
void global_heaps_add_blocks(struct walk *walk);

/* If some raw data was not scanned, maps the heaps that lie in the gaps of the sealed map. */
void global_heaps_search_gaps(struct walk *walk);
