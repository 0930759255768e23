/* Distinct reads and the union of bytes, for each row and for the file, in one sweep. */
#pragma once

#include "analyzer/coverage/accesses.h"

struct extent_union {
    uint64_t bytes, ranges;
    uint64_t end; /* of the latest range; 0 before the file's first */
};

/* Starts zeroed, and adds up over the files that it is swept with. */
struct coverage {
    struct extent_union covered;
    uint64_t distinct_reads;

    /* The sweep's own. */
    const void *file;
    uint64_t last_read_offset, last_read_length;
    struct extent_union period_start;
};

struct sweep {
    struct coverage *rows; /* indexed by the accesses' rows */
    struct coverage file;
    struct coverage loads; /* of the file's loads alone */

    uint64_t progress; /* what the files before this one count for */

    /* Optional: gets the unique bytes in each of the file's cells. */
    uint64_t *cells;
    uint64_t cell_size;
    unsigned cell_count;
};

/* Sorts the accesses. Each file needs a `struct accesses` at an address of its own. */
void coverage_sweep(struct accesses *accesses, struct sweep *sweep);
