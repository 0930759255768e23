/* A layout as the tables of `map` and `hdf5 map`: its blocks, and their sums. */
#pragma once

#include "analyzer/formats/format.h"
#include "analyzer/output/document.h"

struct map_view {
    const char *path;
    bool list_blocks; /* for people too; JSON and CSV always have them */
    bool list_gaps;
    size_t top; /* how many objects people see; 0 for all */
    enum output_format format;
};

/* Where one of several files starts, in a layout that has them end to end. */
struct mapped_file {
    uint64_t start;
    char *path;
};

struct map_contents {
    const struct layout *layout;
    uint64_t size;
    GHashTable *filter_masks; /* of chunks, by their blocks' `numbers`; or NULL for no column */
    const GArray *files;      /* struct mapped_file; or NULL for a single one */
};

struct map_sums {
    uint64_t raw, metadata, unattributed;
    uint64_t objects; /* that have raw data */
};

struct map_sums map_sums_of(struct map_contents map);

/* Adds the sums and the tables to a document that has its heading, and writes it. */
void map_tables_write(struct document *document, struct map_contents map, struct map_view view,
                      struct map_sums sums, FILE *out);
