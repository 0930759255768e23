#include "packaging/generate/markup.h"

/* Hyphens and quotes stay ASCII, so that what a page shows can be searched for and pasted. */
static void append_text(GString *out, const char *text)
{
    static const char *const ESCAPES[128] = {
        ['-'] = "\\-",   ['\\'] = "\\e",  ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        if (c == '.' && out->str[out->len - 1] == '\n')
            g_string_append(out, "\\&");
        if (c >= G_N_ELEMENTS(ESCAPES))
            g_string_append_printf(out, "\\[u%04X]", c);
        else if (ESCAPES[c])
            g_string_append(out, ESCAPES[c]);
        else
            g_string_append_c(out, (char)c);
    }
}

static void append_between(GString *out, const char *before, const char *text, const char *after)
{
    g_string_append(out, before);
    append_text(out, text);
    g_string_append(out, after);
}

static void section(GString *out, const char *title)
{
    g_autofree char *capitals = g_ascii_strup(title, -1);
    append_between(out, ".SH ", capitals, "\n");
}

static void paragraph(GString *out, const char *text)
{
    append_between(out, ".PP\n", text, "\n");
}

static void code(GString *out, const char *lines)
{
    append_between(out, ".PP\n.EX\n", lines, ".EE\n");
}

static void start_list(GString *out, G_GNUC_UNUSED const char *heading)
{
    g_string_append(out, ".PP\n");
}

static void entry(GString *out, const char *term, const char *meaning)
{
    append_between(out, ".TP\n\\fB", term, "\\fR\n");
    append_between(out, "", meaning, ".\n");
}

static void command_entry(GString *out, const char *path, const char *summary)
{
    g_autofree char *name = g_strdelimit(g_strdup(path), " ", '-');
    append_between(out, ".TP\n.BR ", name, " (1)\n");
    append_between(out, "", summary, ".\n");
}

const struct markup MAN_MARKUP = {section, paragraph, code, start_list, entry, command_entry};

void man_start(GString *out, const char *name, const char *summary)
{
    g_autofree char *capitals = g_ascii_strup(name, -1);
    append_between(out, ".TH ", capitals,
                   " 1 \"\" \"readscope " READSCOPE_VERSION "\" \"readscope manual\"\n"
                   ".nr HY 0\n.nh\n.ad l\n");
    append_between(out, ".SH NAME\n", name, " \\- ");
    g_string_append_c(out, g_ascii_tolower(summary[0]));
    append_between(out, "", summary + 1, "\n");
}

void man_see_also(GString *out, const char *const *names)
{
    section(out, "See also");
    for (; *names; names++)
        append_between(out, ".BR ", *names, names[1] ? " (1),\n" : " (1)\n");
    paragraph(out, "The manual is in share/doc/readscope, under the prefix that holds readscope.");
}
