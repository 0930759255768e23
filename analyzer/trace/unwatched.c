/* Tells of chosen files that were in memory whose loads the recorder leaves alone. */
#include "analyzer/trace/selection.h"
#include "analyzer/trace/store.h"
#include "common/files.h"

#define ASK "to count them, record again with --watch and a glob for it"
#define DROP "if they do not matter, --exclude it or record with --loads off"

static const struct {
    const char *cause, *remedy;
    bool is_routine; /* most programs have such files, so --all alone stays complete */
} REASONS[] = {
    [TRACE_UNWATCHED_RUNTIME] = {"it was taken for a runtime file", ASK, false},
    [TRACE_UNWATCHED_LOCK] = {"it was taken for a lock file", ASK, false},
    [TRACE_UNWATCHED_EXECUTABLE] = {"it was mapped as executable", DROP, false},
    [TRACE_UNWATCHED_LIBRARY] = {"it is a library or the loader's", DROP, true},
    [TRACE_UNWATCHED_LOCALE] = {"it was taken for a locale", ASK, true},
    [TRACE_UNWATCHED_UNSAFE] = {"it belongs to the kernel or to a trace", DROP, true},
};

#define unwatched_at(trace, i) g_array_index((trace)->store->unwatched, struct gap, i)

bool unwatched_matches(const struct trace *trace, const char *const *globs)
{
    for (unsigned i = 0; i < trace->store->unwatched->len; i++)
        if (globs_match(globs, unwatched_at(trace, i).detail))
            return true;
    return false;
}

/* The paths of programs and libraries. V8, for one, maps parts of its own program again. */
static GHashTable *gather_code(const struct trace_store *store)
{
    GHashTable *paths = g_hash_table_new(NULL, NULL);
    FOR_EACH(struct image, image, store->images) {
        const GArray *modules = image->modules;
        for (unsigned j = 0; modules && j < modules->len; j++)
            g_hash_table_add(paths, (char *)g_array_index(modules, struct trace_module, j).path);
    }
    return paths;
}

static bool is_chosen(const struct trace *trace, const struct path_filter *paths, struct gap file)
{
    uint32_t index = trace_find_file(trace, file.detail);
    bool is_runtime =
        file.kind != TRACE_UNWATCHED_EXECUTABLE ||
        (index == TRACE_NONE ? path_is_runtime(file.detail) : trace_file(trace, index)->is_runtime);
    return path_filter_judge(paths, file.detail, is_runtime) == PATH_KEPT;
}

void warn_unwatched(struct trace_selection *selection, const struct path_filter *paths)
{
    const struct trace *trace = selection->trace;
    bool are_named = paths->include && *paths->include, any_routine = false;
    g_autoptr(GHashTable) code = gather_code(trace->store);
    for (unsigned reason = 0; reason < G_N_ELEMENTS(REASONS); reason++) {
        g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
        const char *first = NULL;
        for (unsigned i = 0; i < trace->store->unwatched->len; i++) {
            struct gap file = unwatched_at(trace, i);
            file.kind = file.kind < G_N_ELEMENTS(REASONS) ? file.kind : TRACE_UNWATCHED_RUNTIME;
            if (file.kind == TRACE_UNWATCHED_EXECUTABLE && g_hash_table_contains(code, file.detail))
                file.kind = TRACE_UNWATCHED_LIBRARY;
            if (file.kind == reason && is_chosen(trace, paths, file)) {
                g_hash_table_add(files, (char *)file.detail);
                first = first ? first : file.detail;
            }
        }
        if (first && REASONS[reason].is_routine && !are_named) {
            any_routine = true;
        } else if (first) {
            unsigned others = g_hash_table_size(files) - 1;
            g_autofree char *rest =
                g_strdup_printf(" (and %s more like it)", human_count(others).text);
            trace_selection_warn(
                selection, true, "incomplete: loads from %s%s were not watched, because %s; %s",
                first, others ? rest : "", REASONS[reason].cause, REASONS[reason].remedy);
        }
    }
    if (any_routine && !paths->all_by_default)
        trace_selection_warn(selection, false,
                             "libraries, locales and traces count with their reads alone: loads "
                             "from them are not watched");
}
