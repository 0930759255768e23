/* Names for files that stay the same when the work moves. */
#include "analyzer/gate/snapshot.h"

#include "analyzer/base/globs.h"
#include "common/text.h"

static const char *folded_name(const char *path, const char *const *folds)
{
    for (; folds && *folds; folds++)
        if (glob_matches(*folds, path))
            return **folds == '/' ? strrchr(*folds, '/') + 1 : *folds;
    return NULL;
}

/* The innermost folder that a glob matches. What lies above that tends to differ as well. */
static char *with_folded_folder(const char *path, const char *const *folds)
{
    for (const char *end = strrchr(path, '/'), *start; end; end = start) {
        start = memrchr(path, '/', end - path);

        const char *first = start ? start + 1 : path;
        g_autofree char *folder = g_strndup(first, end + 1 - first);
        for (const char *const *glob = folds; *glob; glob++)
            if (g_str_has_suffix(*glob, "/") && glob_matches(*glob, folder))
                return g_strconcat(*glob, end + 1, NULL);
    }
    return g_strdup(path);
}

char *folded_path(const char *path, const char *const *folds)
{
    const char *name = folded_name(path, folds);

    return name || !folds || !*folds ? g_strdup(name ? name : path)
                                     : with_folded_folder(path, folds);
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

/* Maps each path to an end of itself. */
static GHashTable *shortest_names(const GPtrArray *paths)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) namesakes =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    FOR_EACH_POINTER(char, path, paths) {
        char *last = (char *)path_base_name(path);

        if (!g_hash_table_add(names, path))
            continue;

        GPtrArray *group = g_hash_table_lookup(namesakes, last);
        if (!group)
            g_hash_table_insert(namesakes, last, group = g_ptr_array_sized_new(1));
        g_ptr_array_add(group, path);
    }
    g_hash_table_foreach(namesakes, name_namesakes, names);
    return names;
}

GHashTable *portable_names(const GPtrArray *paths, const char *const *folds)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GPtrArray) unfolded = g_ptr_array_new(), places = pointers_freed_by(g_free);

    FOR_EACH_POINTER(char, path, paths) {
        const char *folded = folded_name(path, folds);

        if (folded) {
            g_hash_table_insert(names, path, g_strdup(folded));
        } else {
            g_ptr_array_add(unfolded, path);
            g_ptr_array_add(places, folded_path(path, folds));
        }
    }

    g_autoptr(GHashTable) shortest = shortest_names(places);
    for (guint i = 0; i < places->len; i++)
        g_hash_table_insert(names, unfolded->pdata[i],
                            g_strdup(g_hash_table_lookup(shortest, places->pdata[i])));
    return names;
}

/* The file with most bytes among those whose name the other side lacks; or NULL. */
static const char *busiest_unmatched(const struct snapshot *side, const struct snapshot *other)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GHashTable) matched = snapshot_names_of(other, "file");
    const char *busiest = NULL;
    double most = 0;

    node_collect(files, &side->total, snapshot_depth_of(side, "file"));
    FOR_EACH_POINTER(const struct node, file, files) {
        double bytes = node_value(file, "read_bytes") + node_value(file, "load_bytes");

        if (bytes > most && !g_hash_table_contains(matched, file->name)) {
            most = bytes;
            busiest = file->name;
        }
    }
    return busiest;
}

/* Keeps whole words at both ends: "run-19.h5" and "run-29.h5" give "run-*.h5". */
static char *glob_for_both(const char *a, const char *b)
{
    size_t head = 0, tail = shared_tail(a, b), length = strlen(a);

    while (a[head] && a[head] == b[head])
        head++;
    while (head && (g_ascii_isalnum(a[head - 1]) || a[head - 1] & 0x80))
        head--;
    tail = MIN(tail, MIN(length, strlen(b)) - head);
    while (tail && (g_ascii_isalnum(a[length - tail]) || a[length - tail] & 0x80))
        tail--;

    g_autofree char *start = g_strndup(a, head), *before = glob_quoted(start);
    g_autofree char *after = glob_quoted(a + length - tail);
    return g_strconcat(before, "*", after, NULL);
}

char *rename_hint(const struct snapshot *before, const struct snapshot *after)
{
    if (!snapshot_depth_of(before, "file") || !snapshot_depth_of(after, "file"))
        return NULL;

    const char *old = busiest_unmatched(before, after);
    const char *new = old ? busiest_unmatched(after, before) : NULL;
    if (!new)
        return NULL;

    const char *name = path_base_name(old);
    g_autofree char *glob = g_str_equal(name, path_base_name(new))
                                ? glob_quoted(name)
                                : glob_for_both(name, path_base_name(new));
    g_autofree char *word = g_shell_quote(glob);
    return g_strdup_printf("%s is no longer read, and %s is new. If that is one file under two "
                           "names, --fold %s compares them.",
                           old, new, word);
}
