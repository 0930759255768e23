#include "analyzer/formats/calls.h"

#include "analyzer/formats/format.h"
#include "analyzer/output/json_writer.h"
#include "analyzer/symbols/symbolizer.h"

typedef struct stack_namer {
    const struct trace *trace;
    struct symbolizer *symbolizer;
    GHashTable *apis; /* struct trace_module -> a symbol table, empty for most */
    GPtrArray *problems;
} StackNamer;

struct stack_namer *stack_namer_new(const struct trace *trace)
{
    return on_heap((struct stack_namer){
        .trace = trace,
        .symbolizer = symbolizer_new(trace),
        .apis = g_hash_table_new_full(recorded_module_hash, recorded_module_equal, NULL,
                                      (GDestroyNotify)g_array_unref),
        .problems = pointers_freed_by(g_free),
    });
}

void stack_namer_free(struct stack_namer *namer)
{
    symbolizer_free(namer->symbolizer);
    free_all(namer->apis, namer->problems, namer);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackNamer, stack_namer_free)

static char *stored_path(const struct trace *trace, const struct trace_module *module)
{
    g_autofree char *name = build_id_text(module->build_id, module->build_id_size);
    if (!name)
        name = g_strdup_printf("%08x-%" PRIx64 "-%" PRIx64, g_str_hash(module->path), module->size,
                               module->modified_ns);
    return g_strconcat(trace->path, "/", name, ".symbols", NULL);
}

/* Of the many libraries that may be gone, only one named like a format's is likely to matter. */
static void note_problem(struct stack_namer *namer, const struct trace_module *module,
                         bool was_stored, const GError *error)
{
    for (const struct file_format *const *format = FILE_FORMATS; *format; format++)
        if ((*format)->library &&
            (was_stored || strstr(module->path, (*format)->library->file_name)))
            strings_add(namer->problems, "%s, so the %s calls in it are unknown and give no phases",
                        error->message, (*format)->title);
}

static GArray *load_api(struct stack_namer *namer, const struct trace_module *module)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = stored_path(namer->trace, module);
    g_auto(RegularFile) stored = regular_file_open(path, NULL);
    g_autoptr(Input) input = stored.descriptor >= 0 ? input_open(path, &error) : NULL;
    GArray *api = input ? call_table_read(input, &error) : NULL;
    if (api)
        return api;
    g_autoptr(ElfFile) file = recorded_module_open(module, error ? NULL : &error);
    if (!file)
        note_problem(namer, module, stored.descriptor >= 0, error);
    return file ? call_table_of_file(file) : NULL;
}

static const GArray *api_of(struct stack_namer *namer, const struct trace_module *module)
{
    GArray *api = g_hash_table_lookup(namer->apis, module);
    if (api)
        return api;
    api = path_is_libc(module->path) ? NULL : load_api(namer, module);
    if (!api)
        api = array_of(struct symbol);
    g_hash_table_insert(namer->apis, (void *)module, api);
    return api;
}

/*
 * The call that the program made is the outermost of those that the library makes on its behalf.
 * Beyond it there may be more, such as an iteration whose callback made it, and a callback that
 * ends in a tail call leaves no frame to show where one stops and the other starts. So the search
 * goes outwards, past the plumbing, and stops at the first call that only a program makes.
 */
static const char *call_of(struct stack_namer *namer, uint32_t stack)
{
    const struct trace_stack *frames = trace_stack(namer->trace, stack);
    const char *call = NULL;
    /* The recorder keeps a frame beyond the library, so the last need not have its file opened. */
    for (uint32_t frame = 0; frame + 1 < frames->depth; frame++) {
        uint64_t address = stack_instruction(frames, frame);
        const struct trace_module *module = trace_find_module(namer->trace, frames, address);
        const struct symbol *symbol =
            module ? symbol_table_at(api_of(namer, module), address - module->bias) : NULL;
        if (symbol && !format_by_call(symbol->name)->library->is_plumbing(symbol->name))
            return symbol->name;
        if (symbol)
            call = symbol->name;
    }
    return call;
}

char *stack_namer_api(struct stack_namer *namer, uint32_t stack)
{
    return g_strdup(call_of(namer, stack));
}

char *stack_namer_site(struct stack_namer *namer, uint32_t stack)
{
    const struct code_place *site = symbolizer_site(namer->symbolizer, stack);
    return site ? g_strdup(site->name) : NULL;
}

char *stack_namer_caller(struct stack_namer *namer, uint32_t stack)
{
    return symbolizer_caller(namer->symbolizer, stack);
}

static void put_place(struct json_writer *json, const struct code_place *place)
{
    for (guint i = 0; i < place->frames->len; i++) {
        const struct source_frame *frame = place_frame(place, i);
        json_begin_object(json, NULL);
        json_put_text(json, "function", frame->function);
        if (frame->file) {
            json_put_text(json, "file", frame->file);
            json_put_count(json, "line", frame->line);
        }
        json_put_text(json, "library", place->library);
        json_put_count(json, "address", place->offset);
        if (i + 1 < place->frames->len)
            json_put_bool(json, "inlined", true);
        json_end_object(json);
    }
}

static void put_python_frame(struct json_writer *json, struct python_frame frame)
{
    json_begin_object(json, NULL);
    json_put_members(json, {"function", cell_text(frame.function)}, {"file", cell_text(frame.file)},
                     {"line", cell_count(frame.line)}, {"library", cell_null()},
                     {"address", cell_null()}, {"python", cell_bool(true)});
    json_end_object(json);
}

char *stack_namer_json(struct stack_namer *namer, uint32_t stack)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_array(&json, NULL);
    struct mixed_frame frame;
    for (struct mixed_walk walk = mixed_walk_of(namer->trace, stack);
         mixed_walk_next(&walk, &frame);)
        if (frame.python.file)
            put_python_frame(&json, frame.python);
        else
            put_place(&json, symbolizer_place(namer->symbolizer, stack, frame.native));
    json_end_array(&json);
    return json_writer_finish(&json);
}

void stack_namer_finish(struct stack_namer *namer, struct trace_selection *selection)
{
    symbolizer_warn(namer->symbolizer, selection);
    stack_namer_free(namer);
}

static void infer_phases(struct trace *trace)
{
    g_autoptr(StackNamer) namer = stack_namer_new(trace);
    for (uint32_t stack = 0; stack < trace->stacks->len; stack++) {
        const char *call = call_of(namer, stack);
        if (call)
            trace_set_stack_phase(trace, stack, format_by_call(call)->library->phase_of(call));
    }
    warnings_add_all(trace->cautions, namer->problems);
}

struct trace *formats_open_trace(const char *path, GError **error)
{
    return trace_open(path, infer_phases, error);
}

bool call_tables_store(const char *trace_path, GError **error)
{
    g_autoptr(Trace) trace = trace_open_notes(trace_path, error);
    if (!trace)
        return false;
    g_autoptr(StackNamer) namer = stack_namer_new(trace);
    for (uint32_t stack = 0; stack < trace->stacks->len; stack++)
        call_of(namer, stack);

    GHashTableIter each;
    g_hash_table_iter_init(&each, namer->apis);
    for (void *module, *api; g_hash_table_iter_next(&each, &module, &api);) {
        g_autofree char *path = stored_path(trace, module);
        if (!((GArray *)api)->len || g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        g_autoptr(GString) text = call_table_write(api);
        if (!g_file_set_contents_full(path, text->str, text->len,
                                      G_FILE_SET_CONTENTS_CONSISTENT |
                                          G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                      S_IRUSR | S_IWUSR, error))
            return false;
    }
    return true;
}
