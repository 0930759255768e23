/*
 * Samples metric files into a trace while `record` runs. Each reading stores the power, or the
 * first metric if there is none, and whichever others changed.
 */
#include "analyzer/formats/spyre/readings.h"
#include "common/clock.h"

/* The recorder also relays signals, so it cannot wait long for a writer. */
#define PATIENCE_SECONDS 0.001
#define STALLED_NS 2000000 /* a reading that took longer may belong to an earlier phase */
#define SEARCH_INTERVAL_NS 100000000
#define HOLD_LIMIT_NS 250000000 /* how long the last reading stands in for a file that fails */

struct spyre_sampler {
    const char *const *paths;
    struct spyre_types *types;
    GPtrArray *devices; /* one that is live has the snapshot that was last stored */
    uint64_t next_search_ns;
};

static void *start(const char *const *paths)
{
    return on_heap(
        (struct spyre_sampler){paths, spyre_types_builtin(), spyre_find_devices(paths, NULL), 0});
}

static void free_sampler(void *context)
{
    struct spyre_sampler *sampler = context;
    spyre_types_free(sampler->types);
    free_all(sampler->devices, sampler);
}

static void store(struct trace_stream *stream, const struct spyre_device *device,
                  const char *metric, uint64_t time_ns, double value)
{
    struct trace_sample_note note = {.time_ns = time_ns};
    memcpy(&note.value_bits, &value, sizeof value);
    g_autoptr(GString) text =
        g_string_append(g_string_append_c(g_string_new(device->name), '\0'), metric);
    trace_write_note(stream, TRACE_TAG_SAMPLE, &note, sizeof note, text->str, text->len);
}

static double number_of(const struct spyre_snapshot *snapshot, size_t metric)
{
    struct spyre_value value = snapshot ? snapshot->values[metric] : (struct spyre_value){0};
    return !value.present ? NAN : value.is_real ? value.real : (double)value.integer;
}

/* False if it holds no known metric. */
static bool store_reading(struct trace_stream *stream, const struct spyre_device *device,
                          const struct spyre_snapshot *snapshot, uint64_t time_ns)
{
    const struct spyre_metric_type *always = spyre_find(snapshot->types->metrics, 0, SAMPLE_POWER);
    for (size_t i = 0; i < snapshot->types->metrics->len; i++) {
        const struct spyre_metric_type *type = spyre_metric_type(snapshot->types, i);
        if (!snapshot->values[i].present)
            continue;
        if (!spyre_value_of(snapshot, always)->present)
            always = type;
        if (type == always || number_of(snapshot, i) != number_of(device->snapshot, i))
            store(stream, device, type->name, time_ns, number_of(snapshot, i));
    }
    return spyre_value_of(snapshot, always)->present;
}

static void sample_device(struct trace_stream *stream, struct spyre_device *device,
                          const struct spyre_types *types)
{
    g_clear_error(&device->fault);
    uint64_t before_ns = clock_monotonic_ns();
    g_autoptr(SpyreSnapshot) snapshot =
        spyre_read(device->path, types, device->snapshot ? PATIENCE_SECONDS : 0, &device->fault);
    uint64_t time_ns = clock_monotonic_ns();
    bool is_stale = device->snapshot && time_ns - before_ns > STALLED_NS;
    if (snapshot && !is_stale && store_reading(stream, device, snapshot, time_ns)) {
        g_clear_pointer(&device->snapshot, spyre_snapshot_free);
        device->snapshot = g_steal_pointer(&snapshot);
        device->sampled_ns = time_ns;
    } else if (!snapshot && device->snapshot && time_ns - device->sampled_ns > HOLD_LIMIT_NS) {
        store(stream, device, SAMPLE_POWER, time_ns, NAN);
        g_clear_pointer(&device->snapshot, spyre_snapshot_free);
    }
}

static void sample(void *context, struct trace_stream *stream)
{
    struct spyre_sampler *sampler = context;
    uint64_t now_ns = clock_monotonic_ns();
    if (now_ns >= sampler->next_search_ns || sampler->devices->len == 0) {
        sampler->next_search_ns = now_ns + SEARCH_INTERVAL_NS;
        spyre_find_devices(sampler->paths, sampler->devices);
    }
    for (size_t i = 0; i < sampler->devices->len; i++)
        sample_device(stream, sampler->devices->pdata[i], sampler->types);
}

static void note_gap(struct trace_stream *stream, const char *path, const char *cause)
{
    g_autofree char *sentence = g_strconcat("--spyre gave no samples: ", path, cause, NULL);
    trace_write_gap(stream, TRACE_GAP_OTHER, sentence);
    print_warning("%s", sentence);
}

static void finish(void *context, struct trace_stream *stream)
{
    const struct spyre_sampler *sampler = context;
    for (const char *const *path = sampler->paths; sampler->devices->len == 0 && *path; path++)
        note_gap(stream, *path, ": no file matches");
    FOR_EACH_POINTER(const struct spyre_device, device, sampler->devices)
        if (!device->sampled_ns)
            note_gap(stream, device->fault ? device->fault->message : device->path,
                     device->fault ? "" : ": it holds no known metric");
}

static const char *unit_of(const char *metric)
{
    const struct spyre_metric_type *type = spyre_builtin_metric(metric);
    return type ? type->unit : NULL;
}

const struct format_sampler SPYRE_SAMPLER = {start, sample, finish, free_sampler, unit_of};
