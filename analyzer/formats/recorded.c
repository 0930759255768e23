#include "analyzer/formats/recorded.h"

enum {
    FREE_READS = 4096,
    READS_PER_EVENT = 4,
};

static struct file_state state_of(const struct trace_file *file)
{
    return (struct file_state){file->path, file->size, file->modified_ns};
}

/* `now` was opened just before, so errno is still its own. */
static const char *change_of(const struct trace_file *file, const struct regular_file *now)
{
    if (file->changed)
        return "changed while it was being recorded";
    if (file->is_url && now->descriptor >= 0)
        return file->size && now->size != file->size ? "has a local copy of another size"
               : now->modified_ns > file->modified_ns
                   ? "has a local copy that has changed since it was recorded"
                   : NULL;
    if (file->is_url)
        return file->furthest_end ? "has no local copy where it was recorded to have one" : NULL;
    if (now->descriptor >= 0)
        return now->size == file->size && now->modified_ns == file->modified_ns
                   ? NULL
                   : "has changed since it was recorded";
    /* Disks and the kernel's own files have no size, and never had a layout to lose. */
    if (now->refused_as)
        return file->size && !file->is_runtime ? "is no longer a regular file" : NULL;
    return errno == ENOENT || errno == ENOTDIR ? "has vanished since it was recorded"
                                               : "can no longer be read";
}

static struct recorded_layout map_live(const struct trace_file *file,
                                       const struct regular_file *now,
                                       const struct file_format *format)
{
    struct recorded_layout found = {0};
    if (now->size == file->size)
        found.layout = format->map(now, &found.warning);
    else
        found.warning = g_strconcat(
            file->path,
            ": its size has changed since it was recorded, so its structures have no names", NULL);
    return found;
}

static struct recorded_layout map_unchanged(const struct trace_file *file,
                                            const struct regular_file *now,
                                            const struct file_format *format)
{
    struct recorded_layout found = {0};
    found.layout = format->map(now, &found.warning);
    g_auto(RegularFile) after = regular_file_open(file->local_path ?: file->path, NULL);
    found.change = change_of(file, &after);
    if (found.change)
        recorded_layout_clear(&found);
    return found;
}

static struct recorded_layout map_file(const struct trace_file *file, struct layout_wanted wanted)
{
    if (file->is_url && !file->local_path)
        return (struct recorded_layout){
            .change = file->furthest_end
                          ? "has no local copy, which `record --local URL_PREFIX=DIR` names"
                          : NULL};
    g_auto(RegularFile) now = regular_file_open(file->local_path ?: file->path, NULL);
    struct recorded_layout found = {.change = change_of(file, &now)};
    const struct file_format *format =
        now.descriptor >= 0 ? format_by_content(&now, wanted.among) : NULL;
    now.most_reads = wanted.if_cheap ? FREE_READS + READS_PER_EVENT * file->event_count : 0;
    if (format && format->is_live)
        found = map_live(file, &now, format);
    else if (format && !found.change)
        found = map_unchanged(file, &now, format);
    if (found.layout)
        found.layout->format = format;

    if (found.change && !format)
        format = format_by_extension(file->path);
    found.format = format && format_is_among(format, wanted.among) ? format : NULL;
    if (found.change && found.format) {
        g_autofree char *remedy = g_strdup_printf(
            "; `record --maps` keeps the maps of %s files in the trace", format->title);
        found.warning = g_strdup_printf("%s %s, so its bytes are not attributed%s", file->path,
                                        found.change, file->changed ? "" : remedy);
    }
    return found;
}

struct recorded_layout recorded_layout_of_file(const struct trace_file *file)
{
    return map_file(file, (struct layout_wanted){0});
}

struct recorded_layout recorded_layout_find(const struct trace *trace,
                                            const struct trace_file *file,
                                            struct layout_wanted wanted)
{
    g_autoptr(GError) error = NULL;
    struct recorded_layout found = {0};
    if (!file->changed)
        found.layout = stored_map_load(trace->path, state_of(file), &found.warning, &error);
    found.format = found.layout ? found.layout->format : NULL;
    if (found.format && !format_is_among(found.format, wanted.among))
        recorded_layout_clear(&found);
    if (!found.layout)
        found = map_file(file, wanted);
    if (error) {
        g_autofree char *other = found.warning;
        found.warning = g_strconcat(error->message, other ? "; " : "", other, NULL);
    }
    return found;
}

void recorded_layout_clear(struct recorded_layout *found)
{
    g_clear_pointer(&found->layout, layout_free);
    g_clear_pointer(&found->warning, g_free);
}

struct saving {
    const struct trace *trace;
    const struct file_format *only;
    struct saved_maps *result;
    GHashTable *stores; /* the folders of those that were saved */
};

static bool save_store(const struct saving *saving, const struct trace_file *file,
                       const struct layout *layout, GError **error)
{
    char *folder = recorded_store_of(file, layout);
    if (!folder || !g_hash_table_add(saving->stores, folder))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Layout) store = recorded_store_find(saving->trace, layout->format, folder, &cause);
    if (!store)
        print_warning("%s", cause->message);
    return !store || stored_map_save(saving->trace->path, store, (struct file_state){folder, 0, 0},
                                     NULL, error);
}

static bool save_layout(const struct saving *saving, const struct trace_file *file, GError **error)
{
    const char *folder = saving->trace->path;
    g_auto(RecordedLayout) found = {0};
    found.layout = stored_map_load(folder, state_of(file), &found.warning, NULL);
    bool is_new = !found.layout;
    if (is_new)
        found = recorded_layout_of_file(file);
    const struct file_format *format = is_new ? found.format : found.layout->format;
    if (!format || format->is_live || (saving->only && format != saving->only))
        return true;
    if (found.warning)
        print_warning("%s", found.warning);
    saving->result->saved += found.layout != NULL;
    saving->result->missed += !found.layout;
    return !found.layout || !is_new ||
           (stored_map_save(folder, found.layout, state_of(file), found.warning, error) &&
            save_store(saving, file, found.layout, error));
}

/* Python's modules may be in a zip file, which is no one's data. */
static bool is_worth_saving(const struct trace_file *file)
{
    const struct file_format *named = file->is_runtime ? format_by_extension(file->path) : NULL;
    return file->event_count > 0 &&
           (!file->is_runtime || (named && format_is_among(named, FIRST_FORMATS)));
}

bool recorded_layouts_save(const struct trace *trace, const struct file_format *only,
                           struct saved_maps *result, GError **error)
{
    *result = (struct saved_maps){0};
    g_autoptr(GHashTable) stores = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH(const struct trace_file, file, trace->files)
        if (is_worth_saving(file) &&
            !save_layout(&(struct saving){trace, only, result, stores}, file, error))
            return false;
    return true;
}
