#include "analyzer/streams/kernels/reading.h"

enum {
    EVENT_DEPTH = 2,
    USUAL_SIZE = 1024,
    BUFFER_SIZE = 128 << 10,
};

/* Followed by the three texts. */
struct spooled {
    uint32_t dur_length, ts_length, event_length;
};

static bool fail_spool(GError **error)
{
    return fail(error, "a temporary file in %s: %s", g_get_tmp_dir(), g_strerror(errno));
}

FILE *launch_spool_open(GError **error)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("readscope-XXXXXX", &path, error);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    FILE *spool = fdopen(descriptor, "w+");
    if (!spool) {
        (void)fail_spool(error);
        close(descriptor);
        return NULL;
    }
    static char buffer[BUFFER_SIZE];
    setvbuf(spool, buffer, _IOFBF, sizeof buffer);
    return spool;
}

size_t launch_spool_add(FILE *spool, const struct chrome_event *event)
{
    struct slice dur = event->fields[CHROME_DUR], ts = event->fields[CHROME_TS];
    struct spooled header = {dur.length, ts.length, event->text.length};
    fwrite_unlocked(&header, sizeof header, 1, spool);
    fwrite_unlocked(dur.text, 1, dur.length, spool);
    fwrite_unlocked(ts.text, 1, ts.length, spool);
    fwrite_unlocked(event->text.text, 1, event->text.length, spool);
    return sizeof header + dur.length + ts.length + event->text.length;
}

/* The kernels of a graph share one call, and follow each other. */
static bool starts_call(const struct kernel_trace *trace, size_t index)
{
    const struct kernel_run *run = kernel_trace_run(trace, index);
    return run->has_call &&
           (index == 0 || !run[-1].has_call || run[-1].call_place != run->call_place);
}

size_t launch_count(const struct kernel_trace *trace)
{
    size_t count = 0;
    for (size_t i = 0; i < trace->runs->len; i++)
        count += starts_call(trace, i);
    return count;
}

/* One call reads most events, with their header. */
static bool read_spooled(FILE *spool, uint64_t place, struct spooled *header, GString *texts)
{
    struct iovec parts[] = {{header, sizeof *header},
                            {g_string_set_size(texts, USUAL_SIZE)->str, USUAL_SIZE}};
    ssize_t held = preadv(fileno(spool), parts, G_N_ELEMENTS(parts), place) - sizeof *header;
    if (held < 0)
        return false;
    ssize_t size = (ssize_t)header->dur_length + header->ts_length + header->event_length;
    g_string_set_size(texts, size);
    return size <= held || pread(fileno(spool), texts->str, size, place + sizeof *header) == size;
}

static void append_microseconds(GString *out, int64_t ns)
{
    g_string_append_printf(out, "%" PRId64 ".%03d", ns / 1000, (int)(ns % 1000));
}

/* rocprofv3 has no event to copy, so its call gets one in Chrome's format. */
static void make_event(const struct kernel_trace *trace, const struct kernel_run *run,
                       struct spooled *header, GString *texts)
{
    append_microseconds(g_string_truncate(texts, 0), run->call_ns);
    g_autofree char *dur = g_strdup(texts->str);
    append_microseconds(texts, run->call_start_ns);
    header->dur_length = strlen(dur);
    header->ts_length = texts->len - header->dur_length;

    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_object(&json, NULL);
    json_put_members(&json, {"ph", cell_text("X")},
                     {"name", cell_text(trace->functions.texts->pdata[run->function])},
                     {"pid", cell_integer(run->pid)}, {"tid", cell_count(run->thread)},
                     {"ts", cell_json(texts->str + header->dur_length)}, {"dur", cell_json(dur)});
    json_begin_object(&json, "args");
    json_put_members(&json, {"BeginNs", cell_integer(run->call_start_ns)},
                     {"EndNs", cell_integer(run->call_start_ns + run->call_ns)},
                     {"pid", cell_integer(run->pid)},
                     {"kernel", cell_text(kernel_trace_name(trace, run))});
    json_end_object(&json);
    json_end_object(&json);
    g_autofree char *event = json_writer_finish(&json);
    header->event_length = strlen(event);
    g_string_append(texts, event);
}

bool launch_files_write(const struct kernel_trace *trace, FILE *spool, size_t group_size, FILE *csv,
                        FILE *json, GError **error)
{
    if (fflush(spool) != 0 || ferror(spool))
        return fail_spool(error);
    static char json_buffer[BUFFER_SIZE];
    setvbuf(json, json_buffer, _IOFBF, sizeof json_buffer);
    fputs("pid,BeginNs,dur,ts\r\n", csv);
    fputs("{\n    \"traceEvents\": [\n        {}", json);
    g_autoptr(GString) texts = g_string_new(NULL);
    g_autoptr(GString) event = g_string_new(NULL);
    for (size_t i = 0, rows = 0; i < trace->runs->len; i++) {
        if (!starts_call(trace, i))
            continue;
        const struct kernel_run *run = kernel_trace_run(trace, i);
        struct spooled header;
        if (trace->format == KERNELS_ROCPROFV3)
            make_event(trace, run, &header, texts);
        else if (!read_spooled(spool, run->call_place, &header, texts))
            return fail_spool(error);
        const char *dur = texts->str, *ts = dur + header.dur_length;
        fprintf(csv, "%" PRId64 ",%" PRId64 ",%.*s,%.*s\r\n", run->pid, run->call_start_ns,
                (int)header.dur_length, dur, (int)header.ts_length, ts);
        if (group_size > 0 && ++rows % group_size == 0)
            fputs("\r\n", csv);

        g_string_assign(event, ",\n        ");
        append_python_json(event, (struct slice){ts + header.ts_length, header.event_length},
                           EVENT_DEPTH);
        fwrite_unlocked(event->str, 1, event->len, json);
    }
    fputs("\n    ]\n}", json);
    return true;
}
