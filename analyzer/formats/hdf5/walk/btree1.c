#include "analyzer/formats/hdf5/walk/containers.h"

static const int ANY_LEVEL = -1;

/* A level is one byte and falls with each step, which bounds the recursion. */
static void walk_node(struct walk *walk, uint64_t address, int expected_level,
                      const struct btree1 *tree)
{
    uint64_t room = 2 * (uint64_t)tree->k;
    uint64_t length = 8 + (room + 2) * walk->offset_size + (room + 1) * tree->key_size;
    g_autoptr(GBytes) node =
        walk_load(walk, (struct expected){tree->structure, "TREE", address, length, 0});
    if (!node)
        return;
    struct bytes from = bytes_after(node, SIGNATURE_SIZE);
    unsigned type = take_number(&from, 1);
    int level = take_number(&from, 1);
    uint64_t count = take_number(&from, 2);
    skip(&from, 2 * walk->offset_size); /* its siblings */
    if (type != tree->type || count > room ||
        (expected_level != ANY_LEVEL && level != expected_level)) {
        walk_damage(walk, address, tree->structure,
                    "is corrupt: its type, level or count of entries is impossible");
        return;
    }
    for (; count > 0; count--) {
        struct bytes key = take_bytes(&from, tree->key_size);
        uint64_t child = take_address(walk, &from);
        if (child == NO_ADDRESS)
            walk_damage(walk, address, tree->structure, "is corrupt: an entry has no address");
        else if (level > 0)
            walk_node(walk, child, level - 1, tree);
        else
            tree->visit(walk, key, child, tree->context);
    }
}

void btree1_walk(struct walk *walk, uint64_t address, const struct btree1 *tree)
{
    walk_node(walk, address, ANY_LEVEL, tree);
}
