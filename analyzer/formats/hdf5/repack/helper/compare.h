/* Compares two sources, and tells of each difference and of all that it could not compare. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/dataset.h"

/*
 * If `b` is to prove a faithful copy, the first of those ends the process, and how things are
 * stored counts too: their filters, and whether they keep their order.
 */
void compare_sources(struct source *a, struct source *b, bool is_proof);

/* The rest is for its parts, and is about the current subject. */
G_GNUC_PRINTF(1, 2) void differs(const char *format, ...);

/* Takes both texts. */
void differs_as(const char *what, char *in_first, char *in_second);

/* In a way that changes nothing that a reader gets. */
G_GNUC_PRINTF(1, 2) void is_stored_otherwise(const char *format, ...);

/* Whether their values can be set side by side. */
bool compare_contents(const struct contents *a, const struct contents *b);

/* The values that differ, over all boxes of a dataset or attribute. Starts zeroed. */
struct mismatches {
    uint64_t count;
    char *example;
};

/* With no box, it is one value. */
void compare_values(const struct contents *a, const struct contents *b, const struct box *box,
                    void *in_a, void *in_b, struct mismatches *mismatches);
void tell_mismatches(struct mismatches *mismatches, const char *noun);

void compare_datasets(struct object *first, struct object *second);
