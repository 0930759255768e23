/* Builds a report: plans each file, has the scan tally the events, and gathers the results. */
#include "analyzer/formats/format.h"
#include "analyzer/report/requests.h"
#include "analyzer/report/tally.h"

static const int MOST_STRIPS = 256;

static struct report *report_new(const struct trace *trace, const struct report_request *request)
{
    struct report *report = on_heap(
        (struct report){.trace = trace, .selection = trace_select(trace, &request->filter)});
    for (unsigned i = 0; i < request->key_count; i++)
        if (!report_has_key(report, request->keys[i]))
            report->keys[report->key_count++] = request->keys[i];
    if (!report->key_count)
        report->keys[report->key_count++] = KEY_PHASE;
    report->sizes_objects = request->sizes_objects && report_has_key(report, KEY_OBJECT);
    report->only_unused = request->only_unused;
    report->rows = array_of(struct report_row);
    report->subtotals = array_of(struct report_row);
    report->files = array_of(struct report_file);
    report->chunk_uses = array_of(struct chunk_use);
    report->phase_ns = trace_phase_times(report->selection);
    report->names = names_new();
    report->strings = g_string_chunk_new(64 << 10);
    report->layouts = pointers_freed_by(layout_free);
    report->strips = pointers_freed_by(g_free);
    return report;
}

static void tally_free(struct tally *tally)
{
    tally_part_free(tally->sum);
    coverage_free(tally->coverage);
    rows_clear(&tally->rows);
    for (uint32_t i = 0; i < tally->report->trace->files->len; i++) {
        free_all(tally->files[i].covered, tally->files[i].loaded, tally->files[i].names);
        g_clear_pointer(&tally->files[i].chunks, chunk_tally_free);
    }
    free_all(tally->files, tally);
}

void report_free(struct report *report)
{
    if (!report)
        return;
    g_clear_pointer(&report->tally, tally_free);
    g_clear_pointer(&report->request_log, request_log_free);
    trace_selection_free(report->selection);
    free_all(report->rows, report->subtotals, report->files, report->chunk_uses, report->phase_ns);
    names_clear(&report->names);
    free_all(report->strings, report->layouts, report->strips, report);
}

static int compare_bytes(const void *a, const void *b, void *data)
{
    const struct trace *trace = data;
    return COMPARE(trace_file(trace, *(const uint32_t *)b)->bytes,
                   trace_file(trace, *(const uint32_t *)a)->bytes);
}

/* The indexes of the chosen files that have events, busiest first. */
static GArray *list_files(const struct report *report)
{
    GArray *files = array_of(uint32_t);
    for (uint32_t i = 0; i < report->trace->files->len; i++)
        if (report->selection->files[i] == PATH_KEPT && trace_file(report->trace, i)->event_count)
            g_array_append_val(files, i);
    g_array_sort_with_data(files, compare_bytes, (void *)report->trace);
    return files;
}

/* Its unique bytes are those of the track's cells. */
static void plan_strip(struct report *report, struct file_plan *plan, struct track *track,
                       unsigned cells)
{
    uint64_t size = MAX(track->file->size, track->file->furthest_end);
    if (!size)
        return;
    struct coverage_strip *strip = g_malloc0(sizeof *strip + 3 * sizeof(uint64_t) * cells);
    strip->size = size;
    strip->cell_size = (size - 1) / cells + 1;
    strip->cell_count = track->cell_count = (size - 1) / strip->cell_size + 1;
    strip->touched_bytes = (uint64_t *)(strip + 1);
    strip->unique_bytes = track->cells = strip->touched_bytes + cells;
    strip->again_bytes = track->cells_again = strip->unique_bytes + cells;
    for (unsigned i = 1; i <= strip->cell_count; i++)
        track->cells[i - 1] = i < strip->cell_count ? i * strip->cell_size : size;
    g_ptr_array_add(report->strips, strip);
    plan->strip = strip;
    plan->cells_per_byte = UINT64_MAX / strip->cell_size;
}

static struct track *add_track(struct tally *tally, const struct trace_file *file)
{
    struct track *track = on_heap((struct track){.file = file});
    coverage_add_track(tally->coverage, track);
    return track;
}

static void plan_file(struct tally *tally, uint32_t index, bool with_strip)
{
    struct report *report = tally->report;
    const struct report_request *request = &tally->request;
    const struct trace_file *file = trace_file(report->trace, index);
    struct file_plan *plan = &tally->files[index];
    plan->all.file = file;
    coverage_add_track(tally->coverage, &plan->all);
    plan->covered = report->trace->buffers->len ? add_track(tally, file) : NULL;
    plan->loaded = file->buffered_bytes ? add_track(tally, file) : NULL;
    if (with_strip)
        plan_strip(report, plan, plan->covered ? plan->covered : &plan->all, request->strip_cells);

    if (request->extents)
        plan->layout = request->extents;
    else if (plan->layout && !request->skip_chunks && !layout_store(plan->layout))
        plan->chunks = chunk_tally_new(plan->layout, file, tally->coverage);
    if (plan->layout && report_needs_layouts(report))
        plan->names = row_names_of(&tally->rows, plan->layout);
}

