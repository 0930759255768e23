/*
 * A conda or virtual environment lies anywhere, and keeps its settings beside its libraries. Its
 * prefix shows in the paths that were used.
 */
#include "analyzer/trace/store.h"
#include "common/text.h"

static const char *const SETTINGS_FOLDERS[] = {"/etc/", "/ssl/", "/conda-meta/"};

/* A search for programs, and an interpreter's for its installation. */
static const char *const SOUGHT_ENDINGS[] = {
    "/lib", "/lib64", "/bin", "/sbin", "/pybuilddir.txt", "._pth", "/Setup.local", "/pyvenv.cfg"};

static void add_prefix(GHashTable *prefixes, const char *path, const char *end)
{
    if (end)
        g_hash_table_add(prefixes, g_strndup(path, end - path));
}

static GHashTable *gather_prefixes(const struct trace *trace)
{
    GHashTable *prefixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH(const struct trace_file, file, trace->files)
        if (file->is_read && file->is_runtime)
            add_prefix(prefixes, file->path, strstr(file->path, "/lib/python3."));
    FOR_EACH(const struct image, image, trace->store->images)
        for (guint i = 0; image->modules && i < image->modules->len; i++) {
            const char *path = g_array_index(image->modules, struct trace_module, i).path;
            add_prefix(prefixes, path, strstr(path, "/bin/../lib/")); /* how conda links */
        }
    return prefixes;
}

static bool is_setting(GHashTable *prefixes, const char *path)
{
    FOR_EACH_IN(folder, SETTINGS_FOLDERS, COUNT_OF(SETTINGS_FOLDERS)) {
        const char *end = strstr(path, *folder);
        g_autofree char *prefix = end ? g_strndup(path, end - path) : NULL;
        if (prefix && g_hash_table_contains(prefixes, prefix))
            return true;
    }
    return false;
}

static bool is_sought_by_runtime(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    bool matches = (text_after(path, "/dev/") && !text_after(path, "/dev/shm/")) ||
                   text_ending(path, "/__pycache__") || text_ending(folder, "/bin") ||
                   text_ending(folder, "/sbin");
    FOR_EACH_IN(ending, SOUGHT_ENDINGS, COUNT_OF(SOUGHT_ENDINGS))
        matches |= text_ending(path, *ending) != NULL;
    return matches;
}

void environments_mark(struct trace *trace)
{
    trace->environments = gather_prefixes(trace);
    FOR_EACH(struct trace_file, file, trace->files)
        file->is_runtime = file->is_runtime || is_setting(trace->environments, file->path) ||
                           (!file->is_read && is_sought_by_runtime(file->path));
}
