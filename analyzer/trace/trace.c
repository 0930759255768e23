/* Opens and frees a trace. */
#include "analyzer/trace/store.h"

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
    struct trace_store *store = on_heap((struct trace_store){
        .folder = -1,
        .images = array_of(struct image),
        .segments = array_of(struct segment),
        .marks = array_of(struct phase_mark),
        .lineages = array_of(struct lineage),
        .python_codes = array_of(struct python_code),
        .uncounted_devices = array_of(uint64_t),
        .local_copies = array_of(struct local_copy),
        .gaps = array_of(struct gap),
        .unwatched = array_of(struct gap),
        .paged = g_ptr_array_new(),
        .faults = pointers_freed_by(g_free),
        .strays = pointers_freed_by(g_free),
        .survivors = array_of(struct survivor),
        .unknown_opening = TRACE_NONE,
        .strings = g_string_chunk_new(64 << 10),
        .stack_addresses = pointers_freed_by(g_free),
        .file_by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .memory_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .phase_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .processes_by_id = g_hash_table_new_full(hash_process_id, g_int64_equal, g_free,
                                                 (GDestroyNotify)g_array_unref),
    });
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
    free_all(store->lineages, store->python_codes, store->uncounted_devices, store->local_copies,
             store->paged);
    free_all(store->images, store->segments, store->marks, store->gaps, store->unwatched,
             store->faults, store->strays, store->survivors, store->strings, store->stack_addresses,
             store->file_by_path, store->memory_files, store->phase_by_name, store->processes_by_id,
             store);
}

static struct trace *trace_new(const char *path)
{
    struct trace *trace = on_heap((struct trace){
        .path = g_strdup(path),
        .command = "",
        .is_timed = true,
        .counts_disk = true,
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
        .cautions = pointers_freed_by(g_free),
        .store = store_new(),
    });
    store_add_phase(trace, TRACE_DEFAULT_PHASE);
    array_add(trace->stacks, (struct trace_stack){.image = TRACE_NONE});
    return trace;
}

void trace_free(struct trace *trace)
{
    FOR_EACH(struct trace_file, file, trace->files)
        g_slist_free(file->opened_as);
    free_all(trace->hosts, trace->processes, trace->files, trace->openings, trace->phases,
             trace->stretches, trace->stacks, trace->samples, trace->spans, trace->buffers,
             trace->cautions);
    g_clear_pointer(&trace->environments, g_hash_table_unref);
    store_free(trace->store);
    free_all(trace->path, trace);
}

struct trace *trace_open_notes(const char *path, GError **error)
{
    g_autoptr(Trace) trace = trace_new(path);
    if (!folder_load(trace, error))
        return NULL;
    images_arrange(trace);
    notes_load(trace);
    python_stacks_resolve(trace);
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
    environments_mark(trace);
    urls_settle(trace);
    buffers_resolve(trace);
    marks_assign(trace);
    lineages_build(trace);
    if (infer && !trace->store->has_outer_phases)
        infer(trace);
    events_survey(trace);
    processes_finish(trace);
    overhead_sum(trace);
    lineages_add_marks(trace);
    stretches_build(trace);
    trace->store->sealed = true;
    return trace;
}
