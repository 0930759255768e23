#include "analyzer/input/json_scan.h"

#include "analyzer/input/lanes.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

static const char ESCAPES[] = "\"\\/bfnrt", MEANINGS[] = "\"\\/\b\f\n\r\t";

static const char *stop(struct json_scan *scan, const char *at, enum json_fault fault)
{
    scan->fault = fault;
    scan->fault_at = at;
    return NULL;
}

/* The next quote, backslash or control character. */
ALWAYS_INLINE const char *past_plain_text(const char *at)
{
    for (;; at += sizeof(lanes)) {
        lanes bytes = lanes_at(at);
        unsigned place = lanes_first((bytes == '"') | (bytes == '\\') | (bytes < ' '));
        if (place < sizeof bytes)
            return at + place;
    }
}

/* The rest of a string from `start`, which is long, damaged or has an escape at `at`. */
static const char *scan_odd_string(struct json_scan *scan, const char *start, const char *at)
{
    for (; *at == '\\'; at = past_plain_text(at + 1)) {
        bool is_code = *++at == 'u';
        for (int i = 0; is_code && i < 4; i++)
            if (!g_ascii_isxdigit(*++at))
                return stop(scan, at, JSON_BAD_ESCAPE);
        if (!is_code && !memchr(ESCAPES, *at, sizeof ESCAPES - 1))
            return stop(scan, at, JSON_BAD_ESCAPE);
    }
    if (at - start > JSON_TOKEN_LIMIT)
        return stop(scan, start, JSON_TOO_LONG);
    return *at == '"' ? at + 1 : stop(scan, at, JSON_BAD_CHARACTER);
}

ALWAYS_INLINE const char *scan_string(struct json_scan *scan, const char *quote, bool *is_odd)
{
    const char *at = past_plain_text(quote + 1);
    *is_odd = *at != '"' || at - quote > JSON_TOKEN_LIMIT;
    return __builtin_expect(*is_odd, false) ? scan_odd_string(scan, quote + 1, at) : at + 1;
}

ALWAYS_INLINE const char *past_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

ALWAYS_INLINE const char *scan_number(struct json_scan *scan, const char *start)
{
    const char *digits = start + (*start == '-');
    const char *at = *digits == '0' ? digits + 1 : past_digits(digits);
    if (at > digits && *at == '.')
        at = past_digits(digits = at + 1);
    if (at > digits && (*at == 'e' || *at == 'E'))
        at = past_digits(digits = at + 1 + (at[1] == '+' || at[1] == '-'));
    if (at - start > JSON_TOKEN_LIMIT)
        return stop(scan, start, JSON_TOO_LONG);
    return at > digits ? at : stop(scan, at, JSON_BAD_NUMBER);
}

static const char *scan_word(struct json_scan *scan, const char *at)
{
    const char *word = *at == 't' ? "true" : *at == 'f' ? "false" : "null";
    for (; *word; word++, at++)
        if (*at != *word)
            return stop(scan, at, JSON_BAD_VALUE);
    return at;
}

static const char *scan_object(struct json_scan *scan, const char *at,
                               const struct json_field *fields, unsigned depth);
static const char *scan_array(struct json_scan *scan, const char *at, unsigned depth);

ALWAYS_INLINE const char *scan_value(struct json_scan *scan, const char *at,
                                     const struct json_field *fields, unsigned depth, bool *is_odd)
{
    if (*at == '"')
        return scan_string(scan, at, is_odd);
    if (is_digit(*at) || *at == '-')
        return scan_number(scan, at);
    if (*at != '{' && *at != '[')
        return scan_word(scan, at);
    if (depth >= JSON_DEPTH_LIMIT)
        return stop(scan, at, JSON_TOO_DEEP);
    return *at == '{' ? scan_object(scan, at, fields, depth + 1) : scan_array(scan, at, depth + 1);
}

ALWAYS_INLINE const struct json_field *field_named(const struct json_field *field, struct slice key)
{
    for (; field && field->key.text; field++) {
        if (field->key.length != key.length)
            continue;
        size_t same = 0;
        while (same < key.length && field->key.text[same] == key.text[same])
            same++;
        if (same == key.length)
            return field;
    }
    return NULL;
}

static const char *scan_object(struct json_scan *scan, const char *at,
                               const struct json_field *fields, unsigned depth)
{
    at = json_past_blanks(at + 1);
    if (*at == '}')
        return at + 1;
    for (bool is_odd;; at = json_past_blanks(at + 1)) {
        const char *key = at;
        if (*key != '"')
            return stop(scan, at, JSON_NO_KEY);
        if (!(at = scan_string(scan, key, &is_odd)))
            return NULL;
        const struct json_field *field = field_named(fields, slice_between(key + 1, at - 1));
        if (*at != ':' && *(at = json_past_blanks(at)) != ':')
            return stop(scan, at, JSON_NO_COLON);

        const char *value = json_past_blanks(at + 1);
        if (!(at = scan_value(scan, value, field ? field->inside : NULL, depth, &is_odd)))
            return NULL;
        if (field && !field->inside) {
            scan->values[field->slot] = *value == '"'
                                            ? slice_between(value + 1, at - 1)
                                            : slice_between(value, *value == 'n' ? value : at);
            if (is_odd && *value == '"')
                scan->escaped |= UINT64_C(1) << field->slot;
        }
        if (*at != ',' && *(at = json_past_blanks(at)) != ',')
            return *at == '}' ? at + 1 : stop(scan, at, JSON_NO_COMMA);
    }
}

static const char *scan_array(struct json_scan *scan, const char *at, unsigned depth)
{
    at = json_past_blanks(at + 1);
    if (*at == ']')
        return at + 1;
    for (; (at = json_scan_value(scan, at, NULL, depth)); at = json_past_blanks(at + 1))
        if (*(at = json_past_blanks(at)) != ',')
            return *at == ']' ? at + 1 : stop(scan, at, JSON_NO_COMMA);
    return NULL;
}

const char *json_scan_value(struct json_scan *scan, const char *at, const struct json_field *fields,
                            unsigned depth)
{
    bool is_odd;
    return scan_value(scan, at, fields, depth, &is_odd);
}

static gunichar code_at(const char *escape)
{
    gunichar code = 0;
    for (int i = 2; i < 6; i++)
        code = code << 4 | (gunichar)g_ascii_xdigit_value(escape[i]);
    return code;
}

struct slice json_unescape(struct slice content, char *out)
{
    const size_t code_size = strlen("\\u0000");
    char *kept = out;
    for (const char *at = content.text, *end = slice_end(content); at < end;) {
        if (*at != '\\') {
            *kept++ = *at++;
        } else if (at[1] != 'u') {
            *kept++ = MEANINGS[strchr(ESCAPES, at[1]) - ESCAPES];
            at += 2;
        } else {
            /* Half of a surrogate pair becomes three bytes that are not UTF-8. */
            gunichar code = code_at(at);
            at += code_size;
            if ((code & 0xfc00) == 0xd800 && slice_starts_with(slice_between(at, end), "\\u") &&
                (code_at(at) & 0xfc00) == 0xdc00) {
                code = 0x10000 + ((code & 0x3ff) << 10 | (code_at(at) & 0x3ff));
                at += code_size;
            }
            kept += g_unichar_to_utf8(code, kept);
        }
    }
    return slice_between(out, kept);
}
