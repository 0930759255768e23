/* The windows' edges cut time into slots. A window's counts are the difference of two running sums.
 */
#include "analyzer/timeline/meter.h"

enum {
    /* How many events left a figure unknown. */
    UNTIMED = METER_FIGURE_COUNT,
    OF_UNKNOWN_SOURCE,
    SUM_COUNT,
};

const struct column meter_columns[METER_FIGURE_COUNT] = {
    {"reads", "reads", 0},
    {"read_bytes", "bytes", 0},
    {"loads", "loads", 0},
    {"load_bytes", "loaded", COLUMN_HIDE_IF_EMPTY},
    {"read_ns", "reading", COLUMN_HIDE_IF_EMPTY | COLUMN_OPTIONAL},
    {"disk_bytes", "from disk", COLUMN_HIDE_IF_EMPTY | COLUMN_OPTIONAL},
    {"disk_wait_ns", "disk wait", COLUMN_HIDE_IF_EMPTY | COLUMN_OPTIONAL},
    {"launches", "launches", COLUMN_HIDE_IF_EMPTY},
    {"gpu_ns", "GPU time", COLUMN_HIDE_IF_EMPTY},
};

struct meter {
    const struct timeline *timeline;
    GArray *edges;                /* sorted and distinct once it has started; the first is 0 */
    uint64_t (*slots)[SUM_COUNT]; /* from each edge on; or, once it is summed, up to it */
    bool is_summed;
};

struct meter *meter_new(const struct timeline *timeline)
{
    return on_heap((struct meter){timeline, .edges = array_add(array_of(uint64_t), (uint64_t)0)});
}

void meter_free(struct meter *meter)
{
    free_all(meter->edges, meter->slots, meter);
}

void meter_expect(struct meter *meter, const GArray *windows)
{
    FOR_EACH(const struct trace_window, window, windows) {
        array_add(meter->edges, (uint64_t)window->start_ns);
        array_add(meter->edges, (uint64_t)window->end_ns);
    }
}

static size_t slot_of(const struct meter *meter, uint64_t time_ns)
{
    return (uint64_t *)last_starting_by(meter->edges, time_ns) - (uint64_t *)meter->edges->data;
}

static void count_event(uint64_t *sums, const struct trace_event *event)
{
    bool is_read = event->kind == EVENT_READ;
    if (event_is_of(event, KINDS_OF_ACCESS)) {
        sums[is_read ? METER_READS : METER_LOADS] += event->count;
        sums[is_read ? METER_READ_BYTES : METER_LOAD_BYTES] += event_bytes(event);
    }
    sums[METER_READ_NS] += event_wait_ns(event);
    sums[UNTIMED] += is_read && !event->duration_ns;
    if (event->disk_bytes == DISK_UNKNOWN) {
        sums[OF_UNKNOWN_SOURCE]++;
    } else if (event->disk_bytes > 0) {
        sums[METER_DISK_BYTES] += event->disk_bytes;
        sums[METER_DISK_WAIT_NS] += event_wait_ns(event);
    }
}

/* All cores share the slots, and come to them once for each streak of events. */
static bool count_events(void *state, const struct trace_event *events, size_t count)
{
    struct meter *meter = state;
    const uint64_t *edges = (const uint64_t *)meter->edges->data;
    for (size_t i = 0; i < count;) {
        size_t slot = slot_of(meter, events[i].time_ns);
        uint64_t last_ns = slot + 1 < meter->edges->len ? edges[slot + 1] - 1 : UINT64_MAX;
        uint64_t sums[SUM_COUNT] = {0};
        for (; i < count && events[i].time_ns >= edges[slot] && events[i].time_ns <= last_ns; i++)
            count_event(sums, &events[i]);
        for (size_t sum = 0; sum < SUM_COUNT; sum++)
            if (sums[sum] > 0)
                __atomic_fetch_add(&meter->slots[slot][sum], sums[sum], __ATOMIC_RELAXED);
    }
    return true;
}

static void *share(void *meter)
{
    return meter;
}

static void merge_nothing(UNUSED void *meter, UNUSED void *part)
{
}

void meter_start(struct meter *meter, struct scan *scan, const struct trace_selection *selection)
{
    g_array_sort(meter->edges, compare_by_start);
    uint64_t *edges = (uint64_t *)meter->edges->data;
    size_t kept = 1;
    for (size_t i = 1; i < meter->edges->len; i++)
        if (edges[i] != edges[kept - 1])
            edges[kept++] = edges[i];
    g_array_set_size(meter->edges, kept);
    meter->slots = g_malloc0_n(kept, sizeof *meter->slots);
    if (kept > 1)
        scan_add(scan,
                 (struct sink){
                     selection, .kinds = KINDS_OF_ACCESS | 1 << EVENT_FAULT | 1 << EVENT_PREFETCH,
                     .state = meter, .add = count_events, .split = share, .merge = merge_nothing});
}

void meter_add_kernel(struct meter *meter, uint64_t time_ns, const struct kernel_run *run)
{
    uint64_t *sums = meter->slots[slot_of(meter, time_ns)];
    sums[METER_LAUNCHES] += run->has_call;
    sums[METER_GPU_NS] += run->gpu_ns;
}

static void sum_up(struct meter *meter)
{
    uint64_t so_far[SUM_COUNT] = {0};
    for (size_t slot = 0; slot < meter->edges->len; slot++) {
        for (size_t sum = 0; sum < SUM_COUNT; sum++) {
            uint64_t own = meter->slots[slot][sum];
            meter->slots[slot][sum] = so_far[sum];
            so_far[sum] += own;
        }
    }
    meter->is_summed = true;
}

struct meter_reading meter_read(struct meter *meter, const GArray *windows)
{
    if (!meter->is_summed)
        sum_up(meter);
    uint64_t sums[SUM_COUNT] = {0};
    FOR_EACH(const struct trace_window, window, windows) {
        size_t first = slot_of(meter, window->start_ns), end = slot_of(meter, window->end_ns);
        for (size_t sum = 0; sum < SUM_COUNT; sum++)
            sums[sum] += meter->slots[end][sum] - meter->slots[first][sum];
    }
    struct meter_reading reading;
    for (size_t figure = 0; figure < METER_FIGURE_COUNT; figure++)
        reading.of[figure] = (double)sums[figure];
    const struct trace *trace = meter->timeline->trace;
    if (!trace->is_timed || sums[UNTIMED] > 0)
        reading.of[METER_READ_NS] = reading.of[METER_DISK_WAIT_NS] = NAN;
    if (!trace->counts_disk || sums[OF_UNKNOWN_SOURCE] > 0)
        reading.of[METER_DISK_BYTES] = reading.of[METER_DISK_WAIT_NS] = NAN;
    if (!meter->timeline->kernels)
        reading.of[METER_LAUNCHES] = reading.of[METER_GPU_NS] = NAN;
    return reading;
}

struct cell meter_cell(const struct meter_reading *reading, enum meter_figure figure)
{
    const char *key = meter_columns[figure].key;
    if (!(reading->of[figure] < 0x1p64))
        return cell_null();
    uint64_t value = (uint64_t)reading->of[figure];
    return g_str_has_suffix(key, "_ns")      ? cell_nanoseconds(value)
           : g_str_has_suffix(key, "_bytes") ? cell_bytes(value)
                                             : cell_count(value);
}
