#include "analyzer/timeline/sections.h"

#include "analyzer/streams/ib_trace/statistics.h"
#include "analyzer/timeline/power.h"
#include "analyzer/trace/events.h"

enum {
    SLOWEST_REQUESTS = 3
};

/* One stage of one request. */
struct passage {
    const struct ib_request *request;
    const struct ib_stage *stage;
    double ms;
    struct trace_window window;
    uint64_t reads, read_bytes, loads, load_bytes;
};

/* Each request's whole comes first, and then its steps. */
static GArray *list_passages(const struct timeline *timeline)
{
    GArray *passages = g_array_new(false, false, sizeof(struct passage));
    g_autoptr(GPtrArray) slowest = ib_slowest_requests(timeline->stages, SLOWEST_REQUESTS);
    for (size_t i = 0; i < slowest->len; i++) {
        for (size_t place = 0; place < IB_STAGE_COUNT; place++) {
            struct passage passage = {
                slowest->pdata[i], .stage = &ib_stages[(place + IB_STAGE_TOTAL) % IB_STAGE_COUNT]};
            struct ib_stage_time time;
            if ((place > 0 && !passage.stage->is_step) ||
                !timeline_stage_time(timeline, passage.request, passage.stage, &time))
                continue;
            passage.ms = time.ms;
            passage.window = timeline_window_of(timeline, &time);
            g_array_append_val(passages, passage);
        }
    }
    return passages;
}

static void count_events(struct passage *passage, const struct trace_event *events, size_t count)
{
    for (const struct trace_event *event = events; event < events + count; event++) {
        if (event->time_ns < passage->window.start_ns || event->time_ns >= passage->window.end_ns)
            continue;
        *(event->kind == EVENT_READ ? &passage->reads : &passage->loads) += event->count;
        *(event->kind == EVENT_READ ? &passage->read_bytes : &passage->load_bytes) +=
            event_bytes(event);
    }
}

static void add_row(const struct section_context *context, struct table *table,
                    const struct passage *passage)
{
    g_autoptr(GArray) whole = g_array_new(false, false, sizeof(struct trace_window));
    g_autoptr(GArray) windows = section_narrow(context, g_array_append_val(whole, passage->window));
    if (windows->len > 0)
        table_add_row(table, cell_text(passage->request->id), cell_text(passage->stage->name),
                      cell_real(passage->ms), cell_count(passage->reads),
                      cell_bytes(passage->read_bytes), cell_count(passage->loads),
                      cell_bytes(passage->load_bytes),
                      measured_cell(timeline_joules(context->timeline, windows)));
}

bool describe_slowest_requests(const struct section_context *context, GError **error)
{
    g_autoptr(GArray) passages = list_passages(context->timeline);
    g_autoptr(EventReader) reader =
        event_reader_new(context->report->selection, &(struct event_query){0});
    const struct trace_event *events;
    for (size_t count; (count = event_reader_next(reader, &events));)
        for (size_t i = 0; i < passages->len; i++)
            count_events(&g_array_index(passages, struct passage, i), events, count);

    struct table *table =
        document_add_table(context->document, "slowest_requests", "Slowest requests");
    table_add_column(table, "request_id", "request", 0);
    table_add_column(table, "stage", "stage", 0);
    table_add_column(table, "ms", "ms", 0);
    table_add_column(table, "reads", "reads", 0);
    table_add_column(table, "read_bytes", "bytes", 0);
    table_add_column(table, "loads", "loads", 0);
    table_add_column(table, "load_bytes", "loaded", COLUMN_HIDE_IF_EMPTY);
    table_add_column(table, "energy_joules", "energy J", COLUMN_HIDE_IF_EMPTY);
    for (size_t i = 0; i < passages->len; i++)
        add_row(context, table, &g_array_index(passages, struct passage, i));
    return event_reader_finish(reader, error);
}
