/* What a snapshot calls a trace's files. */
#include "analyzer/gate/measure.h"
#include "analyzer/report/report.h"

/* With names by phase, each file has its whole path for now. */
static GHashTable *name_by_paths(const struct report *report, const struct measuring *how)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    FOR_EACH(struct report_file, file, report->files)
        g_ptr_array_add(paths, (char *)trace_file(report->trace, file->file)->path);
    /* Those that were only looked up have nothing but their rows. */
    for (guint i = 0; how->with_lookups && i < report->rows->len; i++)
        if (report_row(report, i)->file != TRACE_NONE)
            g_ptr_array_add(paths,
                            (char *)trace_file(report->trace, report_row(report, i)->file)->path);
    if (!how->names_by_phase)
        return portable_names(paths, how->folds);

    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    FOR_EACH_POINTER(char, path, paths)
        g_hash_table_insert(names, path, folded_path(path, how->folds));
    return names;
}

GHashTable *name_files(const struct report *report, const struct measuring *how)
{
    GHashTable *names = name_by_paths(report, how);

    /* A fold may match the name that a file was opened by. */
    FOR_EACH(struct report_file, each, report->files) {
        const struct trace_file *file = trace_file(report->trace, each->file);

        for (const GSList *other = file->opened_as; other; other = other->next)
            if (globs_match(how->folds, other->data))
                g_hash_table_insert(names, (char *)file->path,
                                    folded_path(other->data, how->folds));
    }
    return names;
}

GHashTable *name_runtime_files(const struct trace_selection *selection, const char *const *folds)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < selection->trace->files->len; i++) {
        const struct trace_file *file = trace_file(selection->trace, i);

        if (selection->files[i] == PATH_RUNTIME && file->accesses) {
            g_autofree char *folded = folded_path(file->path, folds);
            g_hash_table_add(names, g_path_get_basename(folded));
        }
    }
    return names;
}
