/* JSON as Python writes it, which no library does: numbers keep their text, and all is ASCII. */
#include "analyzer/streams/kernels/reading.h"

enum {
    INDENT = 4,
    REPLACEMENT_CHARACTER = 0xfffd,
};

/* Appends the escape for the character at the start of `text`, and returns what follows it. */
static const char *append_escape(GString *out, struct slice text)
{
    static const char specials[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *special = memchr(specials, text.text[0], sizeof specials - 1);
    if (special) {
        g_string_append_c(out, '\\');
        g_string_append_c(out, letters[special - specials]);
        return text.text + 1;
    }
    gunichar character = text.text[0] ? g_utf8_get_char_validated(text.text, text.length) : 0;
    bool valid = g_unichar_validate(character);
    if (valid && character > 0xffff)
        g_string_append_printf(out, "\\u%04x\\u%04x", 0xd800 + ((character - 0x10000) >> 10),
                               0xdc00 + (character & 0x3ff));
    else
        g_string_append_printf(out, "\\u%04x", valid ? character : REPLACEMENT_CHARACTER);
    return valid ? g_utf8_next_char(text.text) : text.text + 1;
}

static void append_ascii_string(GString *out, struct slice text)
{
    g_string_append_c(out, '"');
    for (const char *at = text.text, *end = slice_end(text); at < end;) {
        const char *plain = at;
        while (at < end && *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
            at++;
        g_string_append_len(out, plain, at - plain);
        if (at < end)
            at = append_escape(out, slice_between(at, end));
    }
    g_string_append_c(out, '"');
}

static void start_line(GString *out, unsigned depth)
{
    size_t start = out->len;
    g_string_set_size(out, start + 1 + (size_t)depth * INDENT);
    out->str[start] = '\n';
    memset(out->str + start + 1, ' ', (size_t)depth * INDENT);
}

static bool opens(enum token_kind token)
{
    return token == TOKEN_OBJECT_START || token == TOKEN_ARRAY_START;
}

static bool closes(enum token_kind token)
{
    return token == TOKEN_OBJECT_END || token == TOKEN_ARRAY_END;
}

static void append_token(GString *out, enum token_kind token, struct slice text)
{
    static const char *const fixed[] = {
        [TOKEN_NULL] = "null",    [TOKEN_KEY] = ": ",        [TOKEN_OBJECT_START] = "{",
        [TOKEN_OBJECT_END] = "}", [TOKEN_ARRAY_START] = "[", [TOKEN_ARRAY_END] = "]",
    };
    if (token == TOKEN_STRING || token == TOKEN_KEY)
        append_ascii_string(out, text);
    else
        g_string_append_len(out, text.text, text.length);
    if (fixed[token])
        g_string_append(out, fixed[token]);
}

struct indenter {
    GString *out;
    unsigned depth;
    enum token_kind previous;
};

static bool take_token(void *context, const struct json_token *token, UNUSED GError **error)
{
    struct indenter *indenter = context;
    enum token_kind previous = indenter->previous, kind = token->kind;
    if (previous != TOKEN_KEY && !opens(previous) && !closes(kind))
        g_string_append_c(indenter->out, ',');
    if (previous != TOKEN_KEY && !(opens(previous) && closes(kind)))
        start_line(indenter->out, indenter->depth + token->depth);
    append_token(indenter->out, kind, token->text);
    indenter->previous = kind;
    return true;
}

void append_python_json(GString *out, struct slice json, unsigned depth)
{
    json_stream_text(json, take_token, &(struct indenter){out, depth, TOKEN_KEY}, NULL);
}
