/*
 * Writes a source into the draft, in three stretches: metadata, global heaps and raw data.
 *
 * libhdf5 places things as they are made, and a chunk index grows only as its chunks are written.
 * So the first two stretches are set aside beforehand, at the sizes that a rehearsal has measured.
 * Every object is then made and given its plain values. Last come the values that point to others,
 * whose targets now exist, and whose heaps fall into the stretch that is released for them.
 */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/dataset.h"
#include "analyzer/formats/hdf5/repack/helper/plan.h"

enum fidelity {
    COPY_REHEARSED, /* raw data is holes, and new chunks are as compressed as the old */
    COPY_HOLLOW,    /* the same, but new chunks are encoded or sampled */
    COPY_ENCODED,   /* the same, but none are sampled */
    COPY_REAL,
};

struct arrangement {
    uint64_t page_size; /* or 0 */
    uint64_t metadata_bytes, heap_bytes;
    uint64_t file_bytes; /* only ever measured */
};

/* Returns what it turned out to need. */
struct arrangement write_copy(struct source *source, const struct draft *draft,
                              const struct plan *plan, struct arrangement arrangement,
                              enum fidelity fidelity);

/* Rehearses. `page_size` is 0 for none, or REPACK_CHOOSE_PAGES. */
struct arrangement arrange_copy(struct source *source, const struct draft *draft,
                                const struct plan *plan, uint64_t page_size);

/* The rest is for its parts. */
struct copy {
    struct source *source;
    hid_t file;
    enum fidelity fidelity;
    hid_t dataset_access;
    GPtrArray *late;          /* datasets whose chunks wait until all headers are made */
    GPtrArray *with_pointers; /* datasets */
    uint64_t sampling_left;   /* bytes of work */
};

/* Creation properties that are like an open object's. */
hid_t properties_like(const struct object *object, hid_t id, hid_t class);
hid_t file_properties(const struct source *source, uint64_t page_size);
hid_t dataset_properties(const struct dataset *dataset, enum fidelity fidelity);
hid_t file_access(const struct source *source, uint64_t metadata_bytes);

/* For while the objects are made. */
void shrink_metadata_cache(const struct source *source, hid_t file);
void restore_metadata_cache(hid_t file, hid_t access);

/* Makes all objects and links, and writes all values but those that point to others. */
void copy_structure(struct copy *copy);
void copy_pointers(struct copy *copy);

hid_t open_copy(const struct copy *copy, const struct object *object);
hid_t type_for(const struct copy *copy, const struct contents *contents);

/* `old` is the open object, and `id` its copy. */
void make_attributes(const struct copy *copy, struct object *object, hid_t old, hid_t id);
void finish_attributes(const struct copy *copy);

/* `id` is the dataset's copy. */
void copy_values(struct copy *copy, struct dataset *dataset, hid_t id);

/* For a hollow copy: the stored bytes of a filtered chunk of the new shape, for each of its values.
 */
double sample_new_chunks(struct copy *copy, const struct dataset *dataset, const GArray *wanted);
