#include "analyzer/symbols/symbolizer.h"

#include "common/files.h"
#include "common/text.h"

struct library {
    struct binary *binary; /* or NULL */
    enum linked_runtime runtime;
    GHashTable *places; /* by offset */
};

struct symbolizer {
    const struct trace *trace;
    GHashTable *libraries; /* by struct trace_module */
    struct library *elsewhere;
    GPtrArray *problems;
};

static void place_free(void *data)
{
    struct code_place *place = data;
    free_all(place->frames, place->address, place->name, place);
}

static struct library *library_new(struct elf_file *file)
{
    struct library *library = g_new0(struct library, 1);
    library->places = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, place_free);
    if (file) {
        library->binary = binary_new(file);
        library->runtime = linked_runtime_of(library->binary);
    }
    return library;
}

static void library_free(void *data)
{
    struct library *library = data;
    g_hash_table_unref(library->places);
    binary_free(library->binary);
    g_free(library);
}

struct symbolizer *symbolizer_new(const struct trace *trace)
{
    return on_heap((struct symbolizer){
        .trace = trace,
        .libraries =
            g_hash_table_new_full(recorded_module_hash, recorded_module_equal, NULL, library_free),
        .elsewhere = library_new(NULL),
        .problems = pointers_freed_by(g_free),
    });
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    g_hash_table_unref(symbolizer->libraries);
    library_free(symbolizer->elsewhere);
    free_all(symbolizer->problems, symbolizer);
}

static struct library *library_of(struct symbolizer *symbolizer, const struct trace_module *module)
{
    if (!module)
        return symbolizer->elsewhere;
    struct library *library = g_hash_table_lookup(symbolizer->libraries, module);
    if (library)
        return library;
    g_autoptr(GError) error = NULL;
    bool is_file = g_path_is_absolute(module->path); /* the vDSO is not */
    library = library_new(is_file ? recorded_module_open(module, &error) : NULL);
    if (error)
        g_ptr_array_add(symbolizer->problems, g_strdup(error->message));
    g_hash_table_insert(symbolizer->libraries, (void *)module, library);
    return library;
}

static void append_frame(GString *name, const struct source_frame *frame, const char *address)
{
    g_string_append(name, frame->function ? frame->function : address);
    if (frame->file && frame->line)
        g_string_append_printf(name, " (%s:%u)", path_base_name(frame->file), frame->line);
    else if (frame->function)
        g_string_append_printf(name, " (%s)", address);
}

static char *name_of(const struct code_place *place)
{
    GString *name = g_string_new(NULL);
    guint outermost = place->frames->len - 1;
    append_frame(name, place_frame(place, place->own_frame), place->address);
    if (place->own_frame < outermost) {
        g_string_append(name, " inlined in ");
        append_frame(name, place_frame(place, outermost), place->address);
    }
    return g_string_free(name, FALSE);
}

static struct code_place *place_new(const char *path, struct binary *binary, uint64_t offset)
{
    struct code_place *place = on_heap((struct code_place){
        .library = path,
        .offset = offset,
        .binary = binary,
        .frames = binary
                      ? binary_frames(binary, offset)
                      : g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct source_frame)), 1),
        .address = path ? g_strdup_printf("%s+0x%" PRIx64, path_base_name(path), offset)
                        : g_strdup_printf("0x%" PRIx64, offset),
    });
    place->own_frame = source_frames_first_own(place->frames);
    place->name = name_of(place);
    return place;
}

const struct code_place *symbolizer_place(struct symbolizer *symbolizer, uint32_t stack,
                                          uint32_t frame)
{
    const struct trace_stack *frames = trace_stack(symbolizer->trace, stack);
    uint64_t address = stack_instruction(frames, frame);
    const struct trace_module *module = trace_find_module(symbolizer->trace, frames, address);
    struct library *library = library_of(symbolizer, module);
    uint64_t offset = address - (module ? module->bias : 0);
    struct code_place *place = g_hash_table_lookup(library->places, &offset);
    if (!place) {
        place = place_new(module ? module->path : NULL, library->binary, offset);
        g_hash_table_insert(library->places, &place->offset, place);
    }
    return place;
}

const struct trace *symbolizer_trace(const struct symbolizer *symbolizer)
{
    return symbolizer->trace;
}

/* Opens no shared libc, whose debug information is large. */
bool symbolizer_is_in_libc(struct symbolizer *symbolizer, const struct trace_stack *stack,
                           uint32_t frame)
{
    uint64_t address = stack_instruction(stack, frame);
    const struct trace_module *module = trace_find_module(symbolizer->trace, stack, address);
    if (!module || path_is_libc(module->path))
        return module;
    const struct library *library = library_of(symbolizer, module);
    const struct symbol *symbol =
        library->runtime ? symbol_table_at(library->binary->functions, address - module->bias)
                         : NULL;
    return symbol && runtime_has_function(library->runtime, symbol->name);
}

const struct code_place *symbolizer_site(struct symbolizer *symbolizer, uint32_t stack)
{
    const struct trace_stack *frames = trace_stack(symbolizer->trace, stack);
    for (uint32_t frame = 0; frame < frames->depth; frame++)
        if (!symbolizer_is_in_libc(symbolizer, frames, frame))
            return symbolizer_place(symbolizer, stack, frame);
    return frames->depth ? symbolizer_place(symbolizer, stack, 0) : NULL;
}

void symbolizer_warn(const struct symbolizer *symbolizer, struct trace_selection *selection)
{
    for (guint i = 0; i < symbolizer->problems->len; i++)
        trace_selection_warn(
            selection, true,
            "incomplete: %s, so its code is shown as offsets; restore that build or record again",
            (const char *)symbolizer->problems->pdata[i]);
}
