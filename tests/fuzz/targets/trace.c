/* Reads the input as a trace's files, each starting at its magic; then reports and dumps it. */
#include "analyzer/dump/dump.h"
#include "analyzer/report/describe.h"
#include "analyzer/trace/events.h"
#include "common/writer/writer.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FILES = 4,
    /* A record can stand for billions of loads, and the work that they need would starve
     * a fuzzer. */
    MOST_TO_DUMP = 20000,
    MOST_TO_REPORT = 1000000,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *folder;
static FILE *sink;

static void remove_folder(void)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_remove(folder);
}

static void write_files(const uint8_t *data, size_t size)
{
    for (unsigned i = 0; i < MOST_FILES; i++) {
        g_autofree char *path = g_strdup_printf("%s/%u" TRACE_FILE_SUFFIX, folder, i);
        g_remove(path);
        if (!size)
            continue;
        const uint8_t *next =
            memmem(data + 1, size - 1, TRACE_FILE_MAGIC, strlen(TRACE_FILE_MAGIC));
        size_t length = next ? (size_t)(next - data) : size;
        g_file_set_contents_full(path, (const char *)data, (gssize)length, G_FILE_SET_CONTENTS_NONE,
                                 0600, NULL);
        data += length;
        size -= length;
    }
}

static bool add_accesses(void *total, const struct trace_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *(uint64_t *)total += events[i].count;
    return true;
}

static uint64_t count_accesses(const struct trace_selection *selection, enum event_order order)
{
    uint64_t total = 0;
    if (!scan_for((struct sink){selection, .order = order, .state = &total, .add = add_accesses},
                  NULL, NULL))
        abort();
    return total;
}

/* The files' own layouts are left alone: a fuzzer's paths name nothing that it should open. */
static void check_report(const struct trace *trace, size_t variant, uint64_t accesses)
{
    g_autoptr(Layout) extents = layout_new();
    layout_add(extents, 100, 1000, LAYOUT_RAW, "chunk", "/a");
    layout_seal(extents, NULL, NULL);
    struct report_request request = {.keys = {variant % 3, KEY_STRUCTURE},
                                     .key_count = 1 + variant % 2,
                                     .filter.paths.all = true,
                                     .extents = variant % 5 ? extents : NULL,
                                     .skip_layouts = true,
                                     .strip_cells = REPORT_STRIP_CELLS};
    g_autoptr(Report) report = report_build(trace, &request, NULL);
    if (!report || report->total.reads + report->total.loads != accesses)
        abort();
    g_autoptr(Document) document = document_new();
    report_describe(report, document);
    document_write(document, variant / 2 % 4, sink);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!folder) {
        folder = g_dir_make_tmp("readscope-fuzz-XXXXXX", NULL);
        sink = fopen("/dev/null", "w");
        if (!folder || !sink || trace_folder_ensure(folder, "fuzz") != 0 || atexit(remove_folder))
            abort();
    }
    write_files(data, size);
    g_autoptr(Trace) trace = trace_open(folder, NULL, NULL);
    if (!trace)
        return 0;
    g_autoptr(TraceSelection) selection =
        trace_select(trace, &(struct trace_filter){.paths.all = true});
    uint64_t accesses = count_accesses(selection, EVENTS_UNORDERED);
    if (count_accesses(selection, EVENTS_BY_PROCESS) != accesses)
        abort();

    if (accesses <= MOST_TO_REPORT || trace->event_count == 1)
        check_report(trace, size, accesses);
    if (accesses <= MOST_TO_DUMP)
        dump_lines(selection, ALL_KINDS, size % 2 ? DUMP_CSV : DUMP_JSONL, false, sink, NULL);
    g_autoptr(Timeline) timeline = timeline_new(trace);
    dump_perfetto(selection, ALL_KINDS, true, timeline, sink, NULL);
    return 0;
}
