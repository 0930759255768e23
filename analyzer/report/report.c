/* Builds a report: prepares each file, tallies the events, then sweeps each file for coverage. */
#include "analyzer/base/compare.h"
#include "analyzer/base/progress.h"
#include "analyzer/coverage/coverage.h"
#include "analyzer/report/tally.h"

enum {
    MOST_STRIPS = 256
};

bool report_has_key(const struct report *report, enum report_key key)
{
    for (unsigned i = 0; i < report->key_count; i++)
        if (report->keys[i] == key)
            return true;
    return false;
}

static struct report *report_new(const struct trace *trace, const struct report_request *request)
{
    struct report *report = g_new0(struct report, 1);
    report->trace = trace;
    report->selection = trace_select(trace, &request->filter);
    for (unsigned i = 0; i < request->key_count; i++)
        if (!report_has_key(report, request->keys[i]))
            report->keys[report->key_count++] = request->keys[i];
    if (!report->key_count)
        report->keys[report->key_count++] = KEY_PHASE;
    report->rows = g_array_new(FALSE, FALSE, sizeof(struct report_row));
    report->files = g_array_new(FALSE, FALSE, sizeof(struct report_file));
    report->chunk_uses = g_array_new(FALSE, FALSE, sizeof(struct chunk_use));
    report->phase_ns = trace_phase_times(report->selection);
    report->strings = g_string_chunk_new(64 << 10);
    report->layouts = g_ptr_array_new_with_free_func((GDestroyNotify)layout_free);
    report->strips = g_ptr_array_new_with_free_func(g_free);
    return report;
}

static bool finish(void *state, GError **error);

void report_free(struct report *report)
{
    if (!report)
        return;
    if (report->tally)
        finish(report->tally, NULL);
    trace_selection_free(report->selection);
    g_array_unref(report->rows);
    g_array_unref(report->files);
    g_array_unref(report->chunk_uses);
    g_free(report->phase_ns);
    g_string_chunk_free(report->strings);
    g_ptr_array_unref(report->layouts);
    g_ptr_array_unref(report->strips);
    g_free(report);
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
    GArray *files = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < report->trace->files->len; i++)
        if (report->selection->files[i] == PATH_KEPT && trace_file(report->trace, i)->event_count)
            g_array_append_val(files, i);
    g_array_sort_with_data(files, compare_bytes, (void *)report->trace);
    return files;
}

static struct coverage_strip *add_strip(struct report *report, const struct trace_file *file,
                                        unsigned cells)
{
    uint64_t size = MAX(file->size, file->furthest_end);
    if (!size)
        return NULL;
    struct coverage_strip *strip = g_malloc0(sizeof *strip + 2 * sizeof(uint64_t) * cells);
    strip->size = size;
    strip->cell_size = (size - 1) / cells + 1;
    strip->cell_count = (size - 1) / strip->cell_size + 1;
    strip->touched_bytes = (uint64_t *)(strip + 1);
    strip->unique_bytes = strip->touched_bytes + cells;
    g_ptr_array_add(report->strips, strip);
    return strip;
}

static void prepare_files(struct tally *tally, const struct report_request *request)
{
    struct report *report = tally->report;
    g_autoptr(GArray) files = list_files(report);
    for (unsigned i = 0; i < files->len; i++) {
        uint32_t index = g_array_index(files, uint32_t, i);
        const struct trace_file *file = trace_file(report->trace, index);
        accesses_expect(&tally->files[index].accesses, file->event_count,
                        report->trace->event_count);
        tally->files[index].layout.layout = request->extents;
        if (request->strip_cells && i < MOST_STRIPS)
            tally->files[index].strip = add_strip(report, file, request->strip_cells);
    }
    if (!request->extents && !request->skip_layouts)
        tally_find_layouts(tally, files);
    for (unsigned i = 0; i < files->len && !report_needs_layouts(report); i++) {
        struct file_tally *file = &tally->files[g_array_index(files, uint32_t, i)];
        if (file->layout.layout)
            tally_put_off_attribution(tally, file);
    }
}

/* A phase that a marker named has its row even if it read nothing. */
static void add_marked_phases(struct tally *tally)
{
    const struct trace *trace = tally->report->trace;
    const struct trace_selection *selection = tally->report->selection;
    for (unsigned i = 0; i < trace->stretches->len; i++) {
        const struct trace_stretch *stretch = trace_stretch(trace, i);
        if (trace_phase(trace, stretch->phase)->is_marked && selection->phases[stretch->phase] &&
            selection->processes[stretch->process])
            row_finder_find(&tally->finder, &(struct trace_event){.phase = stretch->phase}, NULL,
                            NULL);
    }
}

/* Bytes of files with no layout count as unattributed beside those of files with one. */
static void finish_counts(struct report_counts *counts, const struct coverage *coverage)
{
    counts->distinct_reads = coverage->distinct_reads;
    counts->unique_bytes = coverage->covered.bytes;
    counts->ranges = coverage->covered.ranges;
    counts->kind_bytes[LAYOUT_UNATTRIBUTED] =
        report_bytes(counts) - counts->kind_bytes[LAYOUT_METADATA] - counts->kind_bytes[LAYOUT_RAW];
}

