/* The objects of a format that spreads each over many files. */
#include "analyzer/base/folder_files.h"
#include "analyzer/formats/bytes.h"
#include "analyzer/formats/recorded.h"

struct listing {
    const struct format_store *store;
    struct layout *layout;
    GArray *sizes; /* for each name, one of each kind */
};

static bool add_file(void *context, const char *path, uint64_t size, UNUSED GError **error)
{
    const struct listing *listing = context;
    enum layout_kind kind;
    const char *object = listing->store->object_of(path, &kind);
    if (!object)
        return true;
    uint32_t name = layout_intern(listing->layout, object);
    g_array_set_size(listing->sizes, layout_name_count(listing->layout) * LAYOUT_KIND_COUNT);
    uint64_t *sum = &g_array_index(listing->sizes, uint64_t, name * LAYOUT_KIND_COUNT + kind);
    *sum = capped_sum(*sum, size);
    return true;
}

struct layout *recorded_store_find(const struct trace *trace, const struct file_format *format,
                                   const char *folder, GError **error)
{
    g_autofree char *warning = NULL;
    g_autoptr(Layout) layout =
        stored_map_load(trace->path, (struct file_state){folder, 0, 0}, &warning, NULL);
    if (layout)
        return g_steal_pointer(&layout);
    layout = layout_new();
    layout->format = format;
    g_autoptr(GArray) sizes = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    if (!folder_visit_files(folder, add_file, &(struct listing){format->store, layout, sizes},
                            error))
        return NULL;
    uint64_t end = 0;
    for (guint i = 0; i < sizes->len; i++) {
        uint64_t size = g_array_index(sizes, uint64_t, i);
        layout_add_block(layout, (struct layout_block){end, size, .object = i / LAYOUT_KIND_COUNT,
                                                       .kind = i % LAYOUT_KIND_COUNT});
        end = capped_sum(end, size);
    }
    layout_seal(layout, NULL, NULL);
    return g_steal_pointer(&layout);
}

char *recorded_store_of(const struct trace_file *file, const struct layout *layout)
{
    const struct format_store *store = layout_store(layout);
    return store ? store->folder_of(file->local_path ?: file->path, layout) : NULL;
}
