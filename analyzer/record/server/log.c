#include "analyzer/record/server/log.h"

#include "analyzer/trace/trace.h"

/* The server does not know its clients. The latest to start is the best guess, marked ones first.
 */
static const struct trace_stretch *likeliest_stretch(const struct trace *trace, const GArray *own,
                                                     uint64_t time_ns)
{
    const struct trace_stretch *best = NULL;
    unsigned best_rank = 0;
    FOR_EACH(const struct trace_stretch, stretch, own) {
        unsigned rank =
            stretch->end_ns < time_ns ? 0 : 1 + trace_phase(trace, stretch->phase)->is_marked;
        if (!best || (stretch->start_ns <= time_ns && rank >= best_rank)) {
            best = stretch;
            best_rank = rank;
        }
    }
    return best;
}

static uint32_t phase_id(const struct trace *trace, uint32_t phase, uint32_t *ids,
                         struct trace_stream *journal)
{
    if (!ids[phase] && trace_phase(trace, phase)->is_marked) {
        struct trace_phase_note note = {.id = ids[phase] = trace_writer_new_id(journal->writer)};
        trace_write_text_note(journal, TRACE_TAG_PHASE, note, trace_phase(trace, phase)->name);
    }
    return ids[phase];
}

static uint32_t url_id(const struct logged_request *request, GHashTable *ids,
                       struct trace_stream *journal)
{
    char *key = g_strdup_printf("%" PRIu64 "%s", request->file_size, request->url);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, key))
                      ?: url_define(journal, request->url, request->file_size);
    g_hash_table_insert(ids, key, GUINT_TO_POINTER(id));
    return id;
}

void server_log_write(GArray *log, struct trace_stream *journal)
{
    const struct trace_file_header *header = journal->writer->header;
    g_autofree char *folder = g_path_get_dirname(journal->writer->path);
    g_autoptr(Trace) trace = trace_open(folder, NULL, NULL);
    g_autoptr(GArray) own = array_of(struct trace_stretch);
    int64_t zero_ns = 0;
    for (guint i = 0; trace && i < trace->stretches->len; i++) {
        const struct trace_host *host =
            trace_host(trace, trace_process(trace, trace_stretch(trace, i)->process)->host);
        if (strncmp(host->name, header->host, TRACE_HOST_SIZE) == 0) {
            g_array_append_vals(own, trace_stretch(trace, i), 1);
            zero_ns = host->monotonic_ns;
        }
    }
    if (!trace || !own->len) {
        trace_write_gap(journal, TRACE_GAP_OTHER,
                        "requests are missing, because no traced process can have made them; "
                        "record with --engine ptrace");
        return;
    }
    g_array_sort(own, compare_by_start);

    g_autofree uint32_t *phases = g_new0(uint32_t, trace->phases->len);
    g_autoptr(GHashTable) urls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct trace_stream events = {.writer = journal->writer};
    FOR_EACH(struct logged_request, request, log) {
        const struct trace_stretch *stretch =
            likeliest_stretch(trace, own, request->start_ns - zero_ns);
        uint32_t pid = trace_process(trace, stretch->process)->pid;
        request->act.file = url_id(request, urls, journal);
        trace_stream_set_context(&events, pid, pid,
                                 phase_id(trace, stretch->phase, phases, journal));
        trace_write_act(&events, request->end_ns, request->act);
    }
    trace_stream_close(&events);
}
