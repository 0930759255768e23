#include "tracer/ptrace/process/proc.h"

char *proc_read(pid_t pid, const char *name, gsize *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, size, NULL) ? text : NULL;
}

static uint64_t status_value(pid_t pid, const char *key, int base)
{
    g_autofree char *status = proc_read(pid, "status", NULL);
    g_autofree char *label = g_strconcat("\n", key, ":", NULL);
    if (!status)
        return 0;
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

long proc_status_number(pid_t pid, const char *key)
{
    return status_value(pid, key, 10);
}

uint64_t proc_status_mask(pid_t pid, const char *key)
{
    return status_value(pid, key, 16);
}

char **proc_read_strings(pid_t pid, const char *name)
{
    gsize size = 0;
    g_autofree char *text = proc_read(pid, name, &size);
    GPtrArray *strings = g_ptr_array_new();
    for (gsize at = 0; text && at < size; at += strlen(text + at) + 1)
        g_ptr_array_add(strings, g_strdup(text + at));
    g_ptr_array_add(strings, NULL);
    return (char **)g_ptr_array_free(strings, FALSE);
}

static void clear_mapping(void *mapping)
{
    g_free(((struct kernel_mapping *)mapping)->path);
}

GArray *proc_read_mappings(pid_t pid)
{
    GArray *mappings = array_of(struct kernel_mapping);
    g_array_set_clear_func(mappings, clear_mapping);
    g_autofree char *text = proc_read(pid, "maps", NULL);
    for (char *line = text, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        struct kernel_mapping mapping = mapping_parse(line);
        GString *path = g_string_new(mapping.path);
        g_string_replace(path, "\\012", "\n", 0);
        mapping.path = g_string_free(path, FALSE);
        g_array_append_val(mappings, mapping);
    }
    return mappings;
}
