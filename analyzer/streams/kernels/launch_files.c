#include "analyzer/streams/kernels/reading.h"

static const int EVENT_DEPTH = 2;

/* Followed by the three texts. */
struct spooled {
    uint32_t dur_length, ts_length, tokens_length;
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
    }
    return spool;
}

size_t launch_spool_add(FILE *spool, const struct chrome_event *event)
{
    struct slice dur = event->fields[CHROME_DUR], ts = event->fields[CHROME_TS];
    struct spooled header = {dur.length, ts.length, event->tokens.length};
    fwrite(&header, sizeof header, 1, spool);
    fwrite(dur.text, 1, dur.length, spool);
    fwrite(ts.text, 1, ts.length, spool);
    fwrite(event->tokens.text, 1, event->tokens.length, spool);
    return sizeof header + dur.length + ts.length + event->tokens.length;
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

static bool read_spooled(FILE *spool, uint64_t place, struct spooled *header, GString *texts)
{
    if (pread(fileno(spool), header, sizeof *header, place) != sizeof *header)
        return false;
    g_string_set_size(texts,
                      (size_t)header->dur_length + header->ts_length + header->tokens_length);
    return pread(fileno(spool), texts->str, texts->len, place + sizeof *header) ==
           (ssize_t)texts->len;
}

bool launch_files_write(const struct kernel_trace *trace, FILE *spool, size_t group_size, FILE *csv,
                        FILE *json, GError **error)
{
    if (fflush(spool) != 0 || ferror(spool))
        return fail_spool(error);
    fputs("pid,BeginNs,dur,ts\r\n", csv);
    fputs("{\n    \"traceEvents\": [\n        {}", json);
    g_autoptr(GString) texts = g_string_new(NULL);
    g_autoptr(GString) event = g_string_new(NULL);
    for (size_t i = 0, rows = 0; i < trace->runs->len; i++) {
        if (!starts_call(trace, i))
            continue;
        const struct kernel_run *run = kernel_trace_run(trace, i);
        struct spooled header;
        if (!read_spooled(spool, run->call_place, &header, texts))
            return fail_spool(error);
        const char *dur = texts->str, *ts = dur + header.dur_length;
        fprintf(csv, "%" PRId64 ",%" PRId64 ",%.*s,%.*s\r\n", run->pid, run->call_start_ns,
                (int)header.dur_length, dur, (int)header.ts_length, ts);
        if (group_size > 0 && ++rows % group_size == 0)
            fputs("\r\n", csv);

        g_string_assign(event, ",\n        ");
        append_python_json(event, (struct slice){ts + header.ts_length, header.tokens_length},
                           EVENT_DEPTH);
        fwrite(event->str, 1, event->len, json);
    }
    fputs("\n    ]\n}", json);
    return true;
}
