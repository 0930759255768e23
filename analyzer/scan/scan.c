/*
 * Where every sink can be split, each core decodes a share of the trace into parts of its own.
 * Otherwise the cores take numbered batches from one reader, and a sink that is not split gets them
 * in turn: reading, and each such sink, then run beside one another as stages of a pipeline.
 */
#include "analyzer/scan/scan.h"

#include "analyzer/base/cores.h"

enum {
    OWN_BATCH = 256,        /* stays in the nearest cache */
    SHARED_BATCH = 8 << 10, /* outweighs the wait for a turn */
};

struct outlet {
    struct sink sink;
    void **parts; /* one for each core; or NULL for a sink that takes turns */
    struct turns turns;
    bool takes_all;
};

struct pass {
    struct event_source *source;
    struct event_reader *shared_reader; /* or NULL */
    GArray *outlets;
    GMutex reading;
    uint64_t batches_read;
    bool shows_progress;
    _Atomic bool stopped;
};

struct scan *scan_new(const struct trace *trace)
{
    return on_heap((struct scan){trace, array_of(struct sink), array_of(struct sink)});
}

void scan_free(struct scan *scan)
{
    free_all(scan->sinks, scan->sequels, scan);
}

void scan_add(struct scan *scan, struct sink sink)
{
    g_assert(sink.selection->trace == scan->trace);
    g_assert(!sink.split == !sink.merge && (!sink.split || sink.order == EVENTS_UNORDERED));
    g_array_append_val(scan->sinks, sink);
}

void scan_then(struct scan *scan, bool (*finish)(void *state, GError **error), void *state)
{
    array_add(scan->sequels, (struct sink){.state = state, .finish = finish});
}

static void feed(struct pass *pass, struct outlet *outlet, unsigned core, uint64_t batch,
                 const struct trace_event *events, size_t count)
{
    if (outlet->parts) {
        if (count && !outlet->sink.add(outlet->parts[core], events, count))
            pass->stopped = true;
        return;
    }
    turn_await(&outlet->turns, batch);
    if (count && !pass->stopped && !outlet->sink.add(outlet->sink.state, events, count))
        pass->stopped = true;
    turn_pass(&outlet->turns);
}

static size_t read_shared(struct pass *pass, struct trace_event *events, uint64_t *batch)
{
    MUTEX_HELD(&pass->reading);
    *batch = pass->batches_read++;
    return event_reader_take(pass->shared_reader, events, SHARED_BATCH);
}

static void work(void *context, unsigned core)
{
    struct pass *pass = context;
    g_autoptr(EventReader) own = pass->shared_reader ? NULL : event_reader_open(pass->source);
    g_autofree struct trace_event *events = g_new(struct trace_event, SHARED_BATCH);
    g_autofree struct trace_event *spare = g_new(struct trace_event, SHARED_BATCH);
    while (!pass->stopped) {
        uint64_t batch = 0;
        size_t count =
            own ? event_reader_take(own, events, OWN_BATCH) : read_shared(pass, events, &batch);
        if (!count)
            break;
        FOR_EACH(struct outlet, outlet, pass->outlets) {
            size_t kept = count;
            const struct trace_event *chosen =
                outlet->takes_all ? events : events_select(&outlet->sink, events, &kept, spare);
            feed(pass, outlet, core, batch, chosen, kept);
        }
        if (core == 0 && pass->shows_progress)
            progress_update(event_source_progress(pass->source));
    }
}

static bool run_pass(const struct scan *scan, enum event_order order, const char *progress,
                     GError **error)
{
    g_autoptr(EventSource) source = event_source_new(scan->trace, order);
    g_autoptr(GArray) outlets = array_of(struct outlet);
    struct pass pass = {.source = source, .outlets = outlets, .shows_progress = progress != NULL};
    unsigned cores = MIN(core_count(), MAX(event_source_size(source), 1));
    FOR_EACH(struct sink, sink, scan->sinks) {
        struct outlet outlet = {.sink = *sink};
        outlet.takes_all = sink_takes_all(sink);
        if (outlet.sink.split)
            outlet.parts = g_new(void *, cores);
        else if (!pass.shared_reader)
            pass.shared_reader = event_reader_open(source);
        for (unsigned core = 0; outlet.parts && core < cores; core++)
            outlet.parts[core] = core ? outlet.sink.split(outlet.sink.state) : outlet.sink.state;
        g_array_append_val(outlets, outlet);
    }

    if (progress)
        progress_start(progress, event_source_size(source));
    on_cores(cores, work, &pass);
    if (progress)
        progress_end();

    FOR_EACH(struct outlet, outlet, outlets) {
        for (unsigned core = 1; outlet->parts && core < cores; core++)
            outlet->sink.merge(outlet->sink.state, outlet->parts[core]);
        g_free(outlet->parts);
    }
    event_reader_free(pass.shared_reader);
    return event_source_check(source, error);
}

bool scan_run(struct scan *scan, const char *progress, GError **error)
{
    enum event_order order = EVENTS_UNORDERED;
    FOR_EACH(const struct sink, sink, scan->sinks) {
        g_assert(!order || !sink->order || sink->order == order); /* one pass has one order */
        order = MAX(order, sink->order);
    }
    if (scan->sinks->len && !run_pass(scan, order, progress, error))
        return false;
    g_array_append_vals(scan->sinks, scan->sequels->data, scan->sequels->len);
    FOR_EACH(const struct sink, sink, scan->sinks)
        if (sink->finish && !sink->finish(sink->state, error))
            return false;
    return true;
}

bool scan_for(struct sink sink, const char *progress, GError **error)
{
    g_autoptr(Scan) scan = scan_new(sink.selection->trace);
    scan_add(scan, sink);
    return scan_run(scan, progress, error);
}
