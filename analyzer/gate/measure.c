#include "analyzer/gate/measure.h"

#include "analyzer/formats/calls.h"
#include "analyzer/gate/partial.h"
#include "analyzer/report/report.h"
#include "analyzer/simulate/simulation.h"
#include "analyzer/timeline/timeline.h"

struct measurement {
    struct snapshot *snapshot;
    const struct trace *trace;
    const struct measuring *how;
    GHashTable *file_names; /* path -> portable name */
};

static void add_counts(const struct measurement *measurement, struct node *node,
                       const struct report_counts *counts)
{
    const struct trace *trace = measurement->trace;

    for (unsigned i = 0; i < ROW_METRIC_COUNT; i++) {
        const struct metric *metric = &METRICS[i];
        bool is_simulated = metric->need == NEEDS_CLIENT && measurement->how->client;

        if (!metric->derive && !is_simulated && metric_applies(metric, trace, counts) &&
            counts_hold(counts, trace, i))
            snapshot_add(measurement->snapshot, node, metric->name, (double)counts->of[i]);
    }
}

static struct node *add_row(const struct measurement *measurement, const struct report *report,
                            const struct report_row *row)
{
    struct node *node = &measurement->snapshot->total;

    for (unsigned key = 0; key < KEY_COUNT && row->keys[key]; key++) {
        const char *name = report->keys[key] == KEY_FILE
                               ? g_hash_table_lookup(measurement->file_names, row->keys[key])
                               : NULL;

        node = snapshot_child(measurement->snapshot, node, name ? name : row->keys[key]);
    }
    add_counts(measurement, node, &row->counts);
    return node;
}

/* A file's ranges are not the sum of its objects', so files are subtotals with their own counts. */
static void add_rows(const struct measurement *measurement, const struct report *report)
{
    g_autofree const struct layout **layouts =
        g_new0(const struct layout *, report->trace->files->len);

    FOR_EACH(const struct report_file, file, report->files) {
        layouts[file->file] = file->layout;
        if (file->layout_fault && !measurement->snapshot->layout_fault)
            measurement->snapshot->layout_fault = g_strdup(file->layout_fault);
    }
    FOR_EACH(const struct report_row, row, report->subtotals) {
        struct node *file = add_row(measurement, report, row);

        if (layouts[row->file])
            file->format = layouts[row->file]->format;
    }
    for (guint i = 0; i < report->rows->len; i++)
        if (!report->subtotals->len || report_row(report, i)->counts.has_layout)
            add_row(measurement, report, report_row(report, i));
}

