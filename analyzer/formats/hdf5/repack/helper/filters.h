/* A dataset's filters, which may not be installed. LZF is built in. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/outcome.h"

/* Loads the filters' plugins. NULL if all can decode, and encode if asked; else "filter 32015". */
char *missing_filter(hid_t creation, bool encodes);

/* NULL, or the name of a filter that is known to change the values that it encodes. */
char *lossy_filter(hid_t creation, hid_t type);

/*
 * Lets a dataset be created with these filters as they are, for chunks that come as stored. A
 * plugin that missing_filter() has not loaded stays out for good: it might change its parameters.
 */
void prepare_filters(hid_t creation, uint64_t new_chunk_bytes /* or 0 */);

void copy_filters(hid_t from, hid_t to);
char *name_filters(hid_t creation);

enum filter_likeness {
    FILTERS_DIFFER,
    FILTERS_ALIKE, /* but for the values of their parameters */
    FILTERS_SAME,
};

enum filter_likeness compare_filters(hid_t creation, hid_t other);
