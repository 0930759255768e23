#include "analyzer/gate/measure.h"

#include "analyzer/base/error.h"
#include "analyzer/formats/calls.h"
#include "analyzer/gate/file_names.h"
#include "analyzer/gate/metric.h"
#include "analyzer/report/report.h"
#include "analyzer/simulate/replay.h"
#include "analyzer/timeline/power.h"
#include "analyzer/timeline/windows.h"

#include <math.h>

struct survey {
    struct snapshot *snapshot;
    const struct trace *trace;
    const struct measuring *how;
    GHashTable *file_names; /* path -> portable name */
};

static void add_counts(struct snapshot *snapshot, struct node *node,
                       const struct report_counts *counts)
{
    const struct {
        const char *metric;
        uint64_t value;
        bool applies;
    } figures[] = {
        {"reads", counts->reads, true},
        {"distinct_reads", counts->distinct_reads, true},
        {"read_bytes", counts->read_bytes, true},
        {"loads", counts->loads, true},
        {"load_bytes", counts->load_bytes, true},
        {"unique_bytes", counts->unique_bytes, true},
        {"ranges", counts->ranges, true},
        {"metadata_bytes", counts->kind_bytes[LAYOUT_METADATA], counts->has_layout},
        {"raw_bytes", counts->kind_bytes[LAYOUT_RAW], counts->has_layout},
        {"unattributed_bytes", counts->kind_bytes[LAYOUT_UNATTRIBUTED], counts->has_layout},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        if (figures[i].applies)
            snapshot_add(snapshot, node, figures[i].metric, (double)figures[i].value);
}

/* Counts by the snapshot's first `depth` keys. */
static struct report *count_by(const struct survey *survey, unsigned depth, GError **error)
{
    struct report_request request = {.filter.paths = survey->how->paths};

    for (unsigned i = 0; i < depth; i++)
        report_request_add_key(&request, survey->snapshot->keys[i]);
    if (request.key_count != depth) {
        error_set(error, ERROR_INPUT, "%s: a trace has no rows by %s", survey->trace->path,
                  survey->snapshot->keys[0]);
        return NULL;
    }
    return report_build(survey->trace, &request, error);
}

static void add_rows(const struct survey *survey, const struct report *report, bool only_mapped)
{
    for (guint i = 0; i < report->rows->len; i++) {
        const struct report_row *row = report_row(report, i);
        struct node *node = &survey->snapshot->total;

        if (only_mapped && !row->counts.has_layout)
            continue;
        for (unsigned key = 0; key < report->key_count; key++) {
            const char *name = report->keys[key] == KEY_FILE
                                   ? g_hash_table_lookup(survey->file_names, row->keys[key])
                                   : NULL;

            node = snapshot_child(survey->snapshot, node, name ? name : row->keys[key]);
        }
        add_counts(survey->snapshot, node, &row->counts);
    }
}

static GHashTable *name_files(const struct report *report, const char *const *folds)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (guint i = 0; i < report->files->len; i++)
        g_ptr_array_add(paths,
                        (char *)trace_file(report->trace, report_file(report, i)->file)->path);
    return portable_names(paths, folds);
}

/* A phase that read nothing still exists, and a budget may say that it has to stay so. */
static void add_phases(const struct survey *survey, const struct report *report)
{
    struct snapshot *snapshot = survey->snapshot;
    guint count = survey->trace->phases->len;

    snapshot_add(snapshot, &snapshot->total, METRIC_TIME, (double)report->phase_ns[count]);
    for (guint i = 0; i < count && snapshot_depth_of(snapshot, "phase") == 1; i++) {
        const struct trace_phase *phase = trace_phase(survey->trace, i);

        if (!phase->is_marked && i != TRACE_MAIN_PHASE &&
            !node_child(&snapshot->total, phase->name))
            continue;

        struct node *node = snapshot_child(snapshot, &snapshot->total, phase->name);
        for (guint j = 0; !node->children && j < snapshot->metrics->len; j++)
            if (metric_is_tally(snapshot->metrics->pdata[j]))
                snapshot_add(snapshot, node, snapshot->metrics->pdata[j], 0);
        if (!phase->is_inferred)
            snapshot_add(snapshot, node, METRIC_TIME, (double)report->phase_ns[i]);
    }
}

static void add_joules(struct snapshot *snapshot, struct node *node, double joules)
{
    if (!isnan(joules))
        snapshot_add(snapshot, node, "energy_joules", joules);
}

