#include "analyzer/formats/hdf5/audit/audit.h"

#include "analyzer/base/remote/remote.h"
#include "analyzer/formats/calls.h"
#include "analyzer/formats/recorded.h"
#include "analyzer/report/describe.h"
#include "analyzer/simulate/forecast.h"

static const int CAUSES_ON_A_SCREEN = 8;

static const char *const PHASES[] = {"open", "list", "read", NULL};

static const struct hdf5_dataset *largest_dataset(const struct hdf5_map *map)
{
    const struct hdf5_dataset *largest = NULL;
    FOR_EACH_POINTER(const struct hdf5_dataset, dataset, map->datasets)
        if (!largest || dataset->stored_bytes > largest->stored_bytes ||
            (dataset->stored_bytes == largest->stored_bytes && dataset->bytes > largest->bytes))
            largest = dataset;
    return largest;
}

static bool prepare(struct audit *audit, GError **error)
{
    const struct hdf5_map *map = audit->trial.map;
    if (map->is_damaged)
        return fail(error,
                    "%s: the file is damaged, so it is not audited; `readscope hdf5 map` "
                    "shows what is left",
                    audit->trial.path);
    uint64_t page_size = layout_page_size(map->layout), buffer = audit->trial.reading.page_buffer;
    if (buffer > 0 && page_size == 0)
        return fail(error, "%s: the file is not paged, so it cannot have a page buffer",
                    audit->trial.path);
    if (buffer > 0 && buffer < page_size)
        return fail(error, "%s: the page buffer must hold one page of %s at least",
                    audit->trial.path, human_size(page_size).text);

    bool is_named = audit->settings.only_this_dataset = audit->dataset_path != NULL;
    audit->dataset = is_named
                         ? hdf5_find_dataset(map, audit->trial.path, audit->dataset_path, error)
                         : largest_dataset(map);
    audit->settings.is_audit = true;
    audit->settings.dataset = audit->dataset ? audit->dataset->name : LAYOUT_NO_OBJECT;
    if (audit->dataset && !is_named)
        audit->dataset_path = layout_name(map->layout, audit->dataset->name);
    return audit->dataset || !is_named;
}

static gint compare_reads(gconstpointer left, gconstpointer right)
{
    const struct report_row *a = left, *b = right;
    return COMPARE(b->counts.reads, a->counts.reads);
}

static void describe_causes(const struct report *causes, struct document *document)
{
    g_autoptr(GArray) rows = g_array_copy(causes->rows);
    g_array_sort(rows, compare_reads);
    struct table *table = document_add_table(document, "causes", "What the reads were for");
    table->human_limit = CAUSES_ON_A_SCREEN;
    for (unsigned key = 0; key < causes->key_count; key++)
        table_add_column(table, report_key_name(causes->keys[key]),
                         report_key_name(causes->keys[key]), 0);
    table_add_column(table, "reads", "reads", 0);
    table_add_column(table, "read_bytes", "bytes", 0);
    FOR_EACH(const struct report_row, row, rows)
        if (row->counts.reads > 0)
            table_add_row(table, cell_text(row->keys[0]), cell_path(row->keys[1]),
                          cell_text(row->keys[2]), cell_count(row->counts.reads),
                          cell_bytes(row->counts.read_bytes));
}

