#include "analyzer/report/requests.h"

enum {
    TOP_ROWS = 5
};

struct request {
    uint64_t end_ns, start_ns;
    uint64_t offset;
    uint32_t file, phase, process;
    bool has_content;
};

struct request_log {
    GArray *requests;
    uint64_t *content_bytes; /* by file */
};

static bool add_events(void *state, const struct trace_event *events, size_t count)
{
    struct request_log *log = state;
    FOR_EACH_IN(event, events, count) {
        log->content_bytes[event->file] += event->has_content ? event->length : 0;
        if (!event->is_part)
            array_add(log->requests,
                      (struct request){event->time_ns,
                                       event->time_ns - MIN(event->duration_ns, event->time_ns),
                                       event->offset, event->file, event->phase, event->process,
                                       event->has_content});
    }
    return true;
}

struct request_log *request_log_start(struct scan *scan, const struct trace_selection *selection)
{
    if (!(scan->trace->kinds >> EVENT_REQUEST & 1))
        return NULL;
    struct request_log *log = on_heap(
        (struct request_log){array_of(struct request), g_new0(uint64_t, scan->trace->files->len)});
    scan_add(scan, (struct sink){selection, .kinds = 1 << EVENT_REQUEST, .state = log,
                                 .add = add_events});
    return log;
}

void request_log_free(struct request_log *log)
{
    free_all(log->requests, log->content_bytes, log);
}

static void describe_urls(const struct report *report, struct document *document)
{
    struct table *table = document_add_table(document, "urls", "URLs");
    table->human_limit = TOP_ROWS;
    table_add_columns(table, {"path", "url", 0}, {"requests", "requests", 0},
                      {"fetched_bytes", "fetched", 0}, {"unique_bytes", "unique", COLUMN_OPTIONAL},
                      {"refetched_bytes", "fetched twice", 0});
    FOR_EACH(const struct report_file, file, report->files) {
        const struct report_counts *counts = &file->counts;
        uint64_t content = report->request_log->content_bytes[file->file];
        if (trace_file(report->trace, file->file)->is_url)
            table_add_row(table, cell_path(trace_file(report->trace, file->file)->path),
                          cell_count(counts->requests), cell_bytes(counts->fetched_bytes),
                          cell_bytes(counts->unique_bytes),
                          cell_bytes(content - MIN(counts->unique_bytes, content)));
    }
}

/* Some requests, by their ends. */
struct span {
    const struct request *first, *end;
};

struct waits {
    uint64_t requests, in_a_row, most_at_once, waiting_ns;
};

/* The earliest end first gives the longest chain in which each began after the last had ended. */
static struct waits waits_of(struct span span, GPtrArray *chain)
{
    struct waits waits = {.requests = span.end - span.first};
    g_autoptr(GArray) starts = array_of(uint64_t);
    uint64_t free_ns = 0, covered_ns = UINT64_MAX;
    for (const struct request *request = span.first; request < span.end; request++) {
        array_add(starts, request->start_ns);
        if (request->start_ns < free_ns)
            continue;
        free_ns = request->end_ns;
        g_ptr_array_add(chain, (void *)request);
    }
    waits.in_a_row = chain->len;
    for (const struct request *request = span.end; request-- > span.first;) {
        waits.waiting_ns += MIN(request->end_ns, covered_ns) - MIN(request->start_ns, covered_ns);
        covered_ns = MIN(covered_ns, request->start_ns);
    }
    g_array_sort(starts, compare_by_start);
    const struct request *ended = span.first;
    for (guint i = 0; i < starts->len; i++) {
        while (ended < span.first + i && ended->end_ns <= g_array_index(starts, uint64_t, i))
            ended++;
        waits.most_at_once = MAX(waits.most_at_once, (uint64_t)(span.first + i + 1 - ended));
    }
    return waits;
}

static int compare_requests(const void *left, const void *right, void *trace)
{
    const struct request *a = left, *b = right;
    return COMPARE(trace_phase((struct trace *)trace, a->phase)->first_ns, trace_phase((struct trace *)trace, b->phase)->first_ns)
               ?: COMPARE(a->phase, b->phase) ?: COMPARE(a->process, b->process) ?: COMPARE(a->end_ns, b->end_ns) ?: COMPARE(a->start_ns, b->start_ns);
}

