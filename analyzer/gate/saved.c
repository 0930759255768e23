/* Reads the JSON that report, ib-trace, kernels or spyre wrote. */
#include "analyzer/gate/measure.h"

#include "analyzer/gate/baseline.h"
#include "analyzer/metrics/metric.h"
#include "analyzer/streams/ib_trace/log.h"

/* Far above any real figure, and low enough that no sum of them is infinite. */
#define FIGURE_LIMIT 1e30

bool read_figures(struct snapshot *snapshot, struct node *node, json_t *object, GError **error)
{
    const char *metric;
    json_t *value;

    json_object_foreach(object, metric, value) {
        if (json_is_string(value) &&
            (metric_is_tally(metric) || snapshot_has_metric(snapshot, metric)))
            return fail(error, "%s: the %s of %s is text, not a number", snapshot->source, metric,
                        node->name);
        if (!json_is_real(value) || metric_named(metric)->unit == UNIT_RATIO)
            continue;
        if (fabs(json_real_value(value)) > FIGURE_LIMIT)
            return fail(error, "%s: the %s of %s is out of range: the limit is %g",
                        snapshot->source, metric, node->name, FIGURE_LIMIT);
        if (!snapshot_add(snapshot, node, metric, json_real_value(value)))
            return fail(error, "%s: has more than the limit of %d kinds of figure",
                        snapshot->source, SNAPSHOT_METRIC_LIMIT);
    }
    return true;
}

/* Adds each object in the array `member`, if there is one, as a row under its "name". */
static bool read_named_rows(struct snapshot *snapshot, json_t *root, const char *member,
                            GError **error)
{
    json_t *rows = json_member(root, member, JSON_ARRAY);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *name = json_member_string(row, "name");

        if (!name)
            return fail(error, "%s: item %zu of \"%s\" has no name", snapshot->source, i + 1,
                        member);
        if (!read_figures(snapshot, snapshot_child(snapshot, &snapshot->total, name), row, error))
            return false;
    }
    return true;
}

static void add_stage_of_requests(struct snapshot *snapshot, json_t *requests, const char *stage)
{
    g_autoptr(GArray) values = array_of(double);

    for (size_t i = 0; i < json_array_size(requests); i++) {
        json_t *value = json_member(json_array_get(requests, i), stage, JSON_REAL);

        if (value && fabs(json_real_value(value)) <= FIGURE_LIMIT)
            g_array_append_vals(values, &(double){json_real_value(value)}, 1);
    }
    if (values->len == 0)
        return;

    struct ib_distribution times = ib_distribution_of(values);
    struct node *node = snapshot_child(snapshot, &snapshot->total, stage);
    const struct figure figures[] = {
        {"count", (double)times.count}, {"mean_ms", times.mean}, {"p50_ms", times.p50},
        {"p95_ms", times.p95},          {"p99_ms", times.p99},   {"max_ms", times.max},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        snapshot_add(snapshot, node, figures[i].metric, figures[i].value);
}

/* One that has the name of a stage, a phase or the total is "custom:NAME". */
static bool read_custom_stage(struct snapshot *snapshot, const char *name, json_t *figures,
                              GError **error)
{
    bool is_taken = node_child(&snapshot->total, name) || strcmp(name, "total") == 0;
    g_autofree char *free_name = g_strconcat(is_taken ? "custom:" : "", name, NULL);

    return read_figures(snapshot, snapshot_child(snapshot, &snapshot->total, free_name), figures,
                        error);
}

/* ib-trace has them by name, and a report as rows. */
static bool read_custom_stages(struct snapshot *snapshot, json_t *root, GError **error)
{
    json_t *stages = json_object_get(root, "custom_stages"), *figures;
    const char *name;
    size_t index;

    json_object_foreach(stages, name, figures) {
        if (!read_custom_stage(snapshot, name, figures, error))
            return false;
    }
    json_array_foreach(stages, index, figures)
    {
        name = json_member_string(figures, "name");
        if (name && !read_custom_stage(snapshot, name, figures, error))
            return false;
    }
    return true;
}

/* JSON from the script that ib-trace replaces has only the requests, and no stages. */
static bool read_saved_ib_trace(struct snapshot *snapshot, json_t *root, GError **error)
{
    json_t *requests = json_member(root, "requests", JSON_ARRAY);

    snapshot->keys[0] = "stage";
    if (requests && !json_member(root, "stages", JSON_ARRAY))
        for (size_t i = 0; i < IB_STAGE_COUNT; i++)
            add_stage_of_requests(snapshot, requests, ib_stages[i].name);
    return read_named_rows(snapshot, root, "stages", error) &&
           read_custom_stages(snapshot, root, error) &&
           read_figures(snapshot, &snapshot->total, json_member(root, "summary", JSON_OBJECT),
                        error);
}

/* Temperatures do not add up, so the total holds each metric's highest value in any file. */
static void add_peaks(struct snapshot *snapshot)
{
    FOR_EACH_POINTER(const char, metric, snapshot->metrics) {
        double peak = NAN;

        FOR_EACH_CHILD(each, &snapshot->total)
            peak = fmax(peak, node_value(g_tree_node_value(each), metric));
        snapshot_add(snapshot, &snapshot->total, metric, peak);
    }
}

static bool read_saved_devices(struct snapshot *snapshot, json_t *root, const char *const *folds,
                               GError **error)
{
    json_t *files = json_member(root, "files", JSON_ARRAY);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    snapshot->keys[0] = "file";
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path = json_member_string(json_array_get(files, i), "path");

        if (!path || !json_member(json_array_get(files, i), "metrics", JSON_OBJECT))
            return fail(error, "%s: item %zu of \"files\" lacks its path or its metrics",
                        snapshot->source, i + 1);
        g_ptr_array_add(paths, (char *)path);
    }

    g_autoptr(GHashTable) names = portable_names(paths, folds);
    for (guint i = 0; files && i < paths->len; i++) {
        const char *name = g_hash_table_lookup(names, paths->pdata[i]);

        if (!read_figures(snapshot, snapshot_child(snapshot, &snapshot->total, name),
                          json_member(json_array_get(files, i), "metrics", JSON_OBJECT), error))
            return false;
    }
    add_peaks(snapshot);
    return true;
}

