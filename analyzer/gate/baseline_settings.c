#include "analyzer/gate/baseline.h"

#include "analyzer/metrics/metric.h"
#include "common/text.h"

const char *const GLOB_LIST_NAMES[GLOB_LIST_COUNT] = {"fold", "include", "exclude"};

struct baseline_settings *baseline_settings_new(void)
{
    struct baseline_settings settings = {.metrics = pointers_freed_by(g_free)};

    FOR_EACH_IN(list, settings.globs, GLOB_LIST_COUNT)
        g_ptr_array_add(*list = pointers_freed_by(g_free), NULL);
    return on_heap(settings);
}

void baseline_settings_free(struct baseline_settings *settings)
{
    FOR_EACH_IN(list, settings->globs, GLOB_LIST_COUNT)
        g_ptr_array_unref(*list);
    g_strfreev(settings->formats);
    free_all(settings->metrics, settings->client, settings);
}

void baseline_settings_add_metric(struct baseline_settings *settings, const char *metric)
{
    if (!g_ptr_array_find_with_equal_func(settings->metrics, metric, g_str_equal, NULL))
        g_ptr_array_add(settings->metrics, g_strdup(metric));
}

void baseline_settings_add_glob(struct baseline_settings *settings, enum glob_list list,
                                const char *glob)
{
    if (!g_strv_contains(baseline_globs(settings, list), glob))
        g_ptr_array_insert(settings->globs[list], settings->globs[list]->len - 1, g_strdup(glob));
}

struct path_filter baseline_path_filter(const struct baseline_settings *settings)
{
    return (struct path_filter){.include = baseline_globs(settings, GLOBS_INCLUDE),
                                .exclude = baseline_globs(settings, GLOBS_EXCLUDE),
                                .all = settings->all_files};
}

/* As a glob, with its last slash. */
static char *folder_of(const char *baseline_path)
{
    g_autofree char *given = g_path_get_dirname(baseline_path), *real = realpath(given, NULL);
    g_autofree char *folder = g_build_filename(real ? real : given, "/", NULL);

    return glob_quoted(folder);
}

char *glob_to_store(const char *glob, const char *baseline_path)
{
    g_autofree char *folder = folder_of(baseline_path);
    const char *rest = text_after(glob, folder);

    return rest ? g_strconcat("./", rest, NULL) : g_strdup(glob);
}

char *glob_from_store(const char *glob, const char *baseline_path)
{
    g_autofree char *folder = folder_of(baseline_path);
    const char *rest = text_after(glob, "./");

    return rest ? g_strconcat(folder, rest, NULL) : g_strdup(glob);
}

void baseline_settings_add_defaults(struct baseline_settings *settings,
                                    const struct snapshot *snapshot)
{
    for (const struct metric *metric = METRICS; metric->name; metric++)
        if (g_strcmp0(metric->gated_in, SNAPSHOT_KIND_NAMES[snapshot->kind]) == 0 &&
            snapshot_has_metric(snapshot, metric->name))
            baseline_settings_add_metric(settings, metric->name);
    /* A device's metrics are all gated. */
    for (guint i = 0; snapshot->kind == SNAPSHOT_DEVICES && i < snapshot->metrics->len; i++)
        baseline_settings_add_metric(settings, snapshot->metrics->pdata[i]);
}
