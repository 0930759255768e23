#include "analyzer/base/escape.h"

#include "analyzer/base/append.h"
#include "analyzer/base/base.h"

/* Appends what stands for the character and returns true, or returns false to keep it. */
typedef bool replace_function(GString *out, gunichar character);

static inline void escape_with(GString *out, const char *text, const char *backslash,
                               replace_function *replace)
{
    while (*text) {
        size_t plain = 0;
        while (g_ascii_isalnum(text[plain]) || text[plain] == '/' || text[plain] == '.')
            plain++;
        append_bytes(out, text, plain);
        text += plain;
        if (!*text)
            break;

        gunichar character = g_utf8_get_char_validated(text, -1);
        if (character >= (gunichar)-2) {
            g_string_append_printf(out, "%sx%02x", backslash, (unsigned char)*text++);
            continue;
        }
        const char *next = g_utf8_next_char(text);
        if (!replace || !replace(out, character))
            append_bytes(out, text, next - text);
        text = next;
    }
}

/* Characters that break a line or reorder the text around them. */
static bool disturbs_layout(gunichar character)
{
    return (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069) || character == 0xfffe ||
           character == 0xffff;
}

static bool replace_control(GString *out, gunichar character)
{
    if (character == '\n' || character == '\t' || character == '\r')
        g_string_append(out, character == '\n' ? "\\n" : character == '\t' ? "\\t" : "\\r");
    else if (character < 0x20 || character == 0x7f)
        g_string_append_printf(out, "\\x%02x", character);
    else if ((character >= 0x80 && character < 0xa0) || disturbs_layout(character))
        g_string_append_printf(out, "\\u%04x", character);
    else
        return false;
    return true;
}

static bool replace_markup(GString *out, gunichar character)
{
    static const char *const ENTITIES[] = {
        ['<'] = "&lt;",   ['>'] = "&gt;",   ['&'] = "&amp;", ['"'] = "&quot;",
        ['\''] = "&#39;", ['\n'] = "&#10;", ['\t'] = "&#9;",
    };
    if (character >= G_N_ELEMENTS(ENTITIES) || !ENTITIES[character])
        return replace_control(out, character);
    g_string_append(out, ENTITIES[character]);
    return true;
}

static bool replace_markdown(GString *out, gunichar character)
{
    if (character == '<' || character == '>' || character == '&')
        return replace_markup(out, character);
    /* An underscore inside a word marks nothing, and is too common in names to clutter. */
    if (character == '_' && out->len > 0 && g_ascii_isalnum(out->str[out->len - 1]))
        return false;
    if (character >= 0x80 || !strchr("\\`*_[]|~$@#", (int)character))
        return replace_control(out, character);
    g_string_append_c(out, '\\');
    g_string_append_c(out, character);
    return true;
}

static bool replace_csv(GString *out, gunichar character)
{
    if (character == '"') {
        g_string_append(out, "\"\"");
        return true;
    }
    return character != '\n' && character != '\r' && character != '\t' &&
           replace_control(out, character);
}

static bool replace_json(GString *out, gunichar character)
{
    if (character == '"' || character == '\\' || character == '\n') {
        g_string_append_c(out, '\\');
        g_string_append_c(out, character == '\n' ? 'n' : character);
    } else if (character < 0x20 || character == '<' || (character >= 0x7f && character < 0xa0) ||
               disturbs_layout(character)) {
        g_string_append_printf(out, "\\u%04x", character);
    } else {
        return false;
    }
    return true;
}

void escape_utf8(GString *out, const char *text)
{
    escape_with(out, text, "\\", NULL);
}

void escape_terminal(GString *out, const char *text)
{
    escape_with(out, text, "\\", replace_control);
}

void escape_markdown(GString *out, const char *text)
{
    escape_with(out, text, "\\", replace_markdown);
}

void escape_xml(GString *out, const char *text)
{
    escape_with(out, text, "\\", replace_markup);
}

void escape_csv(GString *out, const char *text)
{
    bool quoted = strpbrk(text, ",;\"\n\r\t") != NULL;
    char first = text[strspn(text, " ")];
    if (quoted)
        g_string_append_c(out, '"');
    if (first && strchr("=+-@\t\r\n", first))
        g_string_append_c(out, '\'');
    escape_with(out, text, "\\", replace_csv);
    if (quoted)
        g_string_append_c(out, '"');
}

void escape_json(GString *out, const char *text)
{
    /* Keys and most values are plain, and go straight into the room that the string has. */
    static const bool is_plain[256] = {
        [' ' ... '!'] = true, ['#' ... ';'] = true, ['=' ... '['] = true, [']' ... '~'] = true};
    size_t length = 0;
    while (is_plain[(uint8_t)text[length]])
        length++;
    if (!text[length] && out->len + length + 2 < out->allocated_len) {
        out->str[out->len] = '"';
        memcpy(mempcpy(out->str + out->len + 1, text, length), "\"", 2);
        out->len += length + 2;
        return;
    }
    g_string_append_c(out, '"');
    escape_with(out, text, "\\\\", replace_json);
    g_string_append_c(out, '"');
}

char *escaped(void (*escape)(GString *, const char *), const char *text)
{
    GString *out = g_string_new(NULL);
    escape(out, text);
    return g_string_free(out, FALSE);
}
