/* Names for files that stay the same when the work moves. */
#include "analyzer/gate/snapshot.h"

#include "analyzer/base/globs.h"

const char *folded_name(const char *path, const char *const *folds)
{
    for (; folds && *folds; folds++)
        if (glob_matches(*folds, path))
            return **folds == '/' ? strrchr(*folds, '/') + 1 : *folds;
    return NULL;
}

/* How many bytes two paths share at their ends. */
static size_t shared_tail(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b), count = 0;

    while (count < MIN(a_length, b_length) && a[a_length - count - 1] == b[b_length - count - 1])
        count++;
    return count;
}

/* Orders paths as if spelt backwards, so that each lies beside those it is most like. */
static int compare_tails(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    size_t shared = shared_tail(a, b), a_left = strlen(a) - shared, b_left = strlen(b) - shared;

    if (!a_left || !b_left)
        return (a_left > 0) - (b_left > 0);
    return (unsigned char)a[a_left - 1] - (unsigned char)b[b_left - 1];
}

/* The length of the folder that holds all of them, with its last slash. */
static size_t common_folder(const GPtrArray *paths)
{
    const char *first = paths->pdata[0];
    size_t length = strlen(first);

    for (guint i = 1; i < paths->len; i++) {
        const char *other = paths->pdata[i];
        size_t same = 0;

        while (same < length && first[same] == other[same])
            same++;
        length = same;
    }
    while (length > 0 && first[length - 1] != '/')
        length--;
    return length;
}

static size_t tail_shared_with(const GPtrArray *paths, guint index, guint other)
{
    return other < paths->len ? shared_tail(paths->pdata[index], paths->pdata[other]) : 0;
}

static void name_namesakes(UNUSED void *name, void *group, void *names)
{
    GPtrArray *paths = group;
    size_t folder = common_folder(paths);

    g_ptr_array_sort(paths, compare_tails);
    for (guint i = 0; i < paths->len; i++) {
        char *path = paths->pdata[i];
        size_t shared = MAX(tail_shared_with(paths, i, i - 1), tail_shared_with(paths, i, i + 1));
        size_t start = strlen(path) - shared;

        /* Go back to the start of the last component that differs. */
        start -= start > 0;
        while (start > folder && path[start - 1] != '/')
            start--;
        g_hash_table_insert(names, path, path + MAX(start, folder));
    }
}

GHashTable *portable_names(const GPtrArray *paths, const char *const *folds)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) namesakes =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    FOR_EACH_POINTER(char, path, paths) {
        const char *folded = folded_name(path, folds);
        char *slash = strrchr(path, '/');
        char *last = slash ? slash + 1 : path;

        if (!g_hash_table_insert(names, path, (char *)folded) || folded)
            continue;

        GPtrArray *group = g_hash_table_lookup(namesakes, last);
        if (!group)
            g_hash_table_insert(namesakes, last, group = g_ptr_array_sized_new(1));
        g_ptr_array_add(group, path);
    }
    g_hash_table_foreach(namesakes, name_namesakes, names);
    return names;
}
