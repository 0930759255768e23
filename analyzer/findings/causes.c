#include "analyzer/findings/causes.h"

static const int MOST_UNSAMPLED = 1 << 20;
static const int SAMPLE_SHIFT = 60; /* keeps one in 16 */

#define ADD_SUM(name) sum->name += more->name;

void cause_add(struct cause *sum, const struct cause *more)
{
    CAUSE_SUMS(ADD_SUM)
}

static struct causes *causes_new(const struct report *report)
{
    struct causes *causes = g_new0(struct causes, 1);
    causes->report = report;
    causes->causes = array_of(struct cause);
    causes->visits = array_of(struct visit);
    return causes;
}

static void forget_numbers(struct causes *causes)
{
    struct id_map *maps[] = {&causes->places,   &causes->contexts,      &causes->cause_numbers,
                             &causes->visitors, &causes->visit_numbers, NULL};
    for (size_t i = 0; maps[i]; i++) {
        id_map_clear(maps[i]);
        *maps[i] = (struct id_map){0};
    }
}

void causes_free(struct causes *causes)
{
    forget_numbers(causes);
    free_all(causes->causes, causes->visits, causes);
}

static uint32_t number_pair(struct id_map *map, uint32_t first, uint32_t second)
{
    return id_map_number(map, (uint64_t)first << 32 | second);
}

static struct cause *find_cause(struct causes *causes, const struct trace_event *event,
                                uint32_t object)
{
    uint32_t place = number_pair(&causes->places, event->stack, event->phase);
    uint32_t number = number_pair(&causes->cause_numbers,
                                  number_pair(&causes->contexts, place, object), event->file);
    if (number == causes->causes->len)
        array_add(causes->causes,
                  (struct cause){event->file, event->stack, event->phase, object, .reads = 0});
    return &g_array_index(causes->causes, struct cause, number);
}

static struct visit *find_visit(struct causes *causes, const struct trace_event *event)
{
    uint32_t visitor = number_pair(&causes->visitors, event->process, event->phase);
    uint32_t number = number_pair(&causes->visit_numbers, visitor, event->file);
    if (number == causes->visits->len)
        array_add(causes->visits, (struct visit){event->file, event->process, event->phase, 0});
    return &g_array_index(causes->visits, struct visit, number);
}

static bool is_slower(const struct trace_event *a, const struct trace_event *b)
{
    return (COMPARE(a->duration_ns, b->duration_ns) ?: COMPARE(b->time_ns, a->time_ns)
                                                    ?: COMPARE(b->process, a->process)
                                                    ?: COMPARE(b->offset, a->offset)) > 0;
}

static void rank(struct trace_event *slowest, const struct trace_event *event)
{
    size_t place = SLOWEST_KEPT;
    for (; place && is_slower(event, &slowest[place - 1]); place--)
        if (place < SLOWEST_KEPT)
            slowest[place] = slowest[place - 1];
    if (place < SLOWEST_KEPT)
        slowest[place] = *event;
}

static inline unsigned shift_of(uint64_t duration_ns)
{
    return 57 - __builtin_clzll(duration_ns | STEPS_IN_OCTAVE);
}

static inline void add_read(struct causes *causes, struct cause *cause,
                            const struct trace_event *event)
{
    bool is_tiny = event->length && event->length < TINY_READ_LIMIT;
    cause->reads++;
    cause->read_bytes += event->length;
    cause->wait_ns += event->duration_ns;
    cause->tiny_reads += is_tiny;
    cause->tiny_bytes += is_tiny ? event->length : 0;
    cause->tiny_ns += is_tiny ? event->duration_ns : 0;
    if (!event->duration_ns)
        return;
    unsigned shift = shift_of(event->duration_ns);
    causes->timed_reads++;
    causes->durations[shift * STEPS_IN_OCTAVE + (event->duration_ns >> shift)]++;
    if (event->duration_ns >= causes->slowest[SLOWEST_KEPT - 1].duration_ns)
        rank(causes->slowest, event);
}

static void add_other(struct cause *cause, const struct trace_event *event)
{
    cause->wait_ns += event_wait_ns(event);
    if (event->kind == EVENT_LOAD) {
        cause->loads += event->count;
        cause->load_bytes += event_bytes(event);
    } else if (event->kind == EVENT_FAULT) {
        cause->faulted_bytes += event->disk_bytes == DISK_UNKNOWN ? 0 : event->disk_bytes;
        cause->fault_ns += event->duration_ns;
    } else if (event->kind == EVENT_PREFETCH) {
        cause->prefetched_bytes += event->length;
        cause->prefetch_ns += event->duration_ns;
    } else if (event->status) {
        cause->failures++;
        cause->failure_ns += event->duration_ns;
    } else {
        cause->opens++;
        cause->open_ns += event->duration_ns;
    }
}

