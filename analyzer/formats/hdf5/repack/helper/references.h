/* References of all three kinds, by what they point to. One that leads nowhere gives up. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/form.h"

enum form_kind reference_kind(size_t size_in_memory);

/* Their objects must be partners, and their regions or attributes the same. */
bool same_reference(enum form_kind kind, void *a, void *b, struct value_comparison *comparison);

/* Makes a reference point into a copy in which all objects exist. This is its context. */
reference_visitor redirect_reference;
struct redirection {
    const struct source *source;
    hid_t file;
};

/* Gives up, with the context as the cause, unless the reference is null. */
reference_visitor refuse_reference;

void release_new_reference(void *reference);

bool same_selection(hid_t a, hid_t b);
