/* Fixed and extensible arrays: each walk maps the blocks and visits the elements in order. */
#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

struct array_visitor {
    void (*visit)(struct walk *walk, uint64_t number, struct bytes element, void *context);
    void *context;
};

void fixed_array_walk(struct walk *walk, uint64_t address, const struct array_visitor *visitor);
void extensible_array_walk(struct walk *walk, uint64_t address,
                           const struct array_visitor *visitor);
