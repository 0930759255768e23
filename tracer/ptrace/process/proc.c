#include "tracer/ptrace/process/proc.h"

char *proc_read(pid_t pid, const char *name, gsize *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, size, NULL) ? text : NULL;
}

long proc_status_number(pid_t pid, const char *key)
{
    g_autofree char *status = proc_read(pid, "status", NULL);
    g_autofree char *label = g_strconcat("\n", key, ":", NULL);
    if (!status)
        return 0;
    const char *line = strstr(status, label);
    return line ? strtol(line + strlen(label), NULL, 10) : 0;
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
    g_free(((struct proc_mapping *)mapping)->path);
}

/* START-END RIGHTS OFFSET DEVICE INODE PATH, where a newline in the path is written \012. */
static struct proc_mapping parse_mapping(char *at)
{
    struct proc_mapping mapping = {.start = strtoull(at, &at, 16)};
    mapping.end = strtoull(at + 1, &at, 16);
    mapping.protection = (at[1] == 'r' ? PROT_READ : 0) | (at[2] == 'w' ? PROT_WRITE : 0) |
                         (at[3] == 'x' ? PROT_EXEC : 0);
    mapping.is_shared = at[4] == 's';
    mapping.offset = strtoull(at + 5, &at, 16);
    mapping.inode = strtoull(strchr(at + 1, ' '), &at, 10);
    GString *path = g_string_new(at + strspn(at, " "));
    g_string_replace(path, "\\012", "\n", 0);
    mapping.path = g_string_free(path, FALSE);
    return mapping;
}

GArray *proc_read_mappings(pid_t pid)
{
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(struct proc_mapping));
    g_array_set_clear_func(mappings, clear_mapping);
    g_autofree char *text = proc_read(pid, "maps", NULL);
    for (char *line = text, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        struct proc_mapping mapping = parse_mapping(line);
        g_array_append_val(mappings, mapping);
    }
    return mappings;
}
