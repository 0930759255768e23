#include "analyzer/symbols/symbolizer.h"

guint recorded_module_hash(gconstpointer module)
{
    return g_direct_hash(((const struct trace_module *)module)->path);
}

gboolean recorded_module_equal(gconstpointer a, gconstpointer b)
{
    const struct trace_module *left = a, *right = b;
    return left->path == right->path && left->size == right->size &&
           left->modified_ns == right->modified_ns && left->build_id_size == right->build_id_size &&
           !memcmp(left->build_id, right->build_id, MIN(left->build_id_size, TRACE_BUILD_ID_SIZE));
}

static struct elf_file *open_unchanged(const struct trace_module *module, const char *build_id,
                                       GError **error)
{
    g_autoptr(ElfFile) file = elf_file_open(module->path, error);
    if (!file)
        return NULL;
    if (build_id ? !g_strcmp0(file->build_id, build_id)
                 : file->size == module->size && file->modified_ns == module->modified_ns)
        return g_steal_pointer(&file);
    return fail_null(error, "%s: rebuilt or changed since it was recorded", module->path);
}

struct elf_file *recorded_module_open(const struct trace_module *module, GError **error)
{
    g_autofree char *build_id = build_id_text(module->build_id, module->build_id_size);
    struct elf_file *file = open_unchanged(module, build_id, error);
    if (!file && (file = debug_file_by_build_id(build_id)))
        g_clear_error(error);
    return file;
}
