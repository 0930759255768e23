#include "analyzer/formats/hdf5/audit/audit.h"

#include "analyzer/base/compare.h"
#include "analyzer/base/error.h"
#include "analyzer/base/units.h"
#include "analyzer/formats/calls.h"
#include "analyzer/formats/hdf5/audit/reading.h"
#include "analyzer/formats/recorded.h"
#include "analyzer/report/describe.h"
#include "analyzer/simulate/replay.h"
#include "analyzer/simulate/sweep.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAUSES_ON_A_SCREEN = 8
};

static const char *const PHASES[] = {"open", "list", "read", NULL};

static const struct hdf5_dataset *largest_dataset(const struct hdf5_map *map)
{
    const struct hdf5_dataset *largest = NULL;
    for (guint i = 0; i < map->datasets->len; i++) {
        const struct hdf5_dataset *dataset = g_ptr_array_index(map->datasets, i);
        if (!largest || dataset->stored_bytes > largest->stored_bytes ||
            (dataset->stored_bytes == largest->stored_bytes && dataset->bytes > largest->bytes))
            largest = dataset;
    }
    return largest;
}

static bool prepare(struct audit *audit, const struct audit_request *request, GError **error)
{
    const struct hdf5_map *map = audit->map;
    if (map->is_damaged)
        return fail(error,
                    "%s: the file is damaged, so it is not audited; `readscope hdf5 map` "
                    "shows what is left",
                    audit->path);
    uint64_t page_size = layout_page_size(map->layout), buffer = audit->access.page_buffer;
    if (buffer > 0 && page_size == 0)
        return fail(error, "%s: the file is not paged, so it cannot have a page buffer",
                    audit->path);
    if (buffer > 0 && buffer < page_size)
        return fail(error, "%s: the page buffer must hold one page of %s at least", audit->path,
                    human_size(page_size).text);

    audit->only_this_dataset = request->dataset != NULL;
    audit->dataset = request->dataset ? hdf5_find_dataset(map, audit->path, request->dataset, error)
                                      : largest_dataset(map);
    if (audit->dataset)
        audit->dataset_path =
            request->dataset ? request->dataset : layout_name(map->layout, audit->dataset->name);
    return audit->dataset || !request->dataset;
}

/* Other files count only when the data is in them; and this one does wherever it is kept. */
static struct report *build_report(const struct audit *audit, const struct trace *trace,
                                   struct report_request request, GError **error)
{
    g_autofree char *path = realpath(audit->path, NULL);
    g_autofree char *glob = glob_quoted(path ? path : audit->path);
    const char *const include[] = {glob, NULL};
    bool is_elsewhere = audit->dataset && audit->dataset->storage >= HDF5_VIRTUAL;
    request.filter =
        (struct trace_filter){.paths.include = is_elsewhere ? NULL : include, .phases = PHASES};
    return report_build(trace, &request, error);
}

static void observe(struct audit *audit, const struct report *causes)
{
    audit->observed = audit_count_reads(causes);
    for (guint i = 0; i < causes->chunk_uses->len; i++) {
        const struct chunk_use *use = &g_array_index(causes->chunk_uses, struct chunk_use, i);
        /* One read of everything cannot miss the cache, though whole pages may repeat bytes. */
        if (audit->access.rows && audit->dataset &&
            strcmp(use->object, layout_name(audit->map->layout, audit->dataset->name)) == 0) {
            audit->observed.chunks_read_again += use->read_again;
            audit->observed.bytes_read_again += use->repeated_bytes;
        }
    }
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
    for (guint i = 0; i < rows->len; i++) {
        const struct report_row *row = &g_array_index(rows, struct report_row, i);
        if (row->counts.reads > 0)
            table_add_row(table, cell_text(row->keys[0]), cell_path(row->keys[1]),
                          cell_text(row->keys[2]), cell_count(row->counts.reads),
                          cell_bytes(row->counts.read_bytes));
    }
}

static void describe_subject(const struct audit *audit, struct document *document)
{
    const struct hdf5_dataset *dataset = audit->dataset;
    const char *name = dataset ? layout_name(audit->map->layout, dataset->name) : NULL;
    uint64_t page_size = layout_page_size(audit->map->layout);
    document_add_member(document, "path", cell_text(audit->path));
    document_add_member(document, "dataset", cell_text(name));
    document_add_member(document, "page_size", page_size ? cell_bytes(page_size) : cell_null());
    document_add_heading(document, "%s, %s: open, list and %s%s", audit->path,
                         human_size(audit->map->file_size).text,
                         name ? "read " : "no dataset to read", name ? name : "");
    if (page_size && !audit->access.page_buffer)
        document_add_note(document, STYLE_PLAIN,
                          "Its pages of %s help only with a page buffer: try --page-buffer %" PRIu64
                          ", which is page_buf_size in h5py.",
                          human_size(page_size).text, audit_page_buffer_size(audit));
}

static bool write_result(struct audit *audit, const struct trace *trace, enum output_format format,
                         GError **error)
{
    g_autoptr(Report) phases = build_report(audit, trace, (struct report_request){0}, error);
    g_autoptr(Report) causes = phases ? build_report(audit, trace, CAUSES_REQUEST, error) : NULL;
    g_autoptr(Simulation) sweep = sweep_new(NULL);
    if (!causes || !replay_trace(sweep, causes->selection, ACCOUNT_BY_PHASE, error))
        return false;
    if (phases->selection->mismatch)
        return fail(error, "%s: libhdf5's reads were not recorded: %s", audit->path,
                    phases->selection->mismatch);
    if (audit->read_failure)
        trace_selection_warn(phases->selection, true, "%s: %s; name another dataset to read",
                             audit->path, audit->read_failure);
    observe(audit, causes);

    g_autoptr(Document) document = document_new();
    describe_subject(audit, document);
    report_describe_counts(phases, document);
    describe_causes(causes, document);
    audit_add_findings(audit, document);
    document_add_heading(document, "Reading the file as it is");
    sweep_add_recommendation(document, sweep, &DEFAULT_PRICING);
    document_write(document, format, stdout);
    fflush(stdout);
    print_warnings(phases->selection->warnings);
    return true;
}

bool audit_run(const struct audit_request *request, GError **error)
{
    g_autoptr(Hdf5Map) map = hdf5_map_file(request->path, HDF5_DEFAULT_OPTIONS, error);
    if (!map)
        return false;
    struct audit audit = {.path = request->path,
                          .map = map,
                          .thresholds = request->thresholds,
                          .access = request->access};
    if (map->is_damaged)
        print_warnings(map->warnings); /* otherwise the report has them */
    g_autoptr(ScratchFolder) scratch =
        prepare(&audit, request, error) ? scratch_folder_new(error) : NULL;
    if (!scratch)
        return false;

    const char *output = request->output ? request->output : scratch->trace;
    if (!audit_record_reading(&audit, request->seconds, output, scratch, error))
        return false;
    g_autoptr(Trace) trace = formats_open_trace(output, error);
    bool is_written =
        trace &&
        (!request->output || recorded_layouts_save(trace, NULL, &(struct saved_maps){0}, error)) &&
        write_result(&audit, trace, request->format, error);
    g_free(audit.read_failure);
    return is_written;
}
