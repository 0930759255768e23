/* Opens and frees a trace. */
#include "analyzer/trace/store.h"

#include <unistd.h>

#define array_of(type) g_array_new(FALSE, FALSE, sizeof(type))

static void clear_image(void *data)
{
    struct image *image = data;
    g_clear_pointer(&image->definitions, g_array_unref);
    g_clear_pointer(&image->modules, g_array_unref);
}

/* GLib's own hash for 64 bits keeps only the low half. */
static guint hash_process_id(const void *id)
{
    return *(const uint64_t *)id * 0x9e3779b97f4a7c15 >> 32;
}

static struct trace_store *store_new(void)
{
    struct trace_store *store = g_new(struct trace_store, 1);
    *store = (struct trace_store){
        .folder = -1,
        .images = array_of(struct image),
        .segments = array_of(struct segment),
        .marks = array_of(struct phase_mark),
        .gaps = array_of(struct gap),
        .unwatched = array_of(struct gap),
        .faults = g_ptr_array_new_with_free_func(g_free),
        .strays = g_ptr_array_new_with_free_func(g_free),
        .survivors = array_of(struct survivor),
        .cautions = g_ptr_array_new_with_free_func(g_free),
        .unknown_opening = TRACE_NONE,
        .strings = g_string_chunk_new(64 << 10),
        .stack_addresses = g_ptr_array_new_with_free_func(g_free),
        .file_by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .memory_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .phase_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .processes_by_id = g_hash_table_new_full(hash_process_id, g_int64_equal, g_free,
                                                 (GDestroyNotify)g_array_unref),
    };
    g_array_set_clear_func(store->images, clear_image);
    for (size_t i = 0; i < OPEN_FILES; i++)
        store->open_files[i].fd = -1;
    return store;
}

static void store_free(struct trace_store *store)
{
    if (store->folder >= 0)
        close(store->folder);
    for (size_t i = 0; i < OPEN_FILES; i++)
        if (store->open_files[i].fd >= 0)
            close(store->open_files[i].fd);
    g_array_unref(store->images);
    g_array_unref(store->segments);
    g_array_unref(store->marks);
    g_array_unref(store->gaps);
    g_array_unref(store->unwatched);
    g_ptr_array_unref(store->faults);
    g_ptr_array_unref(store->strays);
    g_array_unref(store->survivors);
    g_ptr_array_unref(store->cautions);
    g_string_chunk_free(store->strings);
    g_ptr_array_unref(store->stack_addresses);
    g_hash_table_unref(store->file_by_path);
    g_hash_table_unref(store->memory_files);
    g_hash_table_unref(store->phase_by_name);
    g_hash_table_unref(store->processes_by_id);
    g_free(store);
}

static struct trace *trace_new(const char *path)
{
    struct trace *trace = g_new(struct trace, 1);
    *trace = (struct trace){
        .path = g_strdup(path),
        .command = "",
        .hosts = array_of(struct trace_host),
        .processes = array_of(struct trace_process),
        .files = array_of(struct trace_file),
        .openings = array_of(struct trace_opening),
        .phases = array_of(struct trace_phase),
        .stretches = array_of(struct trace_stretch),
        .stacks = array_of(struct trace_stack),
        .samples = array_of(struct trace_sample),
        .spans = array_of(struct trace_span),
        .buffers = array_of(struct trace_buffer),
        .store = store_new(),
    };
    store_add_phase(trace, TRACE_DEFAULT_PHASE);
    struct trace_stack no_stack = {.image = TRACE_NONE};
    g_array_append_val(trace->stacks, no_stack);
    return trace;
}

void trace_free(struct trace *trace)
{
    if (!trace)
        return;
    GArray *arrays[] = {trace->hosts,  trace->processes, trace->files,  trace->openings,
                        trace->phases, trace->stretches, trace->stacks, trace->samples,
                        trace->spans,  trace->buffers};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    store_free(trace->store);
    g_free(trace->path);
    g_free(trace);
}

struct trace *trace_open_notes(const char *path, GError **error)
{
    g_autoptr(Trace) trace = trace_new(path);
    if (!folder_load(trace, error))
        return NULL;
    images_arrange(trace);
    notes_load(trace);
    return g_steal_pointer(&trace);
}

struct trace *trace_open(const char *path, trace_phase_inference *infer, GError **error)
{
    struct trace *trace = trace_open_notes(path, error);
    if (!trace)
        return NULL;
    processes_gather(trace);
    scripts_mark(trace);
    manifests_mark(trace);
    buffers_resolve(trace);
    marks_assign(trace);
    if (infer)
        infer(trace);
    events_survey(trace);
    processes_finish(trace);
    stretches_build(trace);
    trace->store->sealed = true;
    return trace;
}
