/* Undoes filters, for the little that must be read through them: heaps, and pointers into heaps. */
#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

enum {
    MAX_FILTERS = 32
};

struct filter {
    uint16_t id;
    uint32_t first_value;
};

struct filters {
    unsigned count;
    struct filter list[MAX_FILTERS];
};

/* Decodes a filter pipeline message. */
bool filters_parse(struct bytes from, struct filters *filters);

/* Whether each is deflate, shuffle, Fletcher32 or LZF. */
bool filters_are_known(const struct filters *filters);

/* A range of the file that went through filters, apart from those whose bit is in `skipped`. */
struct filtered {
    uint64_t offset;
    uint64_t stored_size;
    uint64_t size;
    uint32_t skipped;
};

/* Gives exactly `size` bytes, or reports why not. */
GBytes *filters_fetch(struct walk *walk, const struct filters *filters, struct filtered range,
                      const char *structure);
