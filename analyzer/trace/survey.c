/*
 * Checks every event when a trace is opened, so that damage is known before any output, and sizes
 * before any sink starts. The cores sum up a round of segments while the trace stands still; the
 * sums then go into it in order.
 */
#include "analyzer/base/cores.h"
#include "analyzer/trace/cursor.h"

enum {
    BATCH_SIZE = 256,
    ROUND_BYTES = 8 << 20,
};

/* Neighbouring events that share a kind, an opening, a process and a phase. */
struct streak {
    uint32_t opening, process, phase;
    uint8_t kind;
    uint32_t events, estimated;
    bool has_phase_of_stack;
    uint64_t accesses, bytes, furthest_end, furthest_start;
    uint64_t first_ns, last_ns;
};

struct round {
    const struct trace *trace;
    unsigned first, count;
    _Atomic unsigned taken;
    GArray **streaks; /* for each segment; NULL for one that has to change the trace */
};

static inline bool is_of_streak(const struct streak *streak, const struct trace_event *event)
{
    return event->opening == streak->opening && event->process == streak->process &&
           event->phase == streak->phase && event->kind == streak->kind;
}

/* Returns how many events it added. */
static size_t extend(struct streak *kept, const struct trace_event *events, size_t count)
{
    struct streak streak = *kept;
    const struct trace_event *event = events;
    for (; event < events + count && is_of_streak(&streak, event); event++) {
        uint64_t end = event->count == 1 ? event->offset + event->length
                                         : event_lowest_offset(event) + event_extent(event);
        streak.estimated += event->estimated;
        streak.accesses += event->count;
        streak.bytes += event_bytes(event);
        if (event->kind == EVENT_REQUEST && !event->has_content)
            end = 0;
        if (event->length)
            streak.furthest_end = MAX(streak.furthest_end, end);
        else
            streak.furthest_start = MAX(streak.furthest_start, end);
        streak.first_ns = MIN(streak.first_ns, event->time_ns);
        streak.last_ns = MAX(streak.last_ns, event->time_ns);
    }
    streak.events += event - events;
    *kept = streak;
    return event - events;
}

/* Stops at damage, and leaves the cursor there. */
static GArray *find_streaks(const struct trace *trace, struct cursor *cursor,
                            const struct segment *segment)
{
    GArray *streaks = array_of(struct streak);
    struct trace_event events[BATCH_SIZE];
    struct streak *last = NULL;
    cursor_start(cursor, trace, segment, CURSOR_WINDOW);
    for (size_t count; (count = cursor_take_events(cursor, events, BATCH_SIZE));) {
        for (size_t i = 0; i < count; i += extend(last, events + i, count - i)) {
            const struct trace_event *event = &events[i];
            if (last && is_of_streak(last, event))
                continue;
            struct streak streak = {event->opening,
                                    event->process,
                                    event->phase,
                                    event->kind,
                                    .has_phase_of_stack =
                                        event->phase == trace_stack(trace, event->stack)->phase,
                                    .first_ns = event->time_ns};
            g_array_append_val(streaks, streak);
            last = &g_array_index(streaks, struct streak, streaks->len - 1);
        }
    }
    return streaks;
}

/* Which process a vfork child's events belong to depends on the segments before. */
static bool stands_alone(const struct cursor *cursor, const GArray *streaks)
{
    FOR_EACH(struct streak, streak, streaks)
        if (streak->process != cursor->image->process)
            return false;
    return !cursor->damaged;
}

static void survey_share(void *context, UNUSED unsigned core)
{
    struct round *round = context;
    struct cursor cursor = {0};
    for (unsigned i; (i = round->taken++) < round->count;) {
        g_autoptr(GArray) streaks = find_streaks(
            round->trace, &cursor, store_segment(round->trace->store, round->first + i));
        round->streaks[i] = stands_alone(&cursor, streaks) ? g_steal_pointer(&streaks) : NULL;
    }
    cursor_clear(&cursor);
}

/* Without markers, a phase starts with the first event that has it. */
static void mark_inferred_phase(struct trace *trace, const struct streak *streak, uint32_t *current)
{
    struct phase_mark mark = {
        .time_ns = streak->first_ns, .process = streak->process, .phase = streak->phase};
    g_array_append_val(trace->store->marks, mark);
    trace_phase(trace, streak->phase)->is_inferred = streak->phase != TRACE_MAIN_PHASE;
    *current = streak->phase;
}

static void count_streak(struct trace *trace, const struct streak *streak, uint32_t *phase)
{
    struct trace_process *process = trace_process(trace, streak->process);
    process->start_ns = MIN(process->start_ns, streak->first_ns);
    process->end_ns = MAX(process->end_ns, streak->last_ns);
    trace->kinds |= 1 << streak->kind;
    bool is_access = KINDS_OF_ACCESS >> streak->kind & 1;
    if (!is_access && streak->kind != EVENT_REQUEST)
        return;
    trace->event_count += streak->events;

    struct trace_opening *opening = trace_opening(trace, streak->opening);
    opening->event_count += streak->events;

    struct trace_file *file = trace_file(trace, opening->file);
    file->event_count += streak->events;
    file->accesses += streak->accesses;
    file->bytes += streak->bytes;
    file->estimated_reads += streak->estimated;
    file->furthest_end = MAX(file->furthest_end, streak->furthest_end);
    file->reach = MAX(file->reach, MAX(streak->furthest_end, streak->furthest_start));

    process->event_count += is_access ? streak->events : 0;
    process->has_loads |= streak->kind == EVENT_LOAD;
    process->reads_data |= !file->is_runtime;

    if (trace->store->infers_phases && streak->phase != *phase && streak->has_phase_of_stack &&
        !process->has_markers && !file->is_runtime)
        mark_inferred_phase(trace, streak, phase);
}

/* Takes the streaks. Without them it reads the segment again, free to add what that names. */
static void count_segment(struct trace *trace, struct segment *segment, GArray *streaks)
{
    if (!streaks) {
        struct cursor cursor = {0};
        streaks = find_streaks(trace, &cursor, segment);
        if (cursor.damaged)
            cursor_cut_segment(&cursor, segment);
        cursor_clear(&cursor);
    }
    uint32_t phase = TRACE_NONE;
    for (unsigned i = 0; i < streaks->len; i++) {
        const struct streak *streak = &g_array_index(streaks, struct streak, i);
        segment->first_ns = i ? segment->first_ns : streak->first_ns;
        segment->event_count += streak->events;
        count_streak(trace, streak, &phase);
    }
    g_array_unref(streaks);
}

void events_survey(struct trace *trace)
{
    struct trace_store *store = trace->store;
    progress_start("Checking the trace", store->segments->len);
    for (unsigned first = 0, end = 0; first < store->segments->len; first = end) {
        for (uint64_t bytes = 0; end < store->segments->len && bytes < ROUND_BYTES; end++)
            bytes += store_segment(store, end)->size;
        g_autofree GArray **streaks = g_new(GArray *, end - first);
        struct round round = {trace, first, end - first, .streaks = streaks};
        store->sealed = true;
        on_cores(MIN(core_count(), round.count), survey_share, &round);
        store->sealed = false;
        for (unsigned i = first; i < end; i++)
            count_segment(trace, store_segment(store, i), streaks[i - first]);
        progress_update(end);
    }
    progress_end();
}