/* Of the runtime's files, only the search for them can be the user's to mend. */
static inline bool is_of_interest(const struct report *report, const struct trace_event *event)
{
    if (event_is_of(event, KINDS_OF_LOOKUP) && event->status)
        return true;
    return event->kind != EVENT_STAT && report->selection->files[event->file] == PATH_KEPT;
}

static bool add_events(void *state, const struct trace_event *events, size_t count)
{
    struct causes *causes = state;
    const struct report *report = causes->report;
    const bool samples = report->trace->event_count > (uint64_t)MOST_UNSAMPLED;
    const struct layout *layout = NULL;
    struct cause *cause = NULL;
    struct visit *visit = NULL;
    FOR_EACH_IN(event, events, count) {
        if (!is_of_interest(report, event))
            continue;
        if (!cause || cause->file != event->file)
            layout = report_layout(report, event->file);
        bool is_named = layout && event_is_of(event, KINDS_OF_ACCESS | 1 << EVENT_FAULT) &&
                        !(samples && event->time_ns * 0x9e3779b97f4a7c15 >> SAMPLE_SHIFT);
        uint32_t object = is_named ? layout_at(layout, event->offset).object : LAYOUT_NO_OBJECT;
        if (!cause || cause->file != event->file || cause->stack != event->stack ||
            cause->phase != event->phase || cause->object != object)
            cause = find_cause(causes, event, object);
        if (event->kind != EVENT_READ) {
            add_other(cause, event);
            continue;
        }
        add_read(causes, cause, event);
        if (!visit || visit->file != event->file || visit->process != event->process ||
            visit->phase != event->phase)
            visit = find_visit(causes, event);
        visit->bytes += event->length;
    }
    return true;
}

static void *split(void *state)
{
    return causes_new(((struct causes *)state)->report);
}

static void merge(void *state, void *other)
{
    struct causes *sum = state, *part = other;
    g_array_append_vals(sum->causes, part->causes->data, part->causes->len);
    g_array_append_vals(sum->visits, part->visits->data, part->visits->len);
    sum->timed_reads += part->timed_reads;
    for (size_t i = 0; i < DURATION_BUCKETS; i++)
        sum->durations[i] += part->durations[i];
    FOR_EACH_IN(event, part->slowest, SLOWEST_KEPT)
        if (event->duration_ns)
            rank(sum->slowest, event);
    causes_free(part);
}

static int compare_causes(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    return COMPARE(a->file, b->file) ?: COMPARE(a->stack, b->stack) ?: COMPARE(a->phase, b->phase)
                                                                   ?: COMPARE(a->object, b->object);
}

static int compare_visits(const void *left, const void *right)
{
    const struct visit *a = left, *b = right;
    return COMPARE(a->file, b->file) ?: COMPARE(a->process, b->process) ?: COMPARE(a->phase, b->phase);
}

/* Each core may have had its own entry for a key. */
static bool finish(void *state, UNUSED GError **error)
{
    struct causes *causes = state;
    forget_numbers(causes);
    g_array_sort(causes->causes, compare_causes);
    struct cause *all = (void *)causes->causes->data;
    guint kept = 0;
    FOR_EACH(const struct cause, cause, causes->causes)
        if (kept && !compare_causes(cause, &all[kept - 1]))
            cause_add(&all[kept - 1], cause);
        else
            all[kept++] = *cause;
    g_array_set_size(causes->causes, kept);

    g_array_sort(causes->visits, compare_visits);
    struct visit *visits = (void *)causes->visits->data;
    kept = 0;
    FOR_EACH(const struct visit, visit, causes->visits)
        if (kept && !compare_visits(visit, &visits[kept - 1]))
            visits[kept - 1].bytes += visit->bytes;
        else
            visits[kept++] = *visit;
    g_array_set_size(causes->visits, kept);
    return true;
}

struct causes *causes_start(struct scan *scan, const struct report *report)
{
    struct causes *causes = causes_new(report);
    scan_add(scan, (struct sink){.selection = report->selection,
                                 .with_runtime = true,
                                 .kinds = ALL_KINDS & ~(1 << EVENT_LIST | 1 << EVENT_LIST_MORE |
                                                        1 << EVENT_REQUEST),
                                 .state = causes,
                                 .add = add_events,
                                 .split = split,
                                 .merge = merge,
                                 .finish = finish});
    return causes;
}

uint64_t causes_percentile(const struct causes *causes, double share)
{
    uint64_t wanted = (uint64_t)ceil(share * (double)causes->timed_reads), bucket = 0;
    for (uint64_t seen = causes->durations[0]; seen < wanted;)
        seen += causes->durations[++bucket];
    unsigned shift = MAX(bucket / STEPS_IN_OCTAVE, 1) - 1;
    uint64_t least = (bucket - (uint64_t)shift * STEPS_IN_OCTAVE) << shift;
    return MIN(least + (1ULL << shift) / 2, causes->slowest[0].duration_ns);
}
