#include "analyzer/formats/hdf5/walk/containers.h"

enum {
    MAX_DEPTH = 64,
    NODE_PREFIX_SIZE = SIGNATURE_SIZE + 2,
    NODE_OVERHEAD = NODE_PREFIX_SIZE + CHECKSUM_SIZE,
};

struct shape {
    const struct btree2 *tree;
    uint64_t node_size;
    uint64_t record_size;
    unsigned count_width;
    unsigned pointer_size[MAX_DEPTH + 1]; /* in a node at each depth; a leaf has none */
};

/* A pointer holds counts of the records below it, in fields just wide enough for a full tree. */
static bool measure(const struct walk *walk, struct shape *shape, unsigned depth)
{
    if (shape->record_size == 0 || shape->node_size < NODE_OVERHEAD)
        return false;
    uint64_t room = shape->node_size - NODE_OVERHEAD;
    uint64_t most_below = room / shape->record_size;
    shape->count_width = width_for(most_below);
    for (unsigned level = 1; level <= depth; level++) {
        unsigned pointer =
            walk->offset_size + shape->count_width + (level > 1 ? width_for(most_below) : 0);
        if (pointer > room)
            return false;
        uint64_t most = (room - pointer) / (shape->record_size + pointer);
        most_below = capped_sum(capped_product(most + 1, most_below), most);
        shape->pointer_size[level] = pointer;
    }
    return true;
}

static void walk_node(struct walk *walk, const struct shape *shape, uint64_t address,
                      uint64_t count, unsigned depth)
{
    const struct btree2 *tree = shape->tree;
    uint64_t records_size = count * shape->record_size;
    uint64_t used = NODE_OVERHEAD + records_size + (count + 1) * shape->pointer_size[depth];
    g_autoptr(GBytes) node =
        walk_load(walk, (struct expected){tree->structure, depth ? "BTIN" : "BTLF", address,
                                          shape->node_size, used});
    if (!node)
        return;
    struct bytes pointers = bytes_after(node, NODE_PREFIX_SIZE);
    struct bytes records = take_bytes(&pointers, records_size);
    for (uint64_t i = 0; i <= count; i++) {
        if (depth > 0) {
            struct bytes pointer = take_bytes(&pointers, shape->pointer_size[depth]);
            uint64_t child = take_address(walk, &pointer);
            walk_node(walk, shape, child, take_number(&pointer, shape->count_width), depth - 1);
        }
        if (i < count && tree->visit)
            tree->visit(walk, take_bytes(&records, shape->record_size), address, tree->context);
    }
}

void btree2_walk(struct walk *walk, uint64_t address, const struct btree2 *tree)
{
    uint64_t length = 22 + walk->offset_size + walk->length_size;
    g_autoptr(GBytes) header = walk_load_checked(walk, tree->structure, "BTHD", address, length);
    if (!header)
        return;
    struct bytes from = bytes_after(header, SIGNATURE_SIZE + 1);
    unsigned type = take_number(&from, 1);
    struct shape shape = {.tree = tree, .node_size = take_number(&from, 4)};
    shape.record_size = take_number(&from, 2);
    unsigned depth = take_number(&from, 2);
    skip(&from, 2); /* when to split and merge */
    uint64_t root = take_address(walk, &from);
    uint64_t count = take_number(&from, 2);
    if (depth > MAX_DEPTH)
        walk_damage(walk, address, tree->structure, "is deeper than the limit of %d", MAX_DEPTH);
    else if (type != tree->type || !measure(walk, &shape, depth))
        walk_damage(walk, address, tree->structure, "is corrupt: its type or shape is impossible");
    else
        walk_node(walk, &shape, root, count, depth);
}
