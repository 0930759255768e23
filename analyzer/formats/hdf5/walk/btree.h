/* B-trees of both versions: each walk maps the nodes and visits the records in order. */
#pragma once

#include "analyzer/formats/hdf5/walk/walk.h"

enum btree1_type {
    BTREE1_GROUP = 0,
    BTREE1_CHUNKS = 1,
};

struct btree1 {
    const char *structure;
    enum btree1_type type;
    unsigned k; /* a node has room for twice as many children */
    unsigned key_size;
    void (*visit)(struct walk *walk, struct bytes key, uint64_t child, void *context);
    void *context;
};

void btree1_walk(struct walk *walk, uint64_t address, const struct btree1 *tree);

enum btree2_type {
    BTREE2_HUGE = 1,
    BTREE2_HUGE_FILTERED = 2,
    BTREE2_HUGE_DIRECT = 3,
    BTREE2_HUGE_DIRECT_FILTERED = 4,
    BTREE2_LINK_NAMES = 5,
    BTREE2_LINK_ORDER = 6,
    BTREE2_SHARED_MESSAGES = 7,
    BTREE2_ATTRIBUTE_NAMES = 8,
    BTREE2_ATTRIBUTE_ORDER = 9,
    BTREE2_CHUNKS = 10,
    BTREE2_CHUNKS_FILTERED = 11,
};

struct btree2 {
    const char *structure;
    enum btree2_type type;
    /* May be NULL. `node` is the record's node, for warnings. */
    void (*visit)(struct walk *walk, struct bytes record, uint64_t node, void *context);
    void *context;
};

void btree2_walk(struct walk *walk, uint64_t address, const struct btree2 *tree);
