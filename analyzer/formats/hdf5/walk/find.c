/* Finds a dataset by any path that leads to it. */
#include "analyzer/formats/hdf5/walk/map.h"

static const int MAX_LINKS_FOLLOWED = 256;

struct search {
    const struct hdf5_map *map;
    GString *place; /* where it has got to, with no final slash */
    unsigned links_left;
};

static const struct hdf5_entry *entry_here(const struct search *search)
{
    return g_hash_table_lookup(search->map->entries, search->place->len ? search->place->str : "/");
}

/* Stops at the first name that is missing or leads to another file, and gives its entry. */
static const struct hdf5_entry *follow(struct search *search, const char *path)
{
    if (*path == '/')
        g_string_truncate(search->place, 0);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    const struct hdf5_entry *entry = entry_here(search);
    for (char **name = names; *name && entry && entry->kind != HDF5_EXTERNAL_LINK; name++) {
        if (**name == '\0' || strcmp(*name, ".") == 0)
            continue;
        size_t parent_length = search->place->len;
        g_string_append_printf(search->place, "/%s", *name);
        entry = entry_here(search);
        if (entry && entry->kind == HDF5_ALIAS) {
            if (--search->links_left == 0)
                return NULL;
            g_string_truncate(search->place, parent_length);
            entry = follow(search, entry->target);
        }
    }
    return entry;
}

static char *advice(const struct hdf5_map *map, const char *path)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree char *absolute = g_strconcat(*path == '/' ? "" : "/", path, NULL);
    const char *likeliest = NULL;
    FOR_EACH_POINTER(const struct hdf5_dataset, dataset, map->datasets) {
        const char *name = layout_name(map->layout, dataset->name);
        g_ptr_array_add(names, (gpointer)name);
        if (!likeliest && g_str_has_suffix(name, absolute))
            likeliest = name;
    }
    g_ptr_array_add(names, NULL);
    if (!likeliest)
        likeliest = suggest_word(absolute, (const char *const *)names->pdata);
    return likeliest ? g_strdup_printf("did you mean '%s'?", likeliest)
                     : g_strdup("`readscope hdf5 map` lists the objects");
}

const struct hdf5_dataset *hdf5_find_dataset(const struct hdf5_map *map, const char *file,
                                             const char *path, GError **error)
{
    g_autoptr(GString) place = g_string_new("");
    const struct hdf5_entry *entry = g_hash_table_lookup(map->entries, path);
    struct search search = {map, place, MAX_LINKS_FOLLOWED + 1};
    if (!entry || entry->kind != HDF5_DATASET)
        entry = follow(&search, path);
    if (entry && entry->kind == HDF5_DATASET)
        return entry->dataset;

    if (entry && entry->kind == HDF5_EXTERNAL_LINK) {
        error_set(error, ERROR_INPUT, "%s: %s is an external link; its data is in %s", file,
                  place->str, entry->target);
    } else if (entry && entry->kind == HDF5_GROUP) {
        error_set(error, ERROR_INPUT, "%s: %s is a group, not a dataset", file, path);
    } else if (search.links_left == 0) {
        error_set(error, ERROR_INPUT, "%s: no dataset is named %s within the limit of %d links",
                  file, path, MAX_LINKS_FOLLOWED);
    } else if (place->len > HDF5_LONGEST_GROUP_PATH) {
        error_set(error, ERROR_INPUT,
                  "%s: no dataset is found past the limit of 4,096 bytes in a group's path; "
                  "`readscope hdf5 map` names its members by its address",
                  file);
    } else if (map->is_damaged) {
        error_set(error, ERROR_INPUT, "%s: no dataset %s in the part that could be mapped", file,
                  path);
    } else {
        g_autofree char *ending = advice(map, path);
        error_set(error, ERROR_INPUT, "%s: no dataset is named %s; %s", file, path, ending);
    }
    return NULL;
}
