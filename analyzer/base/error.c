#include "analyzer/base/error.h"

#include "analyzer/base/base.h"

GQuark readscope_error_quark(void)
{
    return g_quark_from_static_string("readscope");
}

void error_set(GError **error, enum error_code code, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_propagate_error(error, g_error_new_valist(READSCOPE_ERROR, code, format, values));
    va_end(values);
}

void error_set_errno(GError **error, const char *path)
{
    error_set(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
}

void print_message(const char *label, enum style style, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    g_autoptr(GString) line = g_string_new("readscope: ");
    terminal_append_styled(line, label, style, terminal_has_colour(stderr));
    escape_terminal(line, message);
    progress_clear();
    fprintf(stderr, "%s\n", line->str);
}

void print_warnings(const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++)
        print_warning("%s", (const char *)warnings->pdata[i]);
}

void warnings_add_all(GPtrArray *warnings, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        g_ptr_array_add(warnings, g_strdup(more->pdata[i]));
}
