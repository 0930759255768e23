#include "packaging/generate/markup.h"

#include <string.h>

static void append_escaped(GString *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static void append_prose(GString *out, const char *text)
{
    append_escaped(out, text, "\\*|<");
}

/* Under a command's heading, its blocks explain themselves. */
static void section(G_GNUC_UNUSED GString *out, G_GNUC_UNUSED const char *title)
{
}

static void paragraph(GString *out, const char *text)
{
    append_prose(g_string_append_c(out, '\n'), text);
    g_string_append_c(out, '\n');
}

static void code(GString *out, const char *lines)
{
    g_string_append_printf(out, "\n```\n%s```\n", lines);
}

static void start_list(GString *out, const char *heading)
{
    g_string_append_printf(out, "\n| %s | Meaning |\n| --- | --- |\n", heading);
}

static void entry(GString *out, const char *term, const char *meaning)
{
    append_escaped(g_string_append(out, "| `"), term, "|");
    append_prose(g_string_append(out, "` | "), meaning);
    g_string_append(out, " |\n");
}

static void command_entry(GString *out, const char *path, const char *summary)
{
    g_autofree char *anchor = g_strdelimit(g_strdup(path), " ", '-');
    g_string_append_printf(out, "| [`%s`](#%s) | ", strchr(path, ' ') + 1, anchor);
    append_prose(out, summary);
    g_string_append(out, " |\n");
}

const struct markup MARKDOWN_MARKUP = {section, paragraph, code, start_list, entry, command_entry};
