/* Holds a run to its baseline. Each breach is reported at the finest place that shows it. */
#include "analyzer/gate/verdict.h"

#include "analyzer/formats/format.h"
#include "analyzer/gate/diff.h"
#include "analyzer/metrics/metric.h"

/* Keeps growth of exactly the tolerance within it, despite rounding. */
#define ROUNDING 1e-9

struct walk {
    struct verdict *verdict;
    const GPtrArray *metrics;
    double *tolerances; /* for each metric */
    unsigned depth, object_depth;
    const struct node *unnamed_file; /* whose objects only the baseline names; or NULL */
};

static double growth(struct node_pair pair, const char *metric)
{
    return node_value(pair.after, metric) - node_value(pair.before, metric);
}

/* Where a file's bytes read grew, the object that took most of them; otherwise NULL. */
static const struct node *main_reader(struct node_pair file, const GArray *objects)
{
    const struct node *reader = NULL;
    double most = 0;

    for (guint i = 0; growth(file, "read_bytes") > 0 && i < objects->len; i++) {
        struct node_pair object = g_array_index(objects, struct node_pair, i);

        if (growth(object, "read_bytes") > most) {
            most = growth(object, "read_bytes");
            reader = pair_node(object);
        }
    }
    return reader;
}

/* A saved report does not name formats, so a file whose name tells none may be of any. */
static uint32_t read_ahead_in(const struct node *file)
{
    const struct file_format *known = file->format ? file->format : format_by_extension(file->name);
    uint32_t most = 0;

    for (const struct file_format *const *format = FILE_FORMATS; *format; format++)
        if (!known || *format == known)
            most = MAX(most, (*format)->habits.most_read_ahead);
    return most;
}

/*
 * A library may read `slack` bytes past a structure, into whatever lies next. When one object
 * changes, others move, and their bytes shift by that much though they are read as before.
 */
static bool is_bystander(struct node_pair object, const struct node *reader, double slack)
{
    return slack && pair_node(object) != reader && growth(object, "reads") <= 0 &&
           growth(object, "load_bytes") <= 0 && growth(object, "read_bytes") <= slack &&
           growth(object, "unique_bytes") <= slack;
}

enum found {
    FOUND_BREACH = 1,
    FOUND_IMPROVEMENT = 2,
};

/* `found` has, for each metric, what was reported below this place. */
static void judge_figures(const struct walk *walk, struct node_pair pair, uint8_t *found)
{
    for (guint i = 0; i < walk->metrics->len; i++) {
        const char *metric = walk->metrics->pdata[i];
        struct change change = change_of(pair, metric);
        double before = change.before, after = change.after;
        double allowed = fabs(before) * walk->tolerances[i] * (1 + ROUNDING);
        bool vanished = pair.after && isnan(after) && !isnan(before);
        bool is_object = walk->object_depth && pair_node(pair)->depth >= walk->object_depth;

        if (!(found[i] & FOUND_BREACH) && (vanished || after - before > allowed)) {
            g_array_append_val(walk->verdict->breaches, change);
            found[i] |= FOUND_BREACH;
        } else if (!found[i] && !is_object && before - after > allowed) {
            g_array_append_val(walk->verdict->improvements, change);
            found[i] |= FOUND_IMPROVEMENT;
        }
    }
}

static GArray *comparable_children(struct walk *walk, struct node_pair pair)
{
    if (pair_node(pair)->depth == walk->depth)
        return NULL;
    if (!pair.after || !pair_lacks_objects(walk->verdict->run, pair))
        return pair_children(pair);
    if (!pair.after->children && !walk->verdict->is_running)
        walk->unnamed_file = pair.after;
    else
        strings_add(walk->verdict->warnings,
                    "%s: does not name the objects of %s in %s, so only the "
                    "file as a whole is gated",
                    (pair.after->children ? walk->verdict->baseline : walk->verdict->run)->source,
                    pair.after->name, pair.after->parent->name);
    return NULL;
}

