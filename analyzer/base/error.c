#include "analyzer/base/error.h"

#include "analyzer/base/escape.h"
#include "analyzer/base/progress.h"
#include "analyzer/base/terminal.h"

#include <errno.h>
#include <string.h>

GQuark readscope_error_quark(void)
{
    return g_quark_from_static_string("readscope");
}

void error_set(GError **error, enum error_code code, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    g_set_error_literal(error, READSCOPE_ERROR, code, message);
}

void error_set_errno(GError **error, const char *path)
{
    error_set(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
}

G_GNUC_PRINTF(3, 0)
static void print_line(const char *label, enum style style, const char *format, va_list values)
{
    g_autofree char *message = g_strdup_vprintf(format, values);
    g_autoptr(GString) line = g_string_new("readscope: ");
    terminal_append_styled(line, label, style, terminal_has_colour(stderr));
    escape_terminal(line, message);
    progress_clear();
    fprintf(stderr, "%s\n", line->str);
}

void print_error(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line("error: ", STYLE_BAD, format, values);
    va_end(values);
}

void print_warning(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line("warning: ", STYLE_WARNING, format, values);
    va_end(values);
}

void print_notice(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line("", STYLE_PLAIN, format, values);
    va_end(values);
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