static void describe_subject(const struct audit *audit, struct document *document)
{
    const struct hdf5_dataset *dataset = audit->dataset;
    const char *name = dataset ? layout_name(audit->trial.map->layout, dataset->name) : NULL;
    uint64_t page_size = layout_page_size(audit->trial.map->layout);
    document_add_member(document, "path", cell_text(audit->trial.path));
    document_add_member(document, "dataset", cell_text(name));
    document_add_member(document, "page_size", page_size ? cell_bytes(page_size) : cell_null());
    document_add_heading(document, "%s, %s: open, list and %s%s", audit->trial.path,
                         human_size(audit->trial.map->file_size).text,
                         name ? "read " : "no dataset to read", name ? name : "");
    document_add_note(document, STYLE_DIM, "With libhdf5 %s and a chunk cache of %s.",
                      audit->library.version, human_size(audit->settings.chunk_cache).text);
    if (audit->trial.copy)
        document_add_note(
            document, STYLE_DIM,
            "Only metadata was fetched: the reads of data follow from where it lies.");
    if (page_size && !audit->trial.reading.page_buffer)
        document_add_note(document, STYLE_PLAIN,
                          "Its pages of %s help only with a page buffer: try --page-buffer %" PRIu64
                          ", which is page_buf_size in h5py.",
                          human_size(page_size).text, page_buffer_size_for(audit->trial.map));
}

static bool write_result(struct audit *audit, const struct trace *trace, GError **error)
{
    /* Other files count only when the data is in them; and this one does wherever it is kept. */
    g_autofree char *path = realpath(audit->trial.copy ?: audit->trial.path, NULL);
    uint32_t file = path ? trace_find_file(trace, path) : TRACE_NONE;
    if (file == TRACE_NONE)
        return fail(error, "%s: libhdf5's reads were not recorded", audit->trial.path);
    if (audit->trial.copy) {
        struct trace_file *known = trace_file(trace, file);
        known->local_path = known->path;
        known->opened_as = g_slist_append(known->opened_as, (char *)known->path);
        known->path = audit->trial.path;
    }
    g_autofree char *glob = glob_quoted(path);
    const char *const include[] = {glob, NULL};
    bool is_elsewhere = audit->dataset && audit->dataset->storage >= HDF5_VIRTUAL;
    struct trace_filter filter = {.paths.include = is_elsewhere ? NULL : include, .phases = PHASES};

    g_autoptr(Scan) scan = scan_new(trace);
    g_autoptr(Report) phases = report_start(scan, &(struct report_request){.filter = filter});
    g_autoptr(Report) causes =
        report_start(scan, &(struct report_request){.keys = {KEY_PHASE, KEY_OBJECT, KEY_STRUCTURE},
                                                    .key_count = 3,
                                                    .filter = filter});
    g_autoptr(Findings) findings = findings_new(phases->selection);
    findings_watch(findings, file, audit->trial.map->layout, &audit->settings);
    scan_add(scan, findings_sink(findings));
    g_autoptr(Simulation) sweep = sweep_new(NULL);
    g_autoptr(Replay) replay = replay_start(scan, sweep, causes->selection, ACCOUNT_BY_PHASE);
    if (!scan_run(scan, "Counting", error) || !replay_finish(replay, error))
        return false;
    if (phases->selection->mismatch)
        return fail(error, "%s: libhdf5's reads were not recorded: %s", audit->trial.path,
                    phases->selection->mismatch);
    if (audit->read_failure)
        trace_selection_warn(phases->selection, true, "%s: %s; name another dataset to read",
                             audit->trial.path, audit->read_failure);
    audit->before = outcome_of_trace(&audit->trial, trace, path, error);
    if (!audit->before)
        return false;

    g_autoptr(Document) document = document_new();
    describe_subject(audit, document);
    report_describe_counts(phases, document);
    describe_causes(causes, document);
    findings_describe(findings, file, document);
    g_autoptr(GPtrArray) refusals = pointers_freed_by(g_free);
    audit_find_remedy(audit, refusals);
    audit_describe_remedy(audit, document);
    document_add_heading(document, "Reading the file as it is");
    sweep_add_recommendation(document, sweep, &DEFAULT_PRICING);
    document_add_member(document, "libhdf5", cell_text(audit->library.version));
    document_add_member(document, "chunk_cache_bytes", cell_bytes(audit->settings.chunk_cache));
    audit_add_remedy_members(audit, document);
    document_add_texts(document, "refusals", refusals);
    document_write(document, audit->format, stdout);
    fflush(stdout);
    print_warnings(phases->selection->warnings);
    print_warnings(refusals);
    return true;
}

