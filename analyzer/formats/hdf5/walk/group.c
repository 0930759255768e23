#include "analyzer/formats/hdf5/walk/objects.h"

enum {
    LINK_NAME_WIDTH = 0x03,
    LINK_HAS_ORDER = 0x04,
    LINK_HAS_TYPE = 0x08,
    LINK_HAS_ENCODING = 0x10,
    LINK_HARD = 0,
    LINK_SOFT = 1,
    LINK_EXTERNAL = 64,
    ENTRY_IS_SOFT_LINK = 2,
    ENTRY_TAIL_SIZE = 24,
};

struct symbol_table {
    GBytes *names;
    GArray *links;
};

/* A name ends at its first zero byte. */
static char *copy_text(struct walk *walk, uint64_t offset, struct bytes text)
{
    if (text.left == 0 || !walk_hold(walk, offset, text.left + sizeof(struct link)))
        return g_strdup("");
    return g_strndup((const char *)text.at, text.left);
}

static char *heap_text(struct walk *walk, uint64_t node, GBytes *heap, uint64_t position)
{
    struct bytes from = heap ? bytes_after(heap, position) : (struct bytes){0};
    if (!walk_spend(walk, node, 1))
        return g_strdup("");
    struct bytes text = take_string(&from, 1);
    if (heap && from.overrun) {
        walk_spend(walk, node, g_bytes_get_size(heap));
        walk_damage(walk, node, HDF5_SYMBOL_NODE, "is corrupt: a name is not in its heap");
    }
    return copy_text(walk, node, text);
}

static void visit_symbol_node(struct walk *walk, struct bytes key, uint64_t address, void *context)
{
    (void)key;
    struct symbol_table *table = context;
    uint64_t entry_size = walk->length_size + walk->offset_size + ENTRY_TAIL_SIZE;
    uint64_t room = 2 * (uint64_t)walk->symbol_node_k;
    g_autoptr(GBytes) node = walk_load(
        walk, (struct expected){HDF5_SYMBOL_NODE, "SNOD", address, 8 + room * entry_size, 0});
    if (!node)
        return;
    struct bytes from = bytes_after(node, SIGNATURE_SIZE + 2);
    uint64_t count = take_number(&from, 2);
    if (count > room) {
        walk_damage(walk, address, HDF5_SYMBOL_NODE, "is corrupt: its entries do not fit in it");
        return;
    }
    for (; count > 0; count--) {
        struct bytes entry = take_bytes(&from, entry_size);
        struct link link = {.name =
                                heap_text(walk, address, table->names, take_length(walk, &entry))};
        link.address = take_address(walk, &entry);
        if (take_number(&entry, 4) == ENTRY_IS_SOFT_LINK) {
            skip(&entry, 4);
            link.address = NO_ADDRESS;
            link.target = heap_text(walk, address, table->names, take_number(&entry, 4));
        }
        g_array_append_val(table->links, link);
    }
}

static void walk_symbol_table(struct walk *walk, struct bytes message, GArray *links)
{
    uint64_t root = take_address(walk, &message);
    g_autoptr(GBytes) names = local_heap_load(walk, take_address(walk, &message));
    struct symbol_table table = {names, links};
    btree1_walk(walk, root,
                &(struct btree1){HDF5_GROUP_INDEX, BTREE1_GROUP, walk->group_tree_k,
                                 walk->length_size, visit_symbol_node, &table});
}

static void visit_link(struct walk *walk, const struct message *message, void *links)
{
    struct bytes from = message->body;
    unsigned version = take_number(&from, 1);
    unsigned flags = take_number(&from, 1);
    unsigned type = flags & LINK_HAS_TYPE ? take_number(&from, 1) : LINK_HARD;
    skip(&from, (flags & LINK_HAS_ORDER ? 8 : 0) + (flags & LINK_HAS_ENCODING ? 1 : 0));
    struct bytes name = take_bytes(&from, take_number(&from, 1 << (flags & LINK_NAME_WIDTH)));
    struct link link = {.address = type == LINK_HARD ? take_address(walk, &from) : NO_ADDRESS};
    struct bytes target = take_bytes(&from, type == LINK_HARD ? 0 : take_number(&from, 2));
    if (from.overrun || version != 1) {
        walk_damage(walk, message->offset, HDF5_OBJECT_HEADER, "has a corrupt link");
        return;
    }
    link.name = copy_text(walk, message->offset, name);
    link.is_external = type == LINK_EXTERNAL;
    skip(&target, link.is_external ? 1 : 0);
    if (type == LINK_SOFT || type == LINK_EXTERNAL)
        link.target = copy_text(walk, message->offset, target);
    g_array_append_val((GArray *)links, link);
}

static void clear_link(gpointer pointer)
{
    struct link *link = pointer;
    free_all(link->name, link->target);
}

static gint compare_links(gconstpointer a, gconstpointer b)
{
    return strcmp(((const struct link *)a)->name, ((const struct link *)b)->name);
}

bool header_is_group(const struct header *header)
{
    return header_find(header, MESSAGE_SYMBOL_TABLE) || header_find(header, MESSAGE_LINK_INFO);
}

GArray *group_walk(struct walk *walk, const struct header *header)
{
    GArray *links = array_of(struct link);
    g_array_set_clear_func(links, clear_link);
    const struct message *table = header_find(header, MESSAGE_SYMBOL_TABLE);
    if (table)
        walk_symbol_table(walk, table->body, links);
    dense_visit_all(walk, header, MESSAGE_LINK, visit_link, links);
    g_array_sort(links, compare_links);
    return links;
}
