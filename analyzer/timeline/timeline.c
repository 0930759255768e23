#include "analyzer/timeline/timeline.h"

static void free_track(void *pointer)
{
    struct timeline_track *track = pointer;
    free_all(track->name, track->spans, track);
}

static void free_counter(void *counter)
{
    free_all(((struct timeline_counter *)counter)->points, counter);
}

static void free_device(void *pointer)
{
    struct timeline_device *device = pointer;
    free_all(device->name, device->counters, device->readings, device);
}

/* Ranks that share a host sample the same devices, and must not count their energy twice. */
static struct timeline_device *device_of(struct timeline *timeline, GHashTable *by_name,
                                         const struct trace_sample *sample)
{
    const struct trace *trace = timeline->trace;
    g_autofree char *qualified =
        trace->hosts->len > 1
            ? g_strconcat(sample->source, " on ", trace_host(trace, sample->host)->name, NULL)
            : NULL;
    const char *name = qualified ? qualified : sample->source;
    struct timeline_device *device = g_hash_table_lookup(by_name, name);
    if (!device) {
        device = g_new(struct timeline_device, 1);
        device->name = g_strdup(name);
        device->counters = pointers_freed_by(free_counter);
        device->readings = array_of(struct power_reading);
        g_ptr_array_add(timeline->devices, device);
        g_hash_table_insert(by_name, device->name, device);
    }
    return device;
}

static void add_point(struct timeline_counter *counter, const struct trace_sample *sample)
{
    array_add(counter->points, (struct timeline_point){(int64_t)sample->time_ns, sample->value});
}

static struct timeline_counter *counter_of(struct timeline_device *device, const char *metric,
                                           const char *unit)
{
    for (size_t i = 0; i < device->counters->len; i++)
        if (((struct timeline_counter *)device->counters->pdata[i])->metric == metric)
            return device->counters->pdata[i];
    struct timeline_counter counter = {metric, unit, array_of(struct timeline_point)};
    g_ptr_array_add(device->counters, on_heap(counter));
    return device->counters->pdata[device->counters->len - 1];
}

static int compare_devices(const void *a, const void *b)
{
    return strcmp((*(struct timeline_device *const *)a)->name,
                  (*(struct timeline_device *const *)b)->name);
}

static void add_devices(struct timeline *timeline)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const struct trace_sample, sample, timeline->trace->samples) {
        const struct file_format *format = format_by_sample(sample->metric);
        const char *unit = format ? format->sampler->unit_of(sample->metric) : NULL;
        if (!unit || isinf(sample->value))
            continue;
        struct timeline_device *device = device_of(timeline, by_name, sample);
        power_add_sample(device->readings, sample);
        if (!isnan(sample->value))
            add_point(counter_of(device, sample->metric, unit), sample);
        for (size_t j = 0; isnan(sample->value) && j < device->counters->len; j++)
            add_point(device->counters->pdata[j], sample);
    }
    g_ptr_array_sort(timeline->devices, compare_devices);
}

struct timeline *timeline_new(const struct trace *trace)
{
    struct timeline *timeline =
        on_heap((struct timeline){.trace = trace,
                                  .tracks = pointers_freed_by(free_track),
                                  .devices = pointers_freed_by(free_device),
                                  .warnings = pointers_freed_by(g_free),
                                  .stage_clocks = array_of(struct timeline_clock),
                                  .kernel_clocks = array_of(struct timeline_clock),
                                  .stages = array_of(struct timeline_stage)});
    add_devices(timeline);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    free_all(timeline->tracks, timeline->devices, timeline->warnings);
    FOR_EACH(struct timeline_stage, stage, timeline->stages)
        free_all(stage->name, stage->spans);
    free_all(timeline->stages, timeline->stage_clocks, timeline->kernel_clocks);
    g_clear_pointer(&timeline->log, ib_log_free);
    g_clear_pointer(&timeline->kernels, kernel_trace_free);
    g_clear_pointer(&timeline->chosen_windows, g_array_unref);
    free_all(timeline->chosen_phases, timeline);
}

void timeline_add_warnings(const struct timeline *timeline, struct trace_selection *selection)
{
    for (size_t i = 0; i < timeline->warnings->len; i++)
        trace_selection_warn(selection, false, "%s", (const char *)timeline->warnings->pdata[i]);
    const struct ib_log *log = timeline->log;
    if ((log && (log->discarded_events > 0 || log->discarded_packets > 0)) ||
        (timeline->kernels && timeline->kernels->is_incomplete))
        selection->complete = false;
}
