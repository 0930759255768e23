#include "analyzer/formats/recorded.h"

static struct file_state state_of(const struct trace_file *file)
{
    return (struct file_state){file->path, file->size, file->modified_ns};
}

/* `now` was opened just before, so errno is still its own. */
static const char *change_of(const struct trace_file *file, const struct regular_file *now)
{
    if (file->changed)
        return "changed while it was being recorded";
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
    g_auto(RegularFile) after = regular_file_open(file->path, NULL);
    found.change = change_of(file, &after);
    if (found.change)
        recorded_layout_clear(&found);
    return found;
}

/* *format is the file's, by its content or else its name; or NULL. */
static struct recorded_layout map_file(const struct trace_file *file,
                                       const struct file_format **format)
{
    g_auto(RegularFile) now = regular_file_open(file->path, NULL);
    struct recorded_layout found = {.change = change_of(file, &now)};
    *format = now.descriptor >= 0 ? format_by_content(&now) : NULL;
    if (*format && (*format)->is_live)
        found = map_live(file, &now, *format);
    else if (*format && !found.change)
        found = map_unchanged(file, &now, *format);
    if (found.layout)
        found.layout->format = *format;

    if (found.change && !*format)
        *format = format_by_extension(file->path);
    if (found.change && *format) {
        g_autofree char *remedy = g_strdup_printf(
            "; `record --maps` keeps the maps of %s files in the trace", (*format)->title);
        found.warning = g_strdup_printf("%s %s, so its bytes are not attributed%s", file->path,
                                        found.change, file->changed ? "" : remedy);
    }
    return found;
}

struct recorded_layout recorded_layout_of_file(const struct trace_file *file)
{
    const struct file_format *format;
    return map_file(file, &format);
}

struct recorded_layout recorded_layout_find(const struct trace *trace,
                                            const struct trace_file *file)
{
    g_autoptr(GError) error = NULL;
    struct recorded_layout found = {0};
    if (!file->changed)
        found.layout = stored_map_load(trace->path, state_of(file), &found.warning, &error);
    if (!found.layout)
        found = recorded_layout_of_file(file);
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

static bool save_layout(const struct trace *trace, const struct trace_file *file,
                        const struct file_format *only, struct saved_maps *result, GError **error)
{
    g_auto(RecordedLayout) found = {0};
    found.layout = stored_map_load(trace->path, state_of(file), &found.warning, NULL);
    bool is_new = !found.layout;
    const struct file_format *format = is_new ? NULL : found.layout->format;
    if (is_new)
        found = map_file(file, &format);
    if (!format || format->is_live || (only && format != only))
        return true;
    if (found.warning)
        print_warning("%s", found.warning);
    result->saved += found.layout != NULL;
    result->missed += !found.layout;
    return !found.layout || !is_new ||
           stored_map_save(trace->path, found.layout, state_of(file), found.warning, error);
}

bool recorded_layouts_save(const struct trace *trace, const struct file_format *only,
                           struct saved_maps *result, GError **error)
{
    *result = (struct saved_maps){0};
    FOR_EACH(const struct trace_file, file, trace->files)
        if (file->event_count > 0 && (!file->is_runtime || format_by_extension(file->path)) &&
            !save_layout(trace, file, only, result, error))
            return false;
    return true;
}
