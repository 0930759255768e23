#include "analyzer/formats/hdf5/walk/objects.h"

/* A group whose links are being followed. */
struct open_group {
    uint32_t name;
    uint64_t address;
    GArray *links;
    guint next;
};

static char *name_by_address(uint64_t address)
{
    return g_strdup_printf("#%" PRIu64, address);
}

static struct hdf5_entry *add_entry(struct walk *walk, const char *path, enum hdf5_entry_kind kind,
                                    const char *target)
{
    struct hdf5_entry *entry = g_malloc0(sizeof *entry + strlen(target) + 1);
    entry->kind = kind;
    memcpy(entry->target, target, strlen(target) + 1);
    g_hash_table_insert(walk->map->entries, g_strdup(path), entry);
    return entry;
}

static void visit_object(struct walk *walk, uint64_t address, const char *path)
{
    walk->object = layout_intern(walk->map->layout, path);
    g_hash_table_insert(walk->object_names, ADDRESS_KEY(address), GUINT_TO_POINTER(walk->object));

    struct header *header = header_read(walk, address, HEADER_OF_OBJECT);
    struct hdf5_entry *entry = add_entry(walk, path, HDF5_OTHER_OBJECT, "");
    attributes_walk(walk, header);
    if (header_is_group(header)) {
        entry->kind = HDF5_GROUP;
        struct open_group group = {walk->object, address, group_walk(walk, header), 0};
        g_array_append_val(walk->open_groups, group);
    } else if (header_find(header, MESSAGE_LAYOUT)) {
        entry->dataset = dataset_walk(walk, header);
        entry->kind = entry->dataset ? HDF5_DATASET : HDF5_OTHER_OBJECT;
    }
    header_free(header);
}

static char *path_of(struct walk *walk, const struct open_group *group, const struct link *link)
{
    if (*link->name == '\0')
        return name_by_address(link->address); /* the heap of names is damaged */
    const char *parent = layout_name(walk->map->layout, group->name);
    g_autofree char *short_parent =
        strnlen(parent, HDF5_LONGEST_GROUP_PATH + 1) > HDF5_LONGEST_GROUP_PATH
            ? name_by_address(group->address)
            : g_strdup(strcmp(parent, "/") == 0 ? "" : parent);
    return g_strconcat(short_parent, "/", link->name, NULL);
}

static void follow_link(struct walk *walk, const struct link *link, const char *path)
{
    uint32_t known =
        GPOINTER_TO_UINT(g_hash_table_lookup(walk->object_names, ADDRESS_KEY(link->address)));
    const char *target = known ? layout_name(walk->map->layout, known) : link->target;
    if (!walk_hold(walk, link->address, 2 * strlen(path) + (target ? strlen(target) : 0)))
        return;
    if (target)
        add_entry(walk, path, link->is_external ? HDF5_EXTERNAL_LINK : HDF5_ALIAS, target);
    else if (link->address != NO_ADDRESS)
        visit_object(walk, link->address, path);
}

/* Keeps its own stack, since groups can nest deeper than the C stack could. */
static void visit_tree(struct walk *walk, uint64_t address, const char *name)
{
    GArray *open_groups = walk->open_groups;
    visit_object(walk, address, name);
    while (open_groups->len > 0) {
        struct open_group *group =
            &g_array_index(open_groups, struct open_group, open_groups->len - 1);
        if (group->next == group->links->len || walk->stopped) {
            g_array_unref(group->links);
            g_array_set_size(open_groups, open_groups->len - 1);
            continue;
        }
        const struct link *link = &g_array_index(group->links, struct link, group->next++);
        g_autofree char *path = path_of(walk, group, link);
        follow_link(walk, link, path);
    }
}

void objects_walk(struct walk *walk, uint64_t root)
{
    g_autoptr(GHashTable) names = walk->object_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) open_groups UNUSED = walk->open_groups = array_of(struct open_group);
    g_autoptr(GArray) unlinked = walk->unlinked = array_of(uint64_t);
    visit_tree(walk, root, "/");
    for (guint i = 0; i < unlinked->len; i++) {
        uint64_t address = g_array_index(unlinked, uint64_t, i);
        g_autofree char *name = name_by_address(address);
        if (!g_hash_table_contains(names, ADDRESS_KEY(address)))
            visit_tree(walk, address, name);
    }
    walk->object = LAYOUT_NO_OBJECT;
}
