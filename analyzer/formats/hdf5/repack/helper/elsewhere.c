#include "analyzer/formats/hdf5/repack/helper/elsewhere.h"

size_t virtual_part_count(const struct dataset *dataset)
{
    size_t count = 0;
    if (dataset->storage == HDF5_VIRTUAL)
        must(H5Pget_virtual_count(dataset->creation, &count));
    return count;
}

static char *name_of_part(ssize_t (*get_name)(hid_t, size_t, char *, size_t), hid_t creation,
                          size_t index)
{
    size_t size = must(get_name(creation, index, NULL, 0)) + 1;
    char *name = allocate(size, 1);
    must(get_name(creation, index, name, size));
    return name;
}

struct virtual_part virtual_part_at(const struct dataset *dataset, size_t index)
{
    return (struct virtual_part){name_of_part(H5Pget_virtual_filename, dataset->creation, index),
                                 name_of_part(H5Pget_virtual_dsetname, dataset->creation, index)};
}

static bool is_one_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool find_in(const char *folder, const char *name, struct stat *found)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return stat(path, found) == 0;
}

/* Of a series of files, it is the first. */
static char *plain_name(const char *name)
{
    g_auto(GStrv) pieces = g_strsplit(name, "%%", -1);
    for (char **piece = pieces; *piece; piece++) {
        GString *text = g_string_new(*piece);
        g_string_replace(text, "%b", "0", 0);
        g_free(*piece);
        *piece = g_string_free(text, false);
    }
    return g_strjoinv("%", pieces);
}

static bool find_from(const struct source *source, const char *given, struct stat *found)
{
    g_autofree char *whole = plain_name(given);
    const char *name = *whole == '/' ? strrchr(whole, '/') + 1 : whole;
    if (*whole == '/' && stat(whole, found) == 0)
        return true;
    g_autoptr(GString) prefixes = g_string_new(g_getenv("HDF5_VDS_PREFIX"));
    g_string_replace(prefixes, "${ORIGIN}", source->folder, 1);
    g_auto(GStrv) folders = g_strsplit(prefixes->str, ":", -1);
    for (char **folder = folders; *folder; folder++)
        if (find_in(*folder, name, found))
            return true;
    char real[PATH_MAX];
    g_autofree char *real_folder = realpath(source->name, real) ? g_path_get_dirname(real) : NULL;
    return find_in(source->folder, name, found) || stat(name, found) == 0 ||
           (real_folder && find_in(real_folder, name, found));
}

enum whereabouts find_from_both(const struct source *a, const struct source *b, const char *name)
{
    if (g_str_equal(name, "."))
        return LEADS_TO_SAME;
    struct stat from_a, from_b;
    bool has_a = find_from(a, name, &from_a), has_b = find_from(b, name, &from_b);
    if (!has_a || !has_b)
        return has_a ? LEADS_ONLY_FROM_FIRST : has_b ? LEADS_ONLY_FROM_SECOND : LEADS_NOWHERE;
    if (is_one_file(&from_a, &a->status) && is_one_file(&from_b, &b->status))
        return LEADS_TO_SAME;
    /* The first of a series does not speak for the rest, but its folder does. */
    if (strstr(name, "%b") && (stat(a->folder, &from_a) != 0 || stat(b->folder, &from_b) != 0))
        return LEADS_TO_OTHERS;
    return is_one_file(&from_a, &from_b) ? LEADS_TO_SAME : LEADS_TO_OTHERS;
}

void require_external_files(const struct dataset *dataset)
{
    const struct source *source = dataset->object->source;
    uint64_t left = dataset->object->mapped->bytes;
    for (int i = 0; left > 0 && i < must(H5Pget_external_count(dataset->creation)); i++) {
        char name[PATH_MAX] = "";
        hsize_t size;
        must(H5Pget_external(dataset->creation, i, sizeof name - 1, name, NULL, &size));
        left -= MIN(left, size);
        struct stat found;
        turn_to_file(source->name);
        if (stat(name, &found) != 0 && !find_in(source->folder, name, &found) &&
            !g_getenv("HDF5_EXTFILE_PREFIX"))
            give_up("its values are in the external file %s, which is not found", name);
    }
}

void warn_of_neighbour(const struct source *original, const char *copy, const char *name)
{
    static GHashTable *seen;
    seen = seen ? seen : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_str_equal(name, ".") || !g_hash_table_add(seen, g_strdup(name)))
        return;
    g_autofree char *plain = plain_name(name), *folder = g_path_get_dirname(copy);
    struct stat found, other;
    if (!find_in(*plain == '/' ? "/" : original->folder, plain, &found))
        return;
    if (is_one_file(&found, &original->status))
        tell(REMARK_WARNING, current_subject(), "it names %s, so %s needs that name or that file",
             name, copy);
    else if (*plain != '/' && !(find_in(folder, plain, &other) && is_one_file(&found, &other)))
        tell(REMARK_WARNING, current_subject(),
             "it names %s, which lies beside %s but not beside %s", name, original->name, copy);
}
