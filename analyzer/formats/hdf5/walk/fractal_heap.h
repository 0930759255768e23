/* Fractal heaps, which hold the links of dense groups, dense attributes and shared messages. */
#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

struct fractal_heap;

/* Maps the heap with its blocks, huge objects and free-space manager. NULL if it is unreadable. */
struct fractal_heap *fractal_heap_open(struct walk *walk, uint64_t address, const char *structure);
void fractal_heap_free(struct fractal_heap *heap);

/* Finds the object with this id, or reports why not. It lasts as long as the heap and the id. */
bool fractal_heap_get(struct walk *walk, struct fractal_heap *heap, struct bytes id,
                      struct bytes *object);