static void judge(struct walk *walk, struct node_pair pair, uint8_t *found_above)
{
    uint8_t found[SNAPSHOT_METRIC_LIMIT] = {0};
    g_autoptr(GArray) children = comparable_children(walk, pair);
    bool has_objects = children && pair_node(pair)->depth + 1 == walk->object_depth;
    const struct node *reader = has_objects ? main_reader(pair, children) : NULL;
    double slack = has_objects ? read_ahead_in(pair_node(pair)) : 0;

    for (guint i = 0; children && i < children->len; i++) {
        struct node_pair child = g_array_index(children, struct node_pair, i);

        if (!child.after && child.before->depth == 1 && walk->verdict->is_partial)
            continue;
        if (!has_objects || !is_bystander(child, reader, slack))
            judge(walk, child, found);
    }
    if (pair_node(pair)->parent || !walk->verdict->is_partial)
        judge_figures(walk, pair, found);
    for (guint i = 0; found_above && i < walk->metrics->len; i++)
        found_above[i] |= found[i];
}

static double tolerance_for(const GArray *tolerances, const char *metric)
{
    const struct tolerance *chosen = NULL;

    FOR_EACH(const struct tolerance, tolerance, tolerances)
        if (tolerance->metric ? strcmp(tolerance->metric, metric) == 0 : !chosen || !chosen->metric)
            chosen = tolerance;
    return chosen ? chosen->fraction : 0;
}

bool check_measured_alike(const struct snapshot *baseline, const struct snapshot *run,
                          const GPtrArray *metrics, GError **error)
{
    if (!snapshots_comparable(baseline, run, error))
        return false;
    if (snapshot_key_count(run) < snapshot_key_count(baseline)) {
        g_autofree char *keys = g_strjoinv(",", (char **)baseline->keys);
        return fail(error, "%s: is less detailed than %s; check the trace, or a report --by %s",
                    run->source, baseline->source, keys);
    }
    if (!snapshots_load_alike(baseline, run, error))
        return false;
    FOR_EACH_POINTER(const char, metric, metrics) {
        if (!snapshot_has_metric(baseline, metric))
            return fail(error, "%s: has no %s to compare with; add it with --update",
                        baseline->source, metric);
        if (!snapshot_has_metric(run, metric) && run->total.children)
            return fail(error, "%s: has no %s, which %s gates", run->source, metric,
                        baseline->source);
    }
    return true;
}

bool check_layouts_for_baseline(const struct snapshot *run, const struct snapshot *baseline,
                                const GPtrArray *metrics, GError **error)
{
    for (guint i = 0; i < metrics->len; i++)
        if (metric_rests_on_layouts(metrics->pdata[i]))
            return snapshot_check_layouts(run, error);
    return !snapshot_is_by_layout(baseline) || snapshot_check_layouts(run, error);
}

bool verdict_apply_baseline(struct verdict *verdict, const struct snapshot *baseline,
                            const GPtrArray *metrics, const GArray *tolerances, GError **error)
{
    if (!check_measured_alike(baseline, verdict->run, metrics, error) ||
        (!verdict->is_running &&
         !check_layouts_for_baseline(verdict->run, baseline, metrics, error)))
        return false;

    double fractions[SNAPSHOT_METRIC_LIMIT];
    struct walk walk = {verdict,
                        metrics,
                        fractions,
                        snapshot_key_count(baseline),
                        snapshot_depth_of(baseline, "object"),
                        NULL};

    for (guint i = 0; i < metrics->len; i++)
        fractions[i] = tolerance_for(tolerances, metrics->pdata[i]);
    verdict->baseline = baseline;
    verdict_find_vanished(verdict);
    judge(&walk, (struct node_pair){&baseline->total, &verdict->run->total}, NULL);
    changes_sort(verdict->breaches);
    changes_sort(verdict->improvements);
    return !walk.unnamed_file ||
           fail(error,
                "%s: cannot pass: %s gates the objects of %s, which this run cannot name; check "
                "while the file is as it was recorded, or --update if it has none",
                verdict->run->source, baseline->source, walk.unnamed_file->name);
}
