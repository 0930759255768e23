/*
 * Samples metric files into a trace while `record` runs. Each reading stores the power, or the
 * first metric if there is none, and whichever others changed.
 */
#include "analyzer/base/error.h"
#include "analyzer/formats/spyre/devices.h"
#include "analyzer/formats/spyre/snapshot.h"
#include "common/clock.h"

#include <math.h>
#include <string.h>

/* The recorder also relays signals, so it cannot wait long for a writer. */
#define PATIENCE_SECONDS 0.001
#define STALLED_NS 2000000 /* a reading that took longer may belong to an earlier phase */
#define SEARCH_INTERVAL_NS 100000000
#define HOLD_LIMIT_NS 250000000 /* how long the last reading stands in for a file that fails */

struct sampled_device {
    const struct spyre_device *file;
    double *stored; /* the last value of each metric; NaN for none */
    uint64_t last_reading_ns;
    bool is_live, was_ever_read;
    char *fault;
};

struct spyre_sampler {
    const char *const *paths;
    struct spyre_types *types;
    GPtrArray *files, *devices; /* of each, a struct spyre_device and a struct sampled_device */
    uint64_t next_search_ns;
    GString *text;
};

static void free_device(void *pointer)
{
    struct sampled_device *device = pointer;
    g_free(device->stored);
    g_free(device->fault);
    g_free(device);
}

static void *start(const char *const *paths)
{
    struct spyre_sampler sampler = {.paths = paths,
                                    .types = spyre_types_builtin(),
                                    .devices = g_ptr_array_new_with_free_func(free_device),
                                    .text = g_string_new(NULL)};
    return g_memdup2(&sampler, sizeof sampler);
}

static void free_sampler(void *context)
{
    struct spyre_sampler *sampler = context;
    spyre_types_free(sampler->types);
    g_ptr_array_unref(sampler->devices);
    g_clear_pointer(&sampler->files, g_ptr_array_unref);
    g_string_free(sampler->text, true);
    g_free(sampler);
}

static void forget_values(const struct spyre_sampler *sampler, struct sampled_device *device)
{
    for (size_t i = 0; i < sampler->types->metrics->len; i++)
        device->stored[i] = NAN;
    device->is_live = false;
}

static void search_if_due(struct spyre_sampler *sampler)
{
    uint64_t now_ns = clock_monotonic_ns();
    if (now_ns < sampler->next_search_ns && sampler->devices->len > 0)
        return;
    sampler->next_search_ns = now_ns + SEARCH_INTERVAL_NS;
    sampler->files = spyre_find_devices(sampler->paths, sampler->files);
    while (sampler->devices->len < sampler->files->len) {
        struct sampled_device *device = g_new0(struct sampled_device, 1);
        device->file = sampler->files->pdata[sampler->devices->len];
        device->stored = g_new(double, sampler->types->metrics->len);
        forget_values(sampler, device);
        g_ptr_array_add(sampler->devices, device);
    }
}

static void store(struct spyre_sampler *sampler, struct trace_stream *stream,
                  const struct sampled_device *device, const char *metric, uint64_t time_ns,
                  double value)
{
    struct trace_sample_note note = {.time_ns = time_ns};
    memcpy(&note.value_bits, &value, sizeof value);
    g_string_append(g_string_append_c(g_string_assign(sampler->text, device->file->name), '\0'),
                    metric);
    trace_write_note(stream, TRACE_TAG_SAMPLE, &note, sizeof note, sampler->text->str,
                     sampler->text->len);
}

/* The metric that is stored even when it has not changed. */
static size_t find_heartbeat(const struct spyre_snapshot *snapshot)
{
    const struct spyre_types *types = snapshot->types;
    size_t index = spyre_metric_named(types, SAMPLE_POWER) - spyre_metric_type(types, 0);
    if (snapshot->values[index].present)
        return index;
    for (index = 0; index < types->metrics->len && !snapshot->values[index].present;)
        index++;
    return index;
}

static void store_reading(struct spyre_sampler *sampler, struct trace_stream *stream,
                          struct sampled_device *device, const struct spyre_snapshot *snapshot,
                          uint64_t time_ns)
{
    size_t heartbeat = find_heartbeat(snapshot);
    for (size_t i = 0; i < sampler->types->metrics->len; i++) {
        double value = spyre_value_number(snapshot->values[i]);
        if (snapshot->values[i].present && (i == heartbeat || value != device->stored[i])) {
            store(sampler, stream, device, spyre_metric_type(sampler->types, i)->name, time_ns,
                  value);
            device->stored[i] = value;
            device->is_live = device->was_ever_read = true;
        }
    }
    device->last_reading_ns = time_ns;
}

static void sample_device(struct spyre_sampler *sampler, struct trace_stream *stream,
                          struct sampled_device *device)
{
    g_autoptr(GError) error = NULL;
    uint64_t before_ns = clock_monotonic_ns();
    g_autoptr(SpyreSnapshot) snapshot = spyre_read(device->file->path, sampler->types,
                                                   device->is_live ? PATIENCE_SECONDS : 0, &error);
    uint64_t time_ns = clock_monotonic_ns();
    if (snapshot && device->is_live && time_ns - before_ns > STALLED_NS)
        return;
    if (snapshot) {
        store_reading(sampler, stream, device, snapshot, time_ns);
        return;
    }
    g_free(device->fault);
    device->fault = g_strdup(error->message);
    if (device->is_live && time_ns - device->last_reading_ns > HOLD_LIMIT_NS) {
        store(sampler, stream, device, SAMPLE_POWER, time_ns, NAN);
        forget_values(sampler, device);
    }
}

static void sample(void *context, struct trace_stream *stream)
{
    struct spyre_sampler *sampler = context;
    search_if_due(sampler);
    for (size_t i = 0; i < sampler->devices->len; i++)
        sample_device(sampler, stream, sampler->devices->pdata[i]);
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
    for (size_t i = 0; i < sampler->devices->len; i++) {
        const struct sampled_device *device = sampler->devices->pdata[i];
        if (!device->was_ever_read)
            note_gap(stream, device->fault ? device->fault : device->file->path,
                     device->fault ? "" : ": it holds no known metric");
    }
}

const struct format_sampler SPYRE_SAMPLER = {start, sample, finish, free_sampler, spyre_unit_of};
