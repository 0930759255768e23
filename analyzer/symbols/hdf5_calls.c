#include "analyzer/symbols/hdf5_calls.h"

#include "analyzer/base/error.h"
#include "analyzer/symbols/hdf5_api.h"
#include "analyzer/symbols/recorded_module.h"
#include "common/libc_files.h"

#include <inttypes.h>
#include <sys/stat.h>

struct hdf5_calls {
    const struct trace *trace;
    GHashTable *apis; /* struct trace_module -> a symbol table, empty for most */
    GPtrArray *problems;
};

struct hdf5_calls *hdf5_calls_new(const struct trace *trace)
{
    struct hdf5_calls calls = {
        .trace = trace,
        .apis = g_hash_table_new_full(recorded_module_hash, recorded_module_equal, NULL,
                                      (GDestroyNotify)g_array_unref),
        .problems = g_ptr_array_new_with_free_func(g_free),
    };
    return g_memdup2(&calls, sizeof calls);
}

void hdf5_calls_free(struct hdf5_calls *calls)
{
    if (!calls)
        return;
    g_hash_table_unref(calls->apis);
    g_ptr_array_unref(calls->problems);
    g_free(calls);
}

static char *stored_path(const struct trace *trace, const struct trace_module *module)
{
    g_autofree char *name = build_id_text(module->build_id, module->build_id_size);
    if (!name)
        name = g_strdup_printf("%08x-%" PRIx64 "-%" PRIx64, g_str_hash(module->path), module->size,
                               module->modified_ns);
    return g_strconcat(trace->path, "/", name, HDF5_CALLS_SUFFIX, NULL);
}

static GArray *load_api(const struct trace *trace, const struct trace_module *module,
                        GError **error)
{
    g_autofree char *stored = stored_path(trace, module);
    if (g_file_test(stored, G_FILE_TEST_IS_REGULAR)) {
        g_autoptr(Input) input = input_open(stored, error);
        GArray *api = input ? hdf5_api_read(input, error) : NULL;
        if (api)
            return api;
    }
    /* Of the many libraries that may be gone, only one named so is likely to matter here. */
    bool is_missed = !*error && strstr(module->path, "libhdf5");
    g_autoptr(ElfFile) file = recorded_module_open(module, is_missed ? error : NULL);
    return file ? hdf5_api_of_file(file) : NULL;
}

static const GArray *api_of(struct hdf5_calls *calls, const struct trace_module *module)
{
    GArray *api = g_hash_table_lookup(calls->apis, module);
    if (api)
        return api;
    g_autoptr(GError) error = NULL;
    api = path_is_libc(module->path) ? NULL : load_api(calls->trace, module, &error);
    if (error && !api)
        g_ptr_array_add(calls->problems, g_strdup(error->message));
    if (!api)
        api = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    g_hash_table_insert(calls->apis, (void *)module, api);
    return api;
}

/*
 * The call that the program made is the outermost of those that the library makes on its behalf.
 * Beyond it there may be more, such as the H5Ovisit whose callback made it, and a callback that
 * ends in a tail call leaves no frame to show where one stops and the other starts. So the search
 * goes outwards, past the plumbing, and stops at the first call that only a program makes.
 */
const char *hdf5_call_of(struct hdf5_calls *calls, uint32_t stack)
{
    const struct trace_stack *frames = trace_stack(calls->trace, stack);
    const char *call = NULL;
    /* The recorder keeps a frame beyond libhdf5, so the last need not have its file opened. */
    for (uint32_t frame = 0; frame + 1 < frames->depth; frame++) {
        uint64_t address = stack_instruction(frames, frame);
        const struct trace_module *module = trace_find_module(calls->trace, frames, address);
        const struct symbol *symbol =
            module ? symbol_table_at(api_of(calls, module), address - module->bias) : NULL;
        if (symbol && !hdf5_is_plumbing(symbol->name))
            return symbol->name;
        if (symbol)
            call = symbol->name;
    }
    return call;
}

void hdf5_calls_infer_phases(struct trace *trace)
{
    g_autoptr(Hdf5Calls) calls = hdf5_calls_new(trace);
    for (uint32_t stack = 0; stack < trace->stacks->len; stack++) {
        const char *call = hdf5_call_of(calls, stack);
        if (call)
            trace_set_stack_phase(trace, stack, hdf5_phase_of(call));
    }
    for (guint i = 0; i < calls->problems->len; i++)
        trace_warn(trace, "%s, so the HDF5 calls in it are unknown and give no phases",
                   (const char *)calls->problems->pdata[i]);
}

bool hdf5_calls_store(const char *trace_path, GError **error)
{
    g_autoptr(Trace) trace = trace_open_notes(trace_path, error);
    if (!trace)
        return false;
    g_autoptr(Hdf5Calls) calls = hdf5_calls_new(trace);
    for (uint32_t stack = 0; stack < trace->stacks->len; stack++)
        hdf5_call_of(calls, stack);

    GHashTableIter each;
    g_hash_table_iter_init(&each, calls->apis);
    for (void *module, *api; g_hash_table_iter_next(&each, &module, &api);) {
        g_autofree char *path = stored_path(trace, module);
        if (!((GArray *)api)->len || g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        g_autoptr(GString) text = hdf5_api_write(api);
        if (!g_file_set_contents_full(path, text->str, text->len,
                                      G_FILE_SET_CONTENTS_CONSISTENT |
                                          G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                      S_IRUSR | S_IWUSR, error))
            return false;
    }
    return true;
}
