#include "tests/unit/trace/builder.h"

#include "analyzer/scan/scan.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>

static const uint64_t WALL_CLOCK_ZERO_NS = 1700000000000000000;

char *folder;

void folder_make(void)
{
    folder = g_dir_make_tmp("readscope-test-XXXXXX", NULL);
    cr_assert_eq(trace_folder_ensure(folder, "test"), 0);
}

void folder_empty(void)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!g_str_equal(name, TRACE_MANIFEST_NAME))
            g_remove(path);
    }
}

void folder_remove(void)
{
    g_autofree char *manifest = g_build_filename(folder, TRACE_MANIFEST_NAME, NULL);
    folder_empty();
    g_remove(manifest);
    g_remove(folder);
    g_free(folder);
}

static void note(struct recording *recording, enum trace_tag tag, const void *fields, size_t size,
                 const char *text)
{
    cr_assert(trace_write_note(&recording->stream, tag, fields, size, text, strlen(text)));
}

struct recording *recording_start(struct image_plan plan)
{
    struct recording *recording = g_new0(struct recording, 1);
    plan.identity.pid = plan.pid;
    if (!plan.identity.role) {
        plan.identity.role = TRACE_ROLE_PRELOAD;
        plan.identity.rank = -1;
    }
    cr_assert_eq(trace_writer_open(&recording->writer, folder, &plan.identity, plan.forked_from),
                 0);

    struct trace_file_header *header = recording->writer.header;
    recording->now_ns = plan.uptime_ns + plan.start_ns;
    header->start = (struct trace_clock_anchor){WALL_CLOCK_ZERO_NS + plan.start_ns,
                                                recording->now_ns, recording->now_ns};
    memset(header->host, 0, sizeof header->host);
    g_strlcpy(header->host, plan.host ? plan.host : "node", sizeof header->host);
    recording->stream = (struct trace_stream){.writer = &recording->writer,
                                              .pid = plan.pid,
                                              .tid = plan.pid,
                                              .phase = plan.identity.start_phase};
    struct trace_command_note command = {recording->now_ns};
    if (plan.program)
        note(recording, TRACE_TAG_COMMAND, &command, sizeof command, plan.program);
    return recording;
}

const char *recording_close(struct recording *recording)
{
    static char path[PATH_MAX];
    g_strlcpy(path, recording->writer.path, sizeof path);
    trace_stream_close(&recording->stream);
    trace_writer_close(&recording->writer);
    g_free(recording);
    return path;
}

const char *recording_end(struct recording *recording, enum trace_ending ending, int value)
{
    struct trace_end_note end = {recording->now_ns, ending, value};
    note(recording, TRACE_TAG_END, &end, sizeof end, "");
    return recording_close(recording);
}

uint32_t note_file(struct recording *recording, const char *path, uint64_t size)
{
    struct trace_file_note file = {
        .id = trace_writer_new_id(&recording->writer), .mode = S_IFREG, .size = size};
    note(recording, TRACE_TAG_FILE, &file, sizeof file, path);
    return file.id;
}

uint32_t note_phase(struct recording *recording, const char *name, bool is_marker)
{
    struct trace_stream *stream = &recording->stream;
    struct trace_phase_note phase = {trace_writer_new_id(&recording->writer), recording->now_ns,
                                     is_marker};
    note(recording, TRACE_TAG_PHASE, &phase, sizeof phase, name);
    trace_stream_set_context(stream, stream->pid, stream->tid, phase.id);
    return phase.id;
}

uint32_t note_stack(struct recording *recording, uint64_t address)
{
    struct trace_stack_note stack = {trace_writer_new_id(&recording->writer), recording->now_ns};
    trace_write_note(&recording->stream, TRACE_TAG_STACK, &stack, sizeof stack, &address,
                     sizeof address);
    return stack.id;
}

void note_module(struct recording *recording, const char *path, uint64_t start, uint64_t end)
{
    struct trace_module_note module = {.time_ns = recording->now_ns, .start = start, .end = end};
    note(recording, TRACE_TAG_MODULE, &module, sizeof module, path);
}

void note_read(struct recording *recording, uint32_t file, uint64_t offset, uint64_t length)
{
    trace_write_read(&recording->stream, (struct trace_read){.time_ns = ++recording->now_ns,
                                                             .offset = offset,
                                                             .length = length,
                                                             .file = file});
}

void note_loads(struct recording *recording, uint32_t file, uint64_t offset, uint16_t width,
                int32_t stride, uint32_t count)
{
    trace_write_load_run(
        &recording->stream, ++recording->now_ns,
        (struct trace_load_run){
            .width = width, .file = file, .offset = offset, .stride = stride, .count = count});
}

struct trace *open_folder(void)
{
    g_autoptr(GError) error = NULL;
    struct trace *trace = trace_open(folder, NULL, &error);
    cr_assert(trace, "%s", error ? error->message : "");
    return trace;
}

static bool append_events(void *all, const struct trace_event *events, size_t count)
{
    g_array_append_vals(all, events, count);
    return true;
}

GArray *all_events(const struct trace_selection *selection, enum event_order order)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct trace_event));
    cr_assert(scan_for((struct sink){selection, .order = order, .state = all, .add = append_events},
                       NULL, NULL));
    return all;
}

bool warns_of(const struct trace_selection *selection, const char *text)
{
    for (unsigned i = 0; i < selection->warnings->len; i++)
        if (strstr(selection->warnings->pdata[i], text))
            return true;
    return false;
}
