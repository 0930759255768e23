#include "analyzer/gate/baseline.h"

#include "analyzer/metrics/metric.h"

struct baseline_settings *baseline_settings_new(void)
{
    struct baseline_settings *settings = on_heap((struct baseline_settings){
        .metrics = pointers_freed_by(g_free), .folds = pointers_freed_by(g_free)});
    g_ptr_array_add(settings->folds, NULL);
    return settings;
}

void baseline_settings_free(struct baseline_settings *settings)
{
    free_all(settings->metrics, settings->folds, settings->client, settings);
}

void baseline_settings_add_metric(struct baseline_settings *settings, const char *metric)
{
    if (!g_ptr_array_find_with_equal_func(settings->metrics, metric, g_str_equal, NULL))
        g_ptr_array_add(settings->metrics, g_strdup(metric));
}

void baseline_settings_add_fold(struct baseline_settings *settings, const char *glob)
{
    if (!g_strv_contains(baseline_folds(settings), glob))
        g_ptr_array_insert(settings->folds, settings->folds->len - 1, g_strdup(glob));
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
