#include "analyzer/hdf5/recorded.h"

#include "analyzer/base/error.h"
#include "analyzer/hdf5/map.h"
#include "analyzer/layout/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct file_state state_of(const struct trace_file *file)
{
    return (struct file_state){file->path, file->size, file->modified_ns};
}

const char *recorded_file_change(const struct trace_file *file)
{
    struct stat status;
    if (file->changed)
        return "changed while it was being recorded";
    if (stat(file->path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ? "has vanished since it was recorded"
                                                   : "can no longer be reached";
    uint64_t modified_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
    if ((uint64_t)status.st_size != file->size || modified_ns != file->modified_ns)
        return "has changed since it was recorded";
    return access(file->path, R_OK) == 0 ? NULL : "can no longer be read";
}

/* Opening anything but a regular file can block, or act on a device. */
static int open_regular(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR)
               ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
               : -1;
}

/* What is gone cannot show its signature, and most files that vanish are of no interest. */
bool has_hdf5_name(const char *path)
{
    static GRegex *names;
    if (!names)
        names = g_regex_new("^(h5\\w*|hdf5?|he5|hd5|nc4?|cdf|nwb|mat|nxs|loom|m?cool|fast5)$",
                            G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    const char *dot = strrchr(path, '.');
    return dot && g_regex_match(names, dot + 1, 0, NULL);
}

static char *summarise_warnings(const struct hdf5_map *map)
{
    if (map->warnings->len == 0)
        return NULL;
    return g_strconcat(g_ptr_array_index(map->warnings, 0),
                       map->warnings->len > 1 ? "; `readscope hdf5 map` tells the rest" : "", NULL);
}

static struct layout *map_if_unchanged(const struct trace_file *file, char **warning)
{
    int descriptor = open_regular(file->path);
    const char *change = recorded_file_change(file);
    g_autoptr(Hdf5Map) map = NULL;
    if (descriptor >= 0 && !change)
        map = hdf5_map_descriptor(descriptor, file->size, file->path, HDF5_DEFAULT_OPTIONS);
    if (map)
        change = recorded_file_change(file); /* it may have changed under the walk */

    if (change &&
        (has_hdf5_name(file->path) ||
         (descriptor >= 0 && hdf5_has_signature(descriptor, lseek(descriptor, 0, SEEK_END)))))
        *warning = g_strdup_printf(
            "%s %s, so its bytes are not attributed%s", file->path, change,
            file->changed ? "" : "; `record --maps` keeps the maps of HDF5 files in the trace");
    if (descriptor >= 0)
        close(descriptor);
    if (!map || change)
        return NULL;
    *warning = summarise_warnings(map);
    return g_steal_pointer(&map->layout);
}

struct layout *hdf5_recorded_layout(const struct trace *trace, const struct trace_file *file,
                                    char **warning)
{
    *warning = NULL;
    g_autoptr(GError) error = NULL;
    struct layout *layout =
        file->changed ? NULL : stored_map_load(trace->path, state_of(file), warning, &error);
    if (!layout)
        layout = map_if_unchanged(file, warning);
    if (error) {
        g_autofree char *other = *warning;
        *warning = g_strconcat(error->message, other ? "; " : "", other, NULL);
    }
    return layout;
}

bool hdf5_save_maps(const struct trace *trace, struct saved_maps *result, GError **error)
{
    *result = (struct saved_maps){0};
    for (guint i = 0; i < trace->files->len; i++) {
        const struct trace_file *file = trace_file(trace, i);
        if (file->event_count == 0 || (file->is_runtime && !has_hdf5_name(file->path)))
            continue;
        g_autofree char *warning = NULL;
        g_autoptr(Layout) layout = stored_map_load(trace->path, state_of(file), &warning, NULL);
        bool is_new = !layout;
        if (is_new)
            layout = map_if_unchanged(file, &warning);
        if (warning)
            print_warning("%s", warning);
        if (layout && is_new &&
            !stored_map_save(trace->path, layout, state_of(file), warning, error))
            return false;
        result->saved += layout != NULL;
        result->missed += !layout && warning;
    }
    return true;
}
