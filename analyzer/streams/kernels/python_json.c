/* JSON as Python writes it, which no library does: numbers keep their text, and all is ASCII. */
#include "analyzer/streams/kernels/reading.h"

#include "analyzer/input/lanes.h"

enum {
    INDENT = 4,
    ESCAPE_SIZE = 6, /* the most that one byte can become */
    REPLACEMENT_CHARACTER = 0xfffd,
};

/* Writes the escape for the character at `*at`, and moves past that. */
static char *put_escape(char *out, const char **at, const char *end)
{
    static const char specials[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *text = (*at)++, *special = memchr(specials, *text, sizeof specials - 1);
    if (special)
        return mempcpy(out, (char[]){'\\', letters[special - specials]}, 2);
    gunichar character = *text ? g_utf8_get_char_validated(text, end - text) : 0;
    if (g_unichar_validate(character))
        *at = g_utf8_next_char(text);
    else
        character = REPLACEMENT_CHARACTER;
    if (character > 0xffff) {
        out += g_snprintf(out, ESCAPE_SIZE + 1, "\\u%04x", 0xd800 + ((character - 0x10000) >> 10));
        character = 0xdc00 + (character & 0x3ff);
    }
    return out + g_snprintf(out, ESCAPE_SIZE + 1, "\\u%04x", character);
}

/* The reader's texts have padding. */
static char *put_string(char *out, struct slice text)
{
    *out++ = '"';
    for (const char *at = text.text, *end = slice_end(text); at < end;) {
        lanes bytes = lanes_at(at);
        memcpy(out, &bytes, sizeof bytes);
        ptrdiff_t plain =
            lanes_first((bytes < ' ') | (bytes > '~') | (bytes == '"') | (bytes == '\\'));
        plain = MIN(plain, end - at);
        out += plain;
        at += plain;
        if (plain < (ptrdiff_t)sizeof bytes && at < end)
            out = put_escape(out, &at, end);
    }
    *out++ = '"';
    return out;
}

static bool opens(enum token_kind token)
{
    return token == TOKEN_OBJECT_START || token == TOKEN_ARRAY_START;
}

static bool closes(enum token_kind token)
{
    return token == TOKEN_OBJECT_END || token == TOKEN_ARRAY_END;
}

struct indenter {
    GString *out;
    unsigned depth;
    enum token_kind previous;
};

static bool take_token(void *context, const struct json_token *token, UNUSED GError **error)
{
    static const char *const fixed[] = {
        [TOKEN_NULL] = "null",    [TOKEN_KEY] = ": ",        [TOKEN_OBJECT_START] = "{",
        [TOKEN_OBJECT_END] = "}", [TOKEN_ARRAY_START] = "[", [TOKEN_ARRAY_END] = "]",
    };
    struct indenter *indenter = context;
    enum token_kind previous = indenter->previous, kind = token->kind;
    GString *text = indenter->out;
    size_t start = text->len, indent = (size_t)(indenter->depth + token->depth) * INDENT;
    size_t most = start + indent + token->text.length * ESCAPE_SIZE + 2 * sizeof(lanes);
    char *out = (most < text->allocated_len ? text : g_string_set_size(text, most))->str + start;

    if (previous != TOKEN_KEY && !opens(previous) && !closes(kind))
        *out++ = ',';
    if (previous != TOKEN_KEY && !(opens(previous) && closes(kind))) {
        *out++ = '\n';
        out = (char *)memset(out, ' ', indent) + indent;
    }
    out = kind == TOKEN_STRING || kind == TOKEN_KEY
              ? put_string(out, token->text)
              : mempcpy(out, token->text.text, token->text.length);
    for (const char *mark = fixed[kind]; mark && *mark; mark++)
        *out++ = *mark;
    *out = '\0';
    text->len = out - text->str;
    indenter->previous = kind;
    return true;
}

void append_python_json(GString *out, struct slice json, unsigned depth)
{
    json_stream_text(json, take_token, &(struct indenter){out, depth, TOKEN_KEY}, NULL);
}
