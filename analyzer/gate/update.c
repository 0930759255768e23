/* Makes a run the new baseline. */
#include "analyzer/gate/baseline.h"
#include "analyzer/gate/partial.h"
#include "analyzer/gate/verdict.h"

static bool choose_metrics(struct update update, GError **error)
{
    GPtrArray *metrics = update.settings->metrics;

    /* The old baseline may have gated what this run does not have. */
    for (guint i = metrics->len; i-- > 0;)
        if (!g_strv_contains(update.asked_metrics, metrics->pdata[i]) &&
            !snapshot_has_metric(update.run, metrics->pdata[i]))
            g_ptr_array_remove_index(metrics, i);
    baseline_settings_add_defaults(update.settings, update.run);
    FOR_EACH_POINTER(const char, metric, metrics)
        if (!snapshot_check_metric(update.run, metric, error))
            return false;
    return metrics->len ||
           fail(error, "%s: has no figures to make a baseline of", update.run->source);
}

bool verdict_update_baseline(const struct verdict *verdict, struct update update, GError **error)
{
    const GPtrArray *metrics = update.settings->metrics;
    /* Phases that are kept have only the old figures, so no others can be gated. */
    bool keeps_phases =
        verdict->is_partial && update.old && partial_count_absent(update.run, update.old);

    if (keeps_phases ? !check_measured_alike(update.old, update.run, metrics, error)
                     : !choose_metrics(update, error))
        return false;
    if (!verdict->is_running && !check_layouts_for_baseline(update.run, update.run, metrics, error))
        return false;
    if (verdict->is_partial)
        partial_complete(update.run, update.old, metrics);
    return baseline_save(update.path, update.run, update.settings, error);
}
