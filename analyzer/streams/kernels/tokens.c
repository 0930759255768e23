#include "analyzer/streams/kernels/tokens.h"

enum {
    INDENT = 4,
    LENGTH_SHIFT = 4, /* a token's header holds its kind below its length */
    REPLACEMENT_CHARACTER = 0xfffd,
};

void tokens_append(GString *tokens, enum json_token token, struct slice text)
{
    uint32_t header = text.length << LENGTH_SHIFT | token;
    size_t start = tokens->len, end = start + sizeof header + text.length;
    if (end >= tokens->allocated_len)
        g_string_set_size(tokens, end);
    tokens->len = end;
    memcpy(tokens->str + start, &header, sizeof header);
    if (text.length > 0)
        memcpy(tokens->str + start + sizeof header, text.text, text.length);
}

enum json_token tokens_take(struct slice *tokens, struct slice *text)
{
    uint32_t header;
    memcpy(&header, tokens->text, sizeof header);
    *text = (struct slice){tokens->text + sizeof header, header >> LENGTH_SHIFT};
    *tokens = slice_between(slice_end(*text), slice_end(*tokens));
    return header & ((1U << LENGTH_SHIFT) - 1);
}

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

static bool opens(enum json_token token)
{
    return token == JSON_OBJECT_START || token == JSON_ARRAY_START;
}

static bool closes(enum json_token token)
{
    return token == JSON_OBJECT_END || token == JSON_ARRAY_END;
}

static void append_token(GString *out, enum json_token token, struct slice text)
{
    static const char *const fixed[] = {
        [JSON_NULL] = "null",    [JSON_KEY] = ": ",        [JSON_OBJECT_START] = "{",
        [JSON_OBJECT_END] = "}", [JSON_ARRAY_START] = "[", [JSON_ARRAY_END] = "]",
    };
    if (token == JSON_STRING || token == JSON_KEY)
        append_ascii_string(out, text);
    else
        g_string_append_len(out, text.text, text.length);
    if (fixed[token])
        g_string_append(out, fixed[token]);
}

void tokens_format(GString *out, struct slice tokens, unsigned depth)
{
    for (enum json_token previous = JSON_KEY; tokens.length > 0;) {
        struct slice text;
        enum json_token token = tokens_take(&tokens, &text);
        depth -= closes(token);
        if (previous != JSON_KEY && !opens(previous) && !closes(token))
            g_string_append_c(out, ',');
        if (previous != JSON_KEY && !(opens(previous) && closes(token)))
            start_line(out, depth);
        append_token(out, token, text);
        depth += opens(token);
        previous = token;
    }
}
