#include "tracer/ptrace/proc.h"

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
