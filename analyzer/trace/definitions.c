/* Files, phases and stacks: adding them to a trace, and finding them by name or by id. */
#include "analyzer/trace/store.h"
#include "common/files.h"
#include "common/text.h"

static const int MOST_OTHER_NAMES = 1000;

const char *store_intern(struct trace_store *store, const char *text, size_t size)
{
    g_autofree char *terminated = g_strndup(text, size);
    return g_string_chunk_insert_const(store->strings, terminated);
}

static uint32_t find(GHashTable *table, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, name)) - 1;
}

uint32_t trace_find_file(const struct trace *trace, const char *path)
{
    return find(trace->store->file_by_path, path);
}

uint32_t trace_find_phase(const struct trace *trace, const char *name)
{
    return find(trace->store->phase_by_name, name);
}

/* Any number of memory files may have one name, so all but the first are numbered. The table maps
 * a name to how many have it, and a name with an inode to that one's number. */
static char *name_memory_file(GHashTable *table, const char *path, uint64_t inode)
{
    char *key = g_strdup_printf("%" G_GUINT64_FORMAT "%s", inode, path);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
    if (!number) {
        number = GPOINTER_TO_UINT(g_hash_table_lookup(table, path)) + 1;
        g_hash_table_insert(table, g_strdup(path), GUINT_TO_POINTER(number));
    }
    g_hash_table_insert(table, key, GUINT_TO_POINTER(number));
    return number > 1 ? g_strdup_printf("%s (%u)", path, number) : NULL;
}

static uint32_t add_file(const struct trace *trace, const char *path)
{
    uint32_t index = trace_find_file(trace, path);
    if (index != TRACE_NONE)
        return index;
    struct trace_file file = {.path = g_string_chunk_insert(trace->store->strings, path),
                              .is_runtime = true};
    g_array_append_val(trace->files, file);
    g_hash_table_insert(trace->store->file_by_path, (char *)file.path,
                        GUINT_TO_POINTER(trace->files->len));
    return trace->files->len - 1;
}

/* What only the loader looked for is a runtime file, wherever that was. */
uint32_t store_add_name(const struct trace *trace, const char *path, const char *opened_as,
                        bool by_loader)
{
    struct trace_opening name = {.file = add_file(trace, path)};
    struct trace_file *file = trace_file(trace, name.file);
    if (!file->is_read && !by_loader && file->is_runtime)
        file->is_runtime = path_is_installed(path) || path_is_runtime(path);
    if (*opened_as && !g_slist_find(file->opened_as, opened_as) &&
        !g_slist_nth(file->opened_as, MOST_OTHER_NAMES))
        file->opened_as = g_slist_append(file->opened_as, (char *)opened_as);
    g_array_append_val(trace->openings, name);
    return trace->openings->len - 1;
}

uint32_t store_add_opening(const struct trace *trace, const char *path,
                           struct trace_opening opening)
{
    g_autofree char *numbered =
        g_str_has_prefix(path, "/memfd:")
            ? name_memory_file(trace->store->memory_files, path, opening.inode)
            : NULL;
    opening.file = add_file(trace, numbered ? numbered : path);
    struct trace_file *file = trace_file(trace, opening.file);
    if (!file->is_read) {
        file->is_read = true;
        file->is_runtime = path_is_runtime(file->path);
        file->size = opening.size;
        file->modified_ns = opening.modified_ns;
    }
    file->is_url |= S_ISSOCK(opening.mode);
    if (file->is_url) { /* not every reply tells the size */
        opening.size = opening.size ?: file->size;
        file->size = file->size ?: opening.size;
    }
    file->changed |= opening.size != file->size || opening.modified_ns != file->modified_ns;
    if (opening.modified_ns >= file->modified_ns) {
        file->size = opening.size;
        file->modified_ns = opening.modified_ns;
    }
    g_array_append_val(trace->openings, opening);
    return trace->openings->len - 1;
}

uint32_t store_add_phase(const struct trace *trace, const char *name)
{
    if (g_str_equal(name, "total"))
        name = RENAMED_TOTAL;
    uint32_t index = trace_find_phase(trace, name);
    if (index != TRACE_NONE || trace->store->sealed)
        return index;
    struct trace_phase phase = {.name = g_string_chunk_insert(trace->store->strings, name),
                                .first_ns = UINT64_MAX};
    g_array_append_val(trace->phases, phase);
    g_hash_table_insert(trace->store->phase_by_name, (char *)phase.name,
                        GUINT_TO_POINTER(trace->phases->len));
    return trace->phases->len - 1;
}

void trace_set_stack_phase(struct trace *trace, uint32_t stack, const char *phase)
{
    g_assert(!trace->store->sealed);
    trace->store->infers_phases = true;
    trace_stack(trace, stack)->phase = store_add_phase(trace, phase);
}

static int compare_id(const void *id, const void *definition)
{
    return COMPARE(*(const uint32_t *)id, ((const struct definition *)definition)->id);
}

uint32_t store_look_up(const struct trace_store *store, uint32_t image, uint32_t id,
                       enum definition_kind kind)
{
    const struct image *owner = store_image(store, image);
    while (id < owner->header.first_id) {
        if (id == 0 || owner->parent == TRACE_NONE)
            return TRACE_NONE;
        owner = store_image(store, owner->parent);
    }
    /* Ids are dense unless some were lost. */
    const struct definition *all = (const void *)owner->definitions->data, *found = NULL;
    uint32_t place = id - owner->header.first_id, count = owner->definitions->len;
    if (place < count && all[place].id == id)
        found = &all[place];
    else if (count)
        found = bsearch(&id, all, count, sizeof *all, compare_id);
    return found && found->kind == kind ? found->index : TRACE_NONE;
}

const struct trace_module *trace_find_module(const struct trace *trace,
                                             const struct trace_stack *stack, uint64_t address)
{
    uint64_t time_ns = stack->time_ns;
    for (uint32_t index = stack->image; index != TRACE_NONE;) {
        const struct image *image = store_image(trace->store, index);
        const struct trace_module *latest = NULL;
        for (unsigned i = 0; image->modules && i < image->modules->len; i++) {
            const struct trace_module *module =
                &g_array_index(image->modules, struct trace_module, i);
            if (address >= module->start && address < module->end && module->time_ns <= time_ns &&
                (!latest || module->time_ns >= latest->time_ns))
                latest = module;
        }
        if (latest)
            return latest;
        time_ns = MIN(time_ns, image->start_ns);
        index = image->parent;
    }
    return NULL;
}

bool trace_has_module(const struct trace *trace, const char *name)
{
    FOR_EACH(const struct image, image, trace->store->images)
        for (guint i = 0; image->modules && i < image->modules->len; i++)
            if (g_str_has_prefix(
                    path_base_name(g_array_index(image->modules, struct trace_module, i).path),
                    name))
                return true;
    return false;
}
