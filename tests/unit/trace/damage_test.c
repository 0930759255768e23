#include "analyzer/report/report.h"
#include "tests/unit/trace/builder.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

TestSuite(damage, .init = folder_make, .fini = folder_remove);

enum {
    EVENT_COUNT = 400
};

/* Events of each kind, over two segments. Event n is at offset n, and its record ends at ends[n].
 */
static char *write_mixed(uint64_t *ends)
{
    struct recording *process = START(.pid = 1, .program = "app");
    struct trace_stream *stream = &process->stream;
    uint32_t file = 0;
    for (uint64_t i = 0; i < EVENT_COUNT; i++) {
        if (i % 100 == 0)
            file = note_file(process, "/data/a", 1000);
        if (i % 150 == 0)
            note_phase(process, i ? "later" : "first", true);
        if (i % 3 == 0)
            note_read(process, file, i, i);
        else if (i % 3 == 1)
            note_loads(process, file, i, 8, 16, 5);
        else
            trace_write_load_range(stream, process->now_ns,
                                   (struct trace_load_range){0, file, 0, i, 9});
        ends[i] = process->writer.header->file_size - stream->segment->size + stream->segment->used;
    }
    cr_assert_gt(stream->segment_count, 1);
    return g_strdup(recording_close(process));
}

static void overwrite(const char *path, uint64_t offset, const void *bytes, size_t size)
{
    int fd = open(path, O_WRONLY);
    cr_assert_eq(pwrite(fd, bytes, size, (off_t)offset), (ssize_t)size);
    close(fd);
}

static bool gives_events_before(uint64_t size, const uint64_t *ends)
{
    g_autoptr(Trace) trace = trace_open(folder, NULL, NULL);
    if (!trace)
        return false;
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    g_autoptr(GArray) events = all_events(selection, EVENTS_BY_TIME);
    unsigned whole = 0;
    for (; whole < EVENT_COUNT && ends[whole] <= size; whole++)
        if (whole >= events->len || event_at(events, whole)->offset != whole)
            return false;
    return events->len == whole && !selection->complete && warns_of(selection, "cut short");
}

Test(damage, a_cut_at_any_byte_keeps_the_events_before_it)
{
    uint64_t ends[EVENT_COUNT];
    g_autofree char *path = write_mixed(ends);
    for (uint64_t size = ends[EVENT_COUNT - 1] + 2; size-- > 0;)
        if (truncate(path, (off_t)size) != 0 || !gives_events_before(size, ends))
            cr_assert_fail("cut at %lu", (unsigned long)size);
}

Test(damage, a_manifest_cut_at_any_byte_opens_as_incomplete)
{
    uint64_t ends[EVENT_COUNT];
    g_free(write_mixed(ends));
    g_autofree char *manifest = g_build_filename(folder, TRACE_MANIFEST_NAME, NULL);
    for (off_t size = strlen(TRACE_MANIFEST_PREFIX "1\nid test"); size >= 0; size--) {
        cr_assert_eq(truncate(manifest, size), 0);
        cr_assert(gives_events_before(UINT64_MAX, ends), "cut at %ld", (long)size);
    }
}

Test(damage, later_segments_survive_a_bad_one)
{
    uint64_t ends[EVENT_COUNT];
    g_autofree char *path = write_mixed(ends);
    overwrite(path, sizeof(struct trace_file_header), "junk", 4);
    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    g_autoptr(GArray) events = all_events(selection, EVENTS_BY_TIME);
    cr_assert(!selection->complete && warns_of(selection, "damaged at byte 512"));
    cr_assert_eq(event_at(events, events->len - 1)->offset, EVENT_COUNT - 1);
    cr_assert_str_eq(trace_file(trace, event_at(events, 0)->file)->path, "(unknown)");
}

Test(damage, a_missing_parent_is_named)
{
    struct recording *parent = START(.pid = 1);
    uint32_t file = note_file(parent, "/data/a", 9);
    struct recording *child = START(.pid = 2, .forked_from = &parent->writer);
    note_read(child, file, 0, 9);
    recording_close(child);
    cr_assert_eq(unlink(recording_close(parent)), 0);

    g_autoptr(Trace) trace = open_folder();
    g_autoptr(Report) report = report_build(trace, &(struct report_request){0}, NULL);
    cr_assert(!report->selection->complete &&
              warns_of(report->selection, "forked from, is missing"));
    cr_assert_eq(report->total.read_bytes, 9);
}

Test(damage, accesses_that_wrap_are_damage)
{
    struct recording *process = START(.pid = 1);
    uint32_t file = note_file(process, "/data/a", 9);
    note_loads(process, file, 0, 8, 8, 0);
    note_loads(process, file, 16, 8, -8, 3);
    note_loads(process, file, 16, 8, -8, 4);
    recording_close(process);
    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    cr_assert(trace->event_count == 1 && warns_of(selection, "damaged"));
}

Test(damage, a_file_that_shrinks_once_open_is_an_error)
{
    uint64_t ends[EVENT_COUNT];
    g_autofree char *path = write_mixed(ends);
    g_autoptr(Trace) trace = open_folder();
    cr_assert_eq(truncate(path, 1000), 0);
    g_autoptr(GError) error = NULL;
    cr_assert_null(report_build(trace, &(struct report_request){0}, &error));
    cr_assert(strstr(error->message, "changed or vanished"));
}

Test(damage, a_newer_version_is_refused_by_name)
{
    uint32_t version = 7;
    overwrite(recording_close(START(.pid = 1)), offsetof(struct trace_file_header, version),
              &version, sizeof version);
    g_autoptr(GError) error = NULL;
    cr_assert_null(trace_open(folder, NULL, &error));
    cr_assert(strstr(error->message, "format version 7"));
}