static void add_to_total(struct report_counts *total, const struct report_counts *file)
{
    counts_add(total, EVENT_READ, file->reads, file->read_bytes);
    counts_add(total, EVENT_LOAD, file->loads, file->load_bytes);
    total->distinct_reads += file->distinct_reads;
    total->unique_bytes += file->unique_bytes;
    total->ranges += file->ranges;
    total->has_layout |= file->has_layout;
    for (unsigned kind = 0; kind < LAYOUT_KIND_COUNT; kind++)
        total->kind_bytes[kind] += file->kind_bytes[kind];
}

static void finish_file(struct report *report, uint32_t index, struct file_tally *tally,
                        struct sweep sweep)
{
    struct report_file file = {
        .file = index, .layout = tally->layout.layout, .strip = tally->strip};
    for (unsigned kind = EVENT_READ; kind <= EVENT_LOAD; kind++)
        counts_add(&file.counts, kind, tally->counts.count[kind], tally->counts.bytes[kind]);
    if (!file.counts.reads && !file.counts.loads)
        return;
    if (report->selection->files[index] == PATH_RUNTIME) {
        report->runtime.files++;
        report->runtime.reads += file.counts.reads;
        report->runtime.loads += file.counts.loads;
        report->runtime.bytes += report_bytes(&file.counts);
        return;
    }

    if (file.strip) {
        sweep.cells = file.strip->unique_bytes;
        sweep.cell_size = file.strip->cell_size;
        sweep.cell_count = file.strip->cell_count;
    }
    coverage_sweep(&tally->accesses, &sweep);
    tally_catch_up(tally);
    file.counts.has_layout = file.layout != NULL;
    for (unsigned kind = 0; kind < LAYOUT_KIND_COUNT; kind++)
        file.counts.kind_bytes[kind] = tally->kind_bytes[kind];
    finish_counts(&file.counts, &sweep.file);
    file.unique_loaded_bytes = sweep.loads.covered.bytes;
    add_to_total(&report->total, &file.counts);
    g_array_append_val(report->files, file);
}

static void finish_files(struct tally *tally)
{
    struct report *report = tally->report;
    g_autofree struct coverage *rows = g_new0(struct coverage, report->rows->len + 1);
    uint64_t done = 0, total = 0;
    for (uint32_t i = 0; i < report->trace->files->len; i++)
        total += tally->files[i].accesses.count;
    progress_start("Merging ranges", total);
    for (uint32_t i = 0; i < report->trace->files->len; i++) {
        progress_update(done);
        finish_file(report, i, &tally->files[i], (struct sweep){.rows = rows, .progress = done});
        done += tally->files[i].accesses.count;
        g_free(tally->files[i].accesses.listener);
        accesses_clear(&tally->files[i].accesses);
        g_free(tally->files[i].layout.names);
        if (tally->files[i].chunks)
            chunk_tally_finish(tally->files[i].chunks, i, report->chunk_uses);
    }
    progress_end();
    for (unsigned i = 0; i < report->rows->len; i++)
        finish_counts(&report_row(report, i)->counts, &rows[i]);
}

static bool add_events(void *tally, const struct trace_event *events, size_t count)
{
    tally_events(tally, events, count);
    return true;
}

static bool finish(void *state, GError **error)
{
    (void)error;
    g_autofree struct tally *tally = state;
    tally->report->tally = NULL;
    row_finder_finish(&tally->finder);
    finish_files(tally);
    report_order(tally->report, tally->top);
    g_free(tally->files);
    return true;
}

struct report *report_start(struct scan *scan, const struct report_request *request)
{
    struct report *report = report_new(scan->trace, request);
    unsigned plain_keys = report_has_key(report, KEY_PHASE) + report_has_key(report, KEY_FILE);
    struct tally *tally = report->tally = g_new(struct tally, 1);
    *tally = (struct tally){.report = report,
                            .top = request->top,
                            .files = g_new0(struct file_tally, scan->trace->files->len + 1),
                            .rows_follow_phase = plain_keys == report->key_count};
    row_finder_start(&tally->finder, report, request->site_names);
    prepare_files(tally, request);
    if (report_is_by(report, KEY_PHASE))
        add_marked_phases(tally);
    scan_add(scan, (struct sink){.selection = report->selection,
                                 .with_runtime = true,
                                 .state = tally,
                                 .add = add_events,
                                 .finish = finish});
    return report;
}

struct report *report_build(const struct trace *trace, const struct report_request *request,
                            GError **error)
{
    g_autoptr(Scan) scan = scan_new(trace);
    g_autoptr(Report) report = report_start(scan, request);
    return scan_run(scan, "Counting", error) ? g_steal_pointer(&report) : NULL;
}