static void add_energy(const struct survey *survey, const struct trace_selection *selection)
{
    if (survey->trace->samples->len == 0)
        return;
    struct snapshot *snapshot = survey->snapshot;
    g_autoptr(Timeline) timeline = timeline_new(survey->trace);
    g_autoptr(PhaseWindows) windows = phase_windows_new(selection);
    add_joules(snapshot, &snapshot->total, timeline_joules(timeline, windows->total));
    for (guint i = 0; i < windows->of_phase->len && snapshot_depth_of(snapshot, "phase") == 1;
         i++) {
        const char *name = trace_phase(survey->trace, i)->name;
        if (node_child(&snapshot->total, name))
            add_joules(snapshot, snapshot_child(snapshot, &snapshot->total, name),
                       timeline_joules(timeline, windows->of_phase->pdata[i]));
    }
}

static struct node *node_of_account(const struct survey *survey, const struct account *account)
{
    struct snapshot *snapshot = survey->snapshot;
    struct node *node = &snapshot->total;

    if (snapshot_depth_of(snapshot, "phase"))
        node = snapshot_child(snapshot, node, account->phase);
    if (snapshot_depth_of(snapshot, "file"))
        node =
            snapshot_child(snapshot, node, g_hash_table_lookup(survey->file_names, account->path));
    return node;
}

static void add_traffic(struct snapshot *snapshot, struct node *node, struct traffic traffic)
{
    snapshot_add(snapshot, node, "requests", (double)traffic.requests);
    snapshot_add(snapshot, node, "fetched_bytes", (double)traffic.bytes);
}

static bool add_requests(const struct survey *survey, struct trace_selection *selection,
                         GError **error)
{
    g_autoptr(Simulation) simulation = simulation_new(survey->how->client, 1);

    if (!replay_trace(simulation, selection, ACCOUNT_BY_PHASE_AND_FILE, error))
        return false;
    for (uint32_t i = 0; i < simulation->accounts->len; i++) {
        struct node *node = node_of_account(survey, simulation_account(simulation, i));

        if (node->parent)
            add_traffic(survey->snapshot, node, simulation_traffic(simulation, 0, i));
    }
    add_traffic(survey->snapshot, &survey->snapshot->total, simulation_total(simulation, 0));
    return true;
}

static void add_standing(struct snapshot *snapshot, const struct trace_selection *selection)
{
    const struct trace *trace = selection->trace;

    warnings_add_all(snapshot->warnings, selection->warnings);
    snapshot->incomplete = !selection->complete;
    snapshot->mismatch = g_strdup(selection->mismatch);
    if (!trace->exit.known)
        snapshot->failure = g_strdup(FAILURE_NO_EXIT);
    else if (trace_exit_failed(trace->exit))
        snapshot->failure = trace_exit_describe(trace->exit);
    snapshot->loads = trace->approximate ? "page" : trace->traces_loads ? "exact" : "off";
}

/* A file's ranges are not the sum of its objects', so those take a count of their own. */
static bool add_objects(const struct survey *survey, GError **error)
{
    g_autoptr(Report) report = count_by(survey, snapshot_key_count(survey->snapshot), error);

    if (report)
        add_rows(survey, report, true);
    return report != NULL;
}

static bool survey_trace(struct survey *survey, GError **error)
{
    struct snapshot *snapshot = survey->snapshot;
    bool objects_apart = snapshot_ends_in_objects_of_files(snapshot);
    g_autoptr(Report) report =
        count_by(survey, snapshot_key_count(snapshot) - objects_apart, error);

    if (!report)
        return false;

    g_autoptr(GHashTable) file_names = name_files(report, survey->how->folds);
    survey->file_names = file_names;
    add_counts(snapshot, &snapshot->total, &report->total);
    add_rows(survey, report, false);
    if (objects_apart && report->total.has_layout && !add_objects(survey, error))
        return false;
    if (survey->how->client && !add_requests(survey, report->selection, error))
        return false;
    snapshot_roll_up(snapshot);
    add_phases(survey, report);
    add_energy(survey, report->selection);
    add_standing(snapshot, report->selection);
    return true;
}

struct snapshot *measure_trace(const char *path, const struct measuring *how, GError **error)
{
    static const char *const usual_keys[] = {"phase", "file", "object", NULL};
    g_autoptr(Trace) trace = formats_open_trace(path, error);
    g_autoptr(Snapshot) snapshot = snapshot_new(path, SNAPSHOT_READS);

    if (!trace || !snapshot_set_keys(snapshot, how->keys ? how->keys : usual_keys, error) ||
        !survey_trace(&(struct survey){snapshot, trace, how, NULL}, error))
        return NULL;
    return g_steal_pointer(&snapshot);
}