/* Processes do not wait for one another's requests, so a phase has the figures of its worst. */
static void describe_waits(const struct report *report, struct document *document,
                           GPtrArray *chains)
{
    GArray *requests = report->request_log->requests;
    g_array_sort_with_data(requests, compare_requests, (void *)report->trace);
    struct table *table =
        document_add_table(document, "request_waits", "Requests that waited on one another");
    table_add_columns(table, {"phase", "phase", 0}, {"requests", "requests", 0},
                      {"in_a_row", "in a row", 0}, {"most_at_once", "most at once", 0},
                      {"waiting_ns", "waiting", 0});
    const struct request *end = (struct request *)requests->data + requests->len;
    for (const struct request *at = (void *)requests->data; at < end;) {
        uint32_t phase = at->phase;
        struct waits worst = {0};
        g_autoptr(GPtrArray) longest = g_ptr_array_new();
        while (at < end && at->phase == phase) {
            struct span span = {at, at};
            while (span.end < end && span.end->phase == phase && span.end->process == at->process)
                span.end++;
            g_autoptr(GPtrArray) chain = g_ptr_array_new();
            struct waits waits = waits_of(span, chain);
            if (waits.in_a_row > worst.in_a_row) {
                g_ptr_array_unref(longest);
                longest = g_steal_pointer(&chain);
            }
            worst =
                (struct waits){worst.requests + waits.requests, MAX(worst.in_a_row, waits.in_a_row),
                               MAX(worst.most_at_once, waits.most_at_once),
                               MAX(worst.waiting_ns, waits.waiting_ns)};
            at = span.end;
        }
        g_ptr_array_extend(chains, longest, NULL, NULL);
        table_add_row(table, cell_text(trace_phase(report->trace, phase)->name),
                      cell_count(worst.requests), cell_count(worst.in_a_row),
                      cell_count(worst.most_at_once), cell_nanoseconds(worst.waiting_ns));
    }
}

struct purpose {
    const char *object, *structure;
    uint64_t requests, duration_ns;
};

static int compare_purposes(const void *left, const void *right)
{
    const struct purpose *a = left, *b = right;
    return COMPARE(b->requests, a->requests) ?: strcmp(a->object, b->object) ?: strcmp(a->structure, b->structure);
}

/* By what each request's first byte is. */
static void describe_chains(const struct report *report, struct document *document,
                            const GPtrArray *chains)
{
    g_autofree const struct layout **layouts =
        g_new0(const struct layout *, report->trace->files->len);
    FOR_EACH(const struct report_file, file, report->files)
        layouts[file->file] = file->layout;
    g_autoptr(GArray) purposes = array_of(struct purpose);
    struct names names = names_new();
    FOR_EACH_POINTER(const struct request, request, chains) {
        const struct layout *layout = layouts[request->file];
        struct purpose purpose = {"(file)", request->has_content ? "(no layout)" : "(no content)",
                                  0, 0};
        struct layout_piece piece = layout && request->has_content
                                        ? layout_at(layout, request->offset)
                                        : (struct layout_piece){0};
        purpose.object = piece.object ? layout_name(layout, piece.object) : purpose.object;
        purpose.structure = piece.length ? layout_name(layout, piece.structure) : purpose.structure;
        g_autofree char *key = g_strconcat(purpose.structure, "\n", purpose.object, NULL);
        uint32_t number = names_number(&names, key);
        if (number == purposes->len)
            g_array_append_val(purposes, purpose);
        g_array_index(purposes, struct purpose, number).requests++;
        g_array_index(purposes, struct purpose, number).duration_ns +=
            request->end_ns - request->start_ns;
    }
    names_clear(&names);
    g_array_sort(purposes, compare_purposes);

    struct table *table =
        document_add_table(document, "request_chain", "What those in a row were for");
    table->human_limit = TOP_ROWS;
    table->data_only = !report->total.has_layout;
    table_add_columns(table, {"object", "object", 0}, {"structure", "structure", 0},
                      {"requests", "requests", 0}, {"waiting_ns", "waiting", 0});
    FOR_EACH(const struct purpose, purpose, purposes)
        table_add_row(table, cell_path(purpose->object), cell_text(purpose->structure),
                      cell_count(purpose->requests), cell_nanoseconds(purpose->duration_ns));
}

void describe_http(const struct report *report, struct document *document)
{
    if (!report->request_log || !report->request_log->requests->len)
        return;
    g_autoptr(GPtrArray) chains = g_ptr_array_new();
    describe_urls(report, document);
    describe_waits(report, document, chains);
    describe_chains(report, document, chains);
}