/* A phase that a marker named has its row even if it read nothing. */
static void add_marked_phases(struct tally *tally)
{
    const struct trace *trace = tally->report->trace;
    const struct trace_selection *selection = tally->report->selection;
    FOR_EACH(const struct trace_stretch, stretch, trace->stretches)
        if (trace_phase(trace, stretch->phase)->is_marked && selection->phases[stretch->phase] &&
            selection->processes[stretch->process])
            bins_find(&tally->sum->bins, &(struct trace_event){.phase = stretch->phase}, 0, 0);
}

static void finish_file(struct report *report, uint32_t index, const struct file_plan *plan,
                        const struct file_sums *sums)
{
    if (report->selection->files[index] == PATH_RUNTIME) {
        report->runtime_files += counts_have_traffic(&sums->counts);
        counts_add(&report->runtime, &sums->counts);
        return;
    }
    if (!counts_have_traffic(&sums->counts)) {
        counts_add(&report->total, &sums->counts);
        return;
    }
    struct report_file file = {.file = index,
                               .counts = sums->counts,
                               .unique_loaded_bytes = plan->loaded ? plan->loaded->unique_bytes : 0,
                               .layout = plan->layout,
                               .layout_fault = plan->layout_fault,
                               .strip = plan->strip};
    file.counts.has_layout = plan->layout != NULL;
    file.counts.distinct_reads = plan->all.distinct_reads;
    file.counts.unique_bytes = plan->all.unique_bytes;
    file.counts.ranges = plan->all.ranges;
    file.counts.covered_bytes = (plan->covered ? plan->covered : &plan->all)->unique_bytes;
    counts_add(&report->total, &file.counts);
    g_array_append_val(report->files, file);

    if (plan->strip && sums->more)
        memcpy(plan->strip->touched_bytes, sums->more + first_strip_sum(plan),
               plan->strip->cell_count * sizeof *sums->more);
    if (plan->chunks && sums->more)
        chunk_tally_finish(plan->chunks, sums->more, index, report->chunk_uses);
}

static bool finish(void *state, GError **error)
{
    struct tally_part *sum = state;
    struct tally *tally = sum->tally;
    struct report *report = tally->report;
    if (tally->steps > tally->step_limit)
        return fail_step_limit(error, report->trace,
                               "its accesses cross very many blocks of layouts");
    coverage_inlet_close(&sum->inlet);
    if (!rows_finish(&tally->rows, sum->bins.all, &tally->request, tally->coverage, error))
        return false;
    for (uint32_t i = 0; i < report->trace->files->len; i++)
        finish_file(report, i, &tally->files[i], &sum->files[i]);
    memcpy(report->sizes, sum->sizes, sizeof report->sizes);
    size_t top = tally->request.top;
    g_clear_pointer(&report->tally, tally_free);
    if (report->sizes_objects)
        report_size_objects(report);
    report_order(report, top);
    return true;
}

struct report *report_start(struct scan *scan, const struct report_request *request)
{
    struct report *report = report_new(scan->trace, request);
    g_assert(!request->with_subtotals || report->key_count > 1);
    struct tally *tally = report->tally = g_new(struct tally, 1);
    *tally = (struct tally){.report = report,
                            .request = *request,
                            .files = g_new0(struct file_plan, scan->trace->files->len),
                            .coverage = coverage_new(scan->trace),
                            .step_limit = scan_step_limit(scan->trace)};
    rows_init(&tally->rows, report, request->folds);

    g_autoptr(GArray) files = list_files(report);
    if (!request->extents && !request->skip_layouts)
        tally_find_layouts(tally, files);
    for (unsigned i = 0; i < files->len; i++)
        plan_file(tally, g_array_index(files, uint32_t, i),
                  request->strip_cells && i < MOST_STRIPS);
    tally->sum = tally_part_new(tally);
    if (report_is_by(report, KEY_PHASE))
        add_marked_phases(tally);
    scan_add(scan, (struct sink){.selection = report->selection,
                                 .with_runtime = true,
                                 .kinds = ALL_KINDS,
                                 .state = tally->sum,
                                 .add = tally_add,
                                 .split = tally_split,
                                 .merge = tally_merge,
                                 .finish = finish});
    report->request_log = request_log_start(scan, report->selection);
    return report;
}

const struct layout *report_layout(const struct report *report, uint32_t file)
{
    return report->tally->files[file].layout;
}

struct report *report_build(const struct trace *trace, const struct report_request *request,
                            GError **error)
{
    g_autoptr(Scan) scan = scan_new(trace);
    g_autoptr(Report) report = report_start(scan, request);
    return scan_run(scan, "Counting", error) ? g_steal_pointer(&report) : NULL;
}
