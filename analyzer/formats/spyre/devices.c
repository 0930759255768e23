/* Turns paths, which may hold %BUSID, into the metric files of devices. */
#include "analyzer/formats/spyre/readings.h"

#include "analyzer/base/globs.h"

#include <glob.h>

#define PCI_ADDRESS "[[:xdigit:]]{4}:[[:xdigit:]]{2}:[[:xdigit:]]{2}\\.[0-7]"

static const int MOST_RANKS = 4096;

static void free_device(void *pointer)
{
    struct spyre_device *device = pointer;
    g_clear_pointer(&device->snapshot, spyre_snapshot_free);
    g_clear_error(&device->fault);
    free_all(device->path, device->name, device);
}

static void add_device(GPtrArray *devices, const char *path, const char *name)
{
    FOR_EACH_POINTER(const struct spyre_device, other, devices) {
        if (strcmp(other->path, path) == 0)
            return;
        if (strcmp(other->name, name) == 0)
            name = path;
    }
    struct spyre_device device = {.path = g_strdup(path), .name = g_strdup(name)};
    g_ptr_array_add(devices, on_heap(device));
}

static void add_plain_path(GPtrArray *devices, const char *path)
{
    g_autoptr(GRegex) address = g_regex_new(PCI_ADDRESS, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *name = g_regex_match(address, path, 0, &match) ? g_match_info_fetch(match, 0)
                                                                    : g_path_get_basename(path);
    add_device(devices, path, name);
}

static GPtrArray *bus_ids_from_environment(void)
{
    GPtrArray *ids = pointers_freed_by(g_free);
    const char *list = g_getenv("PCIDEVICE_IBM_COM_AIU_PF");
    g_auto(GStrv) entries = g_strsplit(list ? list : "", ",", -1);
    for (char **entry = entries; *entry; entry++)
        if (*g_strstrip(*entry))
            g_ptr_array_add(ids, g_strdup(*entry));

    const char *size = g_getenv("AIU_WORLD_SIZE");
    guint64 ranks = ids->len == 0 && size ? g_ascii_strtoull(size, NULL, 10) : 0;
    static bool has_warned;
    if (ranks > MOST_RANKS && !has_warned)
        print_warning("AIU_WORLD_SIZE: ranks past the limit of 4,096 are not read");
    has_warned |= ranks > MOST_RANKS;
    for (unsigned rank = 0; rank < MIN(ranks, MOST_RANKS); rank++) {
        g_autofree char *variable = g_strdup_printf("AIU_WORLD_RANK_%u", rank);
        const char *id = g_getenv(variable);
        if (id && *id)
            g_ptr_array_add(ids, g_strdup(id));
    }
    return ids;
}

/* `parts` are the pieces of the path between the marks. */
static char *bus_id_in(const char *path, char **parts)
{
    size_t marks = g_strv_length(parts) - 1, fixed = 0;
    for (char **part = parts; *part; part++)
        fixed += strlen(*part);
    if (!parts[0] || !g_str_has_prefix(path, parts[0]) || strlen(path) <= fixed)
        return NULL;
    g_autofree char *id = g_strndup(path + strlen(parts[0]), (strlen(path) - fixed) / marks);
    g_autofree char *expanded = g_strjoinv(id, parts);
    return strcmp(expanded, path) == 0 ? g_steal_pointer(&id) : NULL;
}

static void search(GPtrArray *devices, const char *template, char **parts)
{
    g_autofree char *escaped = glob_quoted(template);
    g_auto(GStrv) escaped_parts = g_strsplit(escaped, SPYRE_BUS_ID, -1);
    g_autofree char *pattern = g_strjoinv("*", escaped_parts);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *id = bus_id_in(found.gl_pathv[i], parts);
        if (id && g_file_test(found.gl_pathv[i], G_FILE_TEST_IS_REGULAR))
            add_device(devices, found.gl_pathv[i], id);
    }
    globfree(&found);
}

static void add_template(GPtrArray *devices, const char *template)
{
    g_autoptr(GPtrArray) ids = bus_ids_from_environment();
    g_auto(GStrv) parts = g_strsplit(template, SPYRE_BUS_ID, -1);
    for (size_t i = 0; i < ids->len; i++) {
        g_autofree char *path = g_strjoinv(ids->pdata[i], parts);
        add_device(devices, path, ids->pdata[i]);
    }
    if (ids->len == 0)
        search(devices, template, parts);
}

GPtrArray *spyre_find_devices(const char *const *paths, GPtrArray *known)
{
    GPtrArray *devices = known ? known : pointers_freed_by(free_device);
    for (; *paths; paths++)
        (strstr(*paths, SPYRE_BUS_ID) ? add_template : add_plain_path)(devices, *paths);
    return devices;
}