static void add_reading(GByteArray *script, const char *dataset)
{
    script_add(script, STEP_PHASE, "open");
    script_add(script, STEP_OPEN, NULL);
    script_add(script, STEP_PHASE, "list");
    script_add(script, STEP_LIST, NULL);
    script_add(script, STEP_PHASE, "read");
    if (dataset) {
        script_add(script, STEP_OBJECT, dataset);
        script_add(script, STEP_READ_ALL, NULL);
    }
}

/* It fails if libhdf5 does, except on a dataset that the user did not ask for. */
static bool record(struct audit *audit, GByteArray *script, const char *trace, GError **error)
{
    const struct trial *trial = &audit->trial;
    g_autoptr(GError) cause = NULL;
    struct reading_result result;
    add_reading(script, audit->read_failure ? NULL : audit->dataset_path);
    if (!reading_record(&trial->reading, trial->copy ?: trial->path, script, trace, trial->scratch,
                        &result, &cause) &&
        (!result.failed_to_read || audit->settings.only_this_dataset))
        return fail(error, "%s: %s", trial->path, cause->message);
    if (cause) {
        audit->read_failure = g_strdup(cause->message);
        add_reading(g_byte_array_set_size(script, 0), NULL); /* what a rehearsal can repeat */
    }
    audit->library = result.library;
    audit->settings.rows = trial->reading.rows;
    audit->settings.chunk_cache =
        trial->reading.sets_chunk_cache ? trial->reading.chunk_cache : result.library.chunk_cache;
    return true;
}

bool audit_run(struct audit *audit, GError **error)
{
    bool is_remote = is_url(audit->trial.path);
    g_auto(RegularFile) remote = {.descriptor = -1};
    if (is_remote && !(remote = regular_file_open_path_or_url(audit->trial.path, error)).source)
        return false;
    audit->trial.path = url_name(audit->trial.path);
    g_autoptr(Hdf5Map) map = is_remote
                                 ? hdf5_map_opened(&remote, HDF5_DEFAULT_OPTIONS, error)
                                 : hdf5_map_file(audit->trial.path, HDF5_DEFAULT_OPTIONS, error);
    if (!map)
        return false;
    map->layout->format = format_named("hdf5");
    audit->trial.map = map;
    if (map->is_damaged)
        print_warnings(map->warnings); /* otherwise the report has them */
    g_autoptr(ScratchFolder) scratch = prepare(audit, error) ? scratch_folder_new(error) : NULL;
    if (!scratch)
        return false;

    g_autoptr(GByteArray) script = g_byte_array_new();
    g_autoptr(GPtrArray) unsound_chunks = g_ptr_array_new();
    g_autoptr(GArray) rechunkings = array_of(struct rechunking);
    audit->faults.unsound_chunks = unsound_chunks;
    audit->plan.rechunkings = rechunkings;
    audit->settings.faults = &audit->faults;
    audit->trial.script = script;
    audit->trial.scratch = scratch;
    audit->trial.client = MODEL_PRESETS[0];
    audit->trial.pricing = DEFAULT_PRICING;
    const char *output = audit->output ? audit->output : scratch->trace;
    g_autofree char *copy = is_remote ? audit_copy_metadata(audit, &remote, error) : NULL;
    audit->trial.copy = copy;
    if ((is_remote && !copy) || !record(audit, script, output, error))
        return false;
    g_autoptr(Trace) trace = formats_open_trace(output, error);
    bool is_written =
        trace &&
        (!audit->output || recorded_layouts_save(trace, NULL, &(struct saved_maps){0}, error)) &&
        write_result(audit, trace, error);
    outcome_free(audit->before);
    outcome_free(audit->after);
    free_all(audit->read_failure, audit->command);
    return is_written;
}
