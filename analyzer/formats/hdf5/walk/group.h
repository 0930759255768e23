/* Groups of all three kinds: symbol tables, links in the header, and dense links. */
#pragma once

#include "analyzer/formats/hdf5/walk/header.h"

struct link {
    char *name;
    uint64_t address; /* NO_ADDRESS unless it is a hard link */
    char *target;     /* a soft link's path, or an external link's file */
    bool is_external;
};

bool header_is_group(const struct header *header);

/* Maps a group's structures, and gives its links sorted by name. The array frees their texts. */
GArray *group_walk(struct walk *walk, const struct header *header);
