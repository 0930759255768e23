#include "analyzer/gate/saved.h"

#include "analyzer/base/error.h"
#include "analyzer/gate/file_names.h"
#include "analyzer/streams/ib_trace/statistics.h"

#include <math.h>

bool read_named_rows(struct snapshot *snapshot, yajl_val root, const char *member, GError **error)
{
    yajl_val rows = json_member(root, member, yajl_t_array);

    for (size_t i = 0; rows && i < rows->u.array.len; i++) {
        yajl_val row = rows->u.array.values[i];
        const char *name = json_member_string(row, "name");

        if (!name)
            return fail(error, "%s: item %zu of \"%s\" has no name", snapshot->source, i + 1,
                        member);
        if (!json_add_figures(snapshot, snapshot_child(snapshot, &snapshot->total, name), row,
                              error))
            return false;
    }
    return true;
}

static void add_stage_of_requests(struct snapshot *snapshot, yajl_val requests, const char *stage)
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));

    for (size_t i = 0; i < requests->u.array.len; i++) {
        yajl_val value = json_member(requests->u.array.values[i], stage, yajl_t_number);

        if (YAJL_IS_DOUBLE(value) && fabs(value->u.number.d) <= FIGURE_LIMIT)
            g_array_append_val(values, value->u.number.d);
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

/* JSON from the script that ib-trace replaces has only the requests, and no stages. */
bool read_saved_ib_trace(struct snapshot *snapshot, yajl_val root, GError **error)
{
    yajl_val requests = json_member(root, "requests", yajl_t_array);

    snapshot->keys[0] = "stage";
    if (requests && !json_member(root, "stages", yajl_t_array))
        for (size_t i = 0; i < IB_STAGE_COUNT; i++)
            add_stage_of_requests(snapshot, requests, ib_stages[i].name);
    return read_named_rows(snapshot, root, "stages", error) &&
           json_add_figures(snapshot, &snapshot->total, json_member(root, "summary", yajl_t_object),
                            error);
}

bool read_saved_kernels(struct snapshot *snapshot, yajl_val root, GError **error)
{
    snapshot->keys[0] = "kernel";
    return read_named_rows(snapshot, root, "rows", error) &&
           json_add_figures(snapshot, &snapshot->total, json_member(root, "total", yajl_t_object),
                            error);
}

/* Temperatures do not add up, so the total holds each metric's highest value in any file. */
static void add_peaks(struct snapshot *snapshot)
{
    for (guint i = 0; i < snapshot->metrics->len; i++) {
        const char *metric = snapshot->metrics->pdata[i];
        double peak = NAN;

        FOR_EACH_CHILD(each, &snapshot->total)
            peak = fmax(peak, node_value(g_tree_node_value(each), metric));
        snapshot_add(snapshot, &snapshot->total, metric, peak);
    }
}

bool read_saved_spyre(struct snapshot *snapshot, yajl_val root, const char *const *folds,
                      GError **error)
{
    yajl_val files = json_member(root, "files", yajl_t_array);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    snapshot->keys[0] = "file";
    for (size_t i = 0; files && i < files->u.array.len; i++) {
        const char *path = json_member_string(files->u.array.values[i], "path");

        if (!path || !json_member(files->u.array.values[i], "metrics", yajl_t_object))
            return fail(error, "%s: item %zu of \"files\" lacks its path or its metrics",
                        snapshot->source, i + 1);
        g_ptr_array_add(paths, (char *)path);
    }

    g_autoptr(GHashTable) names = portable_names(paths, folds);
    for (guint i = 0; files && i < paths->len; i++) {
        const char *name = g_hash_table_lookup(names, paths->pdata[i]);

        if (!json_add_figures(snapshot, snapshot_child(snapshot, &snapshot->total, name),
                              json_member(files->u.array.values[i], "metrics", yajl_t_object),
                              error))
            return false;
    }
    add_peaks(snapshot);
    return true;
}