/* By its "command", or else by its members, since the scripts that came before wrote none. */
static bool recognise(json_t *root, enum snapshot_kind *kind)
{
    const char *command = json_member_string(root, "command");

    if (command)
        return snapshot_kind_named(command, kind);
    if (json_member(root, "observations", JSON_OBJECT))
        *kind = SNAPSHOT_IB_TRACE;
    else if (json_member(root, "by", JSON_STRING))
        *kind = SNAPSHOT_READS;
    else if (json_member(root, "files", JSON_ARRAY))
        *kind = SNAPSHOT_DEVICES;
    else
        return false;
    return true;
}

static bool check_saved(const char *name, json_t *root, enum snapshot_kind *kind, GError **error)
{
    json_t *schema = json_member(root, "schema", JSON_REAL);

    if (json_object_get(root, BASELINE_MARK))
        return fail(error, "%s: is a baseline, which goes after check's --baseline", name);
    if (schema && json_real_value(schema) != 1)
        return fail(error, "%s: has schema %g, and this readscope reads schema 1", name,
                    json_real_value(schema));
    return recognise(root, kind) ||
           fail(error, "%s: is neither a trace nor the JSON of report, ib-trace, kernels or spyre",
                name);
}

static bool read_saved(struct snapshot *snapshot, json_t *root, const char *const *folds,
                       GError **error)
{
    json_t *warnings = json_member(root, "warnings", JSON_ARRAY);

    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            g_ptr_array_add(snapshot->warnings,
                            g_strdup(json_string_value(json_array_get(warnings, i))));
    switch (snapshot->kind) {
    case SNAPSHOT_IB_TRACE:
        return read_saved_ib_trace(snapshot, root, error);
    case SNAPSHOT_KERNELS:
        snapshot->keys[0] = "kernel";
        snapshot->incomplete = json_member(root, "complete", JSON_FALSE) != NULL;
        return read_named_rows(snapshot, root, "rows", error) &&
               read_figures(snapshot, &snapshot->total, json_member(root, "total", JSON_OBJECT),
                            error);
    case SNAPSHOT_DEVICES:
        return read_saved_devices(snapshot, root, folds, error);
    default:
        return read_saved_report(snapshot, root, folds, error) &&
               (snapshot_depth_of(snapshot, "phase") != 1 ||
                (read_named_rows(snapshot, root, "stages", error) &&
                 read_custom_stages(snapshot, root, error)));
    }
}

struct snapshot *measure_saved(struct input *input, const char *const *folds, GError **error)
{
    json_auto_t *root = json_read(input, error);
    enum snapshot_kind kind;

    if (!root || !check_saved(input_name(input), root, &kind, error))
        return NULL;

    g_autoptr(Snapshot) snapshot = snapshot_new(input_name(input), kind);
    return read_saved(snapshot, root, folds, error) ? g_steal_pointer(&snapshot) : NULL;
}
