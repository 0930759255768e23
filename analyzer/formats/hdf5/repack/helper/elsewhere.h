/* The other files that a file names. Which they are depends on where it lies. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/dataset.h"

/* One part of a virtual dataset. */
struct virtual_part {
    char *file, *dataset;
};

size_t virtual_part_count(const struct dataset *dataset);
struct virtual_part virtual_part_at(const struct dataset *dataset, size_t index);

enum whereabouts {
    LEADS_TO_SAME, /* or from each to itself */
    LEADS_NOWHERE,
    LEADS_TO_OTHERS,
    LEADS_ONLY_FROM_FIRST,
    LEADS_ONLY_FROM_SECOND,
};

/* Looks for a virtual dataset's source from two files, as libhdf5 does. */
enum whereabouts find_from_both(const struct source *a, const struct source *b, const char *name);

/* Gives up unless the files that hold an external dataset's values are there. */
void require_external_files(const struct dataset *dataset);

/* Of names that lead to the original, or only from its folder. `copy` is the path of its copy. */
void warn_of_neighbour(const struct source *original, const char *copy, const char *name);
