/* Reads every event once when a trace is opened, so that damage is known before any output. */
#include "analyzer/base/progress.h"
#include "analyzer/trace/cursor.h"

enum {
    BATCH_SIZE = 256
};

/* Without markers, a phase starts with the first event that has it. */
static void mark_inferred_phase(struct trace *trace, const struct trace_event *event,
                                uint32_t *current)
{
    bool is_inferred = event->phase == trace_stack(trace, event->stack)->phase &&
                       !trace_process(trace, event->process)->has_markers;
    if (!is_inferred || trace_file(trace, event->file)->is_runtime)
        return;
    struct phase_mark mark = {
        .time_ns = event->time_ns, .process = event->process, .phase = event->phase};
    g_array_append_val(trace->store->marks, mark);
    trace_phase(trace, event->phase)->is_inferred = event->phase != TRACE_MAIN_PHASE;
    *current = event->phase;
}

static void count_event(struct trace *trace, const struct trace_event *event)
{
    struct trace_file *file = trace_file(trace, event->file);
    file->event_count++;
    file->bytes += event_bytes(event);
    file->estimated_reads += event->estimated;
    if (event->length)
        file->furthest_end =
            MAX(file->furthest_end, event_lowest_offset(event) + event_extent(event));

    struct trace_process *process = trace_process(trace, event->process);
    process->start_ns = MIN(process->start_ns, event->time_ns);
    process->end_ns = MAX(process->end_ns, event->time_ns);
    process->reads_data |= !file->is_runtime;
}

static void survey_chunk(struct trace *trace, struct cursor *cursor, struct chunk *chunk)
{
    struct trace_event events[BATCH_SIZE];
    uint32_t phase = TRACE_NONE;
    cursor_start(cursor, trace, chunk, CURSOR_WINDOW);
    for (size_t count; (count = cursor_take_events(cursor, events, BATCH_SIZE));) {
        if (!chunk->event_count)
            chunk->first_ns = events[0].time_ns;
        chunk->event_count += count;
        for (size_t i = 0; i < count; i++) {
            count_event(trace, &events[i]);
            if (events[i].phase != phase && trace->store->infers_phases)
                mark_inferred_phase(trace, &events[i], &phase);
        }
    }
    trace->event_count += chunk->event_count;
    if (cursor->damaged)
        cursor_cut_chunk(cursor, chunk);
}

void events_survey(struct trace *trace)
{
    struct trace_store *store = trace->store;
    struct cursor cursor = {0};
    progress_start("Checking the trace", store->chunks->len);
    for (unsigned i = 0; i < store->chunks->len; i++) {
        survey_chunk(trace, &cursor, store_chunk(store, i));
        progress_update(i);
    }
    progress_end();
    cursor_clear(&cursor);
}
