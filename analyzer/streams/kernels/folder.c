/* Finds the ranks' files of one run. rocprofv3 can write each rank in several forms at once. */
#include "analyzer/streams/kernels/reading.h"

#include "analyzer/base/folder_files.h"

/* The profilers' own names come first. Any other JSON or database is only a last resort. */
static const char *const endings[] = {"results.db",     "results.json", KERNEL_CSV,
                                      ".pt.trace.json", ".db",          ".json"};

enum {
    FORM_COUNT = G_N_ELEMENTS(endings),
    OWN_FORM_COUNT = FORM_COUNT - 2,
};

/* The path without its ending, which a rank's forms share; NULL if it has another form. */
static char *prefix_of(const char *path, size_t form)
{
    struct slice name = {path, strlen(path) - (g_str_has_suffix(path, ".gz") ? strlen(".gz") : 0)};
    return slice_ends_with(name, endings[form])
               ? g_strndup(path, name.length - strlen(endings[form]))
               : NULL;
}

/* Each form maps prefixes to paths, so a file counts once beside its gzipped copy. */
static bool take_file(void *context, const char *path, UNUSED uint64_t size, UNUSED GError **error)
{
    GTree *const *forms = context;
    /* macOS leaves such a file beside each that it copies. */
    if (g_str_has_prefix(strrchr(path, '/'), "/._"))
        return true;
    char *prefix = NULL;
    for (size_t form = 0; !prefix && form < FORM_COUNT; form++)
        if ((prefix = prefix_of(path, form)))
            g_tree_replace(forms[form], prefix, g_strdup(path));
    return true;
}

#define FOR_EACH_FILE(node, form)                                                                  \
    for (GTreeNode * (node) = g_tree_node_first(form); (node); (node) = g_tree_node_next(node))

/* The form that most ranks have. Another may hold the same ranks merged, so no two are mixed. */
static GPtrArray *choose(GTree *const *forms, GPtrArray *warnings)
{
    size_t best = 0, left_out = 0;
    for (size_t form = 1; form < FORM_COUNT; form++)
        if (g_tree_nnodes(forms[form]) > g_tree_nnodes(forms[best]) &&
            (form < OWN_FORM_COUNT || best >= OWN_FORM_COUNT || g_tree_nnodes(forms[best]) == 0))
            best = form;
    const char *first = NULL;
    for (size_t form = 0; form < (best < OWN_FORM_COUNT ? OWN_FORM_COUNT : FORM_COUNT); form++)
        FOR_EACH_FILE(node, forms[form])
    if (!g_tree_lookup(forms[best], g_tree_node_key(node)) && left_out++ == 0)
        first = g_tree_node_value(node);
    if (first)
        strings_add(warnings,
                    "only the files *%s are read, and not %zu of another form, such as %s",
                    endings[best], left_out, first);
    GPtrArray *files = pointers_freed_by(g_free);
    FOR_EACH_FILE(node, forms[best])
    g_ptr_array_add(files, g_strdup(g_tree_node_value(node)));
    return files;
}

GPtrArray *kernel_files_in(const char *folder, GPtrArray *warnings, GError **error)
{
    GTree *forms[FORM_COUNT];
    for (size_t form = 0; form < FORM_COUNT; form++)
        forms[form] = g_tree_new_full(compare_text_keys, NULL, g_free, g_free);
    g_autoptr(GPtrArray) files =
        folder_visit_files(folder, take_file, forms, error) ? choose(forms, warnings) : NULL;
    for (size_t form = 0; form < FORM_COUNT; form++)
        g_tree_unref(forms[form]);
    if (files && files->len == 0)
        return fail_null(error,
                         "%s: this directory has no *.db, *.json or *_" KERNEL_CSV
                         "; rocprofv3 writes those with --kernel-trace",
                         folder);
    return g_steal_pointer(&files);
}
