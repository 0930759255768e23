/* What is where in a value of some type, as libhdf5 puts it in memory. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/source.h"

enum form_kind {
    FORM_BYTES,
    FORM_BITS, /* a number that leaves some of its bits unused */
    FORM_COMPOUND,
    FORM_ARRAY,
    FORM_STRING, /* of variable length */
    FORM_SEQUENCE,
    FORM_OBJECT_REFERENCE,
    FORM_REGION_REFERENCE,
    FORM_NEW_REFERENCE, /* H5R_ref_t, from 1.12 */
};

struct form {
    enum form_kind kind;
    size_t offset, size;
    bool has_pointers; /* its stored bytes mean something only in their own file */
    bool has_references;
    size_t first_bit, bit_count;
    struct form *inner; /* the first member, or the element */
    struct form *next;  /* member */
};

struct form *form_of(hid_t type);
void form_free(struct form *form);

/* Also minds what H5Tequal does not: the order of members, and how variable strings are coded. */
bool same_type(hid_t a, hid_t b);

/* Frees what `count` values point to, and returns how many bytes that was. */
uint64_t release_values(const struct form *form, void *values, size_t count);

/* Calls `visit` for each reference in them, however deep it lies. */
typedef void reference_visitor(enum form_kind kind, void *reference, void *context);
void visit_references(const struct form *form, void *values, size_t count, reference_visitor *visit,
                      void *context);

struct value_comparison {
    const struct source *a, *b;
    char *detail; /* of the difference, if it is one of references */
};

/* The index of the first value that differs, or `count`. Padding does not count. */
size_t first_difference(const struct form *form, void *a, void *b, size_t count,
                        struct value_comparison *comparison);