/* A phase that read nothing still exists, and a budget may say that it has to stay so. */
static void add_phases(const struct measurement *measurement, const struct report *report)
{
    struct snapshot *snapshot = measurement->snapshot;
    guint count = measurement->trace->phases->len;

    snapshot_add(snapshot, &snapshot->total, METRIC_TIME, (double)report->phase_ns[count]);
    for (guint i = 0; i < count && snapshot_depth_of(snapshot, "phase") == 1; i++) {
        const struct trace_phase *phase = trace_phase(measurement->trace, i);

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

static void add_energy(const struct measurement *measurement,
                       const struct trace_selection *selection)
{
    if (measurement->trace->samples->len == 0)
        return;
    struct snapshot *snapshot = measurement->snapshot;
    g_autoptr(Timeline) timeline = timeline_new(measurement->trace);
    g_autoptr(PhaseWindows) windows = phase_windows_new(selection);
    add_joules(snapshot, &snapshot->total, timeline_joules(timeline, windows->total));
    for (guint i = 0; i < windows->of_phase->len && snapshot_depth_of(snapshot, "phase") == 1;
         i++) {
        const char *name = trace_phase(measurement->trace, i)->name;
        if (node_child(&snapshot->total, name))
            add_joules(snapshot, snapshot_child(snapshot, &snapshot->total, name),
                       timeline_joules(timeline, windows->of_phase->pdata[i]));
    }
}

static struct node *node_of_account(const struct measurement *measurement,
                                    const struct account *account)
{
    struct snapshot *snapshot = measurement->snapshot;
    struct node *node = &snapshot->total;

    if (snapshot_depth_of(snapshot, "phase"))
        node = snapshot_child(snapshot, node, account->phase);
    if (snapshot_depth_of(snapshot, "file"))
        node = snapshot_child(snapshot, node,
                              g_hash_table_lookup(measurement->file_names, account->path));
    return node;
}

static void add_traffic(struct snapshot *snapshot, struct node *node, struct traffic traffic)
{
    snapshot_add(snapshot, node, "requests", (double)traffic.requests);
    snapshot_add(snapshot, node, "fetched_bytes", (double)traffic.bytes);
}

static void add_requests(const struct measurement *measurement, const struct simulation *simulation)
{
    for (uint32_t i = 0; i < simulation->accounts->len; i++) {
        struct node *node = node_of_account(measurement, simulation_account(simulation, i));

        if (node->parent)
            add_traffic(measurement->snapshot, node, simulation_traffic(simulation, 0, i));
    }
    add_traffic(measurement->snapshot, &measurement->snapshot->total,
                simulation_total(simulation, 0));
}

static void add_standing(struct snapshot *snapshot, const struct trace_selection *selection,
                         const struct measuring *how)
{
    const struct trace *trace = selection->trace;

    snapshot->has_stacks = trace->has_stacks;
    snapshot->runtime_names = name_runtime_files(selection, how->folds);
    warnings_add_all(snapshot->warnings, selection->warnings);
    snapshot->incomplete = !selection->complete;
    snapshot->mismatch = g_strdup(selection->mismatch);
    if (!trace->exit.known && !how->is_running)
        snapshot->failure = g_strdup(FAILURE_NO_EXIT);
    else if (trace_exit_failed(trace->exit))
        snapshot->failure = trace_exit_describe(trace->exit);
    snapshot->loads = trace->approximate ? "page" : trace->traces_loads ? "exact" : "off";
}

static bool count(struct measurement *measurement, struct scan *scan, GError **error)
{
    struct snapshot *snapshot = measurement->snapshot;
    const struct measuring *how = measurement->how;
    struct report_request request = {.filter.paths = how->paths,
                                     .filter.with_lookups = how->with_lookups,
                                     .filter.is_running = how->is_running,
                                     .formats = how->formats,
                                     .skip_chunks = true,
                                     .with_subtotals = snapshot_ends_in_objects_of_files(snapshot)};

    for (unsigned i = 0; snapshot->keys[i]; i++)
        report_request_add_key(&request, snapshot->keys[i]);
    if (request.key_count != snapshot_key_count(snapshot))
        return fail(error, "%s: a trace has no rows by %s", snapshot->source, snapshot->keys[0]);

    g_autoptr(Report) report = report_start(scan, &request);
    g_autoptr(Simulation) simulation = how->client ? simulation_new(how->client, 1) : NULL;
    g_autoptr(Replay) replay =
        simulation ? replay_start(scan, simulation, report->selection, ACCOUNT_BY_PHASE_AND_FILE)
                   : NULL;
    if (!scan_run(scan, "Counting", error) || (replay && !replay_finish(replay, error)))
        return false;

    g_autoptr(GHashTable) file_names = name_files(report, how);
    measurement->file_names = file_names;
    snapshot->total.is_simulated = simulation != NULL;
    add_counts(measurement, &snapshot->total, &report->total);
    add_rows(measurement, report);
    if (simulation)
        add_requests(measurement, simulation);
    snapshot_roll_up(snapshot, &snapshot->total);
    add_phases(measurement, report);
    add_energy(measurement, report->selection);
    add_standing(snapshot, report->selection, how);
    if (how->names_by_phase)
        partial_name_files(snapshot, how->names_from, how->folds);
    return true;
}

static struct snapshot *measure_trace(const char *path, const struct measuring *how, GError **error)
{
    static const char *const usual_keys[] = {"phase", "file", "object", NULL};
    g_autoptr(Trace) trace = formats_open_trace(path, error);
    g_autoptr(Snapshot) snapshot = snapshot_new(path, SNAPSHOT_READS);

    if (!trace || !snapshot_set_keys(snapshot, how->keys ? how->keys : usual_keys, error))
        return NULL;

    struct measurement measurement = {snapshot, trace, how, NULL};
    g_autoptr(Scan) scan = scan_new(trace);
    if (how->join_scan)
        how->join_scan(how->join_context, scan, g_steal_pointer(&trace));
    return count(&measurement, scan, error) ? g_steal_pointer(&snapshot) : NULL;
}

bool metric_counts_lookups(const char *metric)
{
    return metric_named(metric)->asked_by == ASKED_AS_LOOKUPS || metric_is(metric, "lookup_ns");
}

bool measures_as_trace(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

struct snapshot *measure(const char *path, const struct measuring *how, GError **error)
{
    if (measures_as_trace(path))
        return measure_trace(path, how, error);

    g_autoptr(Input) input = input_open(path, error);
    if (!input)
        return NULL;
    if (how->client)
        return fail_null(error, "%s: is not a trace, so its requests cannot be simulated", path);
    return measure_saved(input, how->folds, error);
}
