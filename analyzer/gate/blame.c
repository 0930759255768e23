#include "analyzer/gate/blame.h"

#include "analyzer/metrics/metric.h"

/* NULL if that cannot be had; the changes then stand without their callers. */
static struct snapshot *measure_callers(const struct snapshot *snapshot, struct measuring how)
{
    const char *keys[SNAPSHOT_KEY_LIMIT + 2] = {"caller"};

    if (!snapshot->has_stacks || snapshot_depth_of(snapshot, "caller"))
        return NULL;
    memcpy(keys + 1, snapshot->keys, sizeof snapshot->keys);
    how.keys = keys;
    how.client = NULL;
    how.join_scan = NULL;
    return measure(snapshot->source, &how, NULL);
}

static void blame(struct change *change, const struct snapshot *callers)
{
    const struct node *place = &callers->total;
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    /* Simulated requests have no callers of their own. */
    const char *metric = node_has_figure(place, change->metric) ? change->metric : "bytes";
    double most = 0;

    if (change_is_vanishing(change) || !metric_is_tally(change->metric))
        return;
    for (size_t i = 0; i < SNAPSHOT_KEY_LIMIT && change->keys[i]; i++)
        place = node_child(place, change->keys[i]);
    node_collect(lines, place, snapshot_depth_of(callers, "caller"));
    FOR_EACH_POINTER(const struct node, line, lines) {
        double *sum = g_hash_table_lookup(sums, line->name);

        if (!sum)
            g_hash_table_insert(sums, (char *)line->name, sum = g_new0(double, 1));
        *sum += node_figure(line, metric);
        if (*sum > most) {
            most = *sum;
            change->caller = g_intern_string(line->name);
        }
    }
}

static void blame_spendings(struct verdict *verdict, const struct snapshot *snapshot,
                            const struct measuring *how, struct snapshot **callers)
{
    FOR_EACH(struct spending, spending, verdict->spendings) {
        if (spending->snapshot != snapshot || !spending_exceeds(spending))
            continue;
        if (!*callers && !(*callers = measure_callers(snapshot, *how)))
            return;
        blame(&spending->largest, *callers);
    }
}

void verdict_blame(struct verdict *verdict, const struct measuring *how)
{
    g_autoptr(Snapshot) callers =
        verdict->breaches->len ? measure_callers(verdict->run, *how) : NULL;

    for (guint i = 0; callers && i < verdict->breaches->len; i++)
        blame(&g_array_index(verdict->breaches, struct change, i), callers);
    blame_spendings(verdict, verdict->run, how, &callers);
    FOR_EACH_POINTER(const struct recount, recount, verdict->recounts) {
        g_autoptr(Snapshot) own = NULL;

        blame_spendings(verdict, recount->snapshot, &recount->how, &own);
    }
}

/* A change is explained by the side that has more. */
void diff_blame(struct diff *diff, const struct measuring *how)
{
    for (int grew = false; grew <= true; grew++) {
        g_autoptr(Snapshot) callers = NULL;

        FOR_EACH(struct change, change, diff->changes) {
            if ((change->after > change->before) != grew)
                continue;
            if (!callers && !(callers = measure_callers(grew ? diff->after : diff->before, *how)))
                break;
            blame(change, callers);
        }
    }
}
