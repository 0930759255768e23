/*
 * Jansson's values, made from the stream's tokens. Jansson's own parser has no limits, and refuses
 * a whole document for one string that is not Unicode.
 */
#include "analyzer/input/json.h"

/* Values take many times the room of their tokens, so none is made until the limits have held. */
struct document {
    GString *tokens;
    size_t value_count;
};

static bool keep_token(void *context, const struct json_token *token, GError **error)
{
    struct document *document = context;
    if (token->end > JSON_TREE_LIMIT)
        return fail(error, "larger than the limit of %d MiB", JSON_TREE_LIMIT >> 20);
    if (memchr(token->text.text, '\0', token->text.length))
        return fail(error, "a string holds a zero byte");
    if (token->kind != TOKEN_KEY && token->kind != TOKEN_OBJECT_END &&
        token->kind != TOKEN_ARRAY_END && ++document->value_count > JSON_TREE_VALUE_LIMIT)
        return fail(error, "more values than the limit of %d", JSON_TREE_VALUE_LIMIT);
    json_tokens_append(document->tokens, token);
    return true;
}

/* NULL where a container ends. A key's first value counts; `doubled` gets a number's key. */
static json_t *take_value(struct slice *tokens, char **doubled)
{
    struct slice text;
    switch (json_tokens_take(tokens, &text)) {
    case TOKEN_NULL:
        return json_null();
    case TOKEN_BOOLEAN:
        return json_boolean(slice_is(text, "true"));
    case TOKEN_NUMBER: {
        double number;
        bool fits = slice_to_double(text, &number) && ABS(number) <= DBL_MAX;
        return json_real(fits ? number : DBL_MAX);
    }
    case TOKEN_STRING: {
        g_autofree char *string = g_utf8_make_valid(text.text, text.length);
        return json_string_nocheck(string);
    }
    case TOKEN_ARRAY_START: {
        json_t *array = json_array();
        for (json_t *item; (item = take_value(tokens, doubled));)
            json_array_append_new(array, item);
        return array;
    }
    case TOKEN_OBJECT_START: {
        json_t *object = json_object();
        while (json_tokens_take(tokens, &text) == TOKEN_KEY) {
            g_autofree char *key = g_utf8_make_valid(text.text, text.length);
            json_auto_t *value = take_value(tokens, doubled);
            const json_t *earlier = json_object_get(object, key);
            if (!earlier)
                json_object_set_nocheck(object, key, value);
            else if (json_is_number(earlier) && !json_equal(earlier, value) && !*doubled)
                *doubled = g_steal_pointer(&key);
        }
        return object;
    }
    default:
        return NULL;
    }
}

json_t *json_read(struct input *input, GError **error)
{
    g_autoptr(GString) tokens = g_string_new(NULL);
    if (!json_stream(input, keep_token, &(struct document){.tokens = tokens}, error))
        return NULL;
    /* Like the rest of the program, stop when memory runs out: a value must never go missing. */
    json_set_alloc_funcs(g_malloc, g_free);
    g_autofree char *doubled = NULL;
    json_auto_t *root = take_value(&(struct slice){tokens->str, tokens->len}, &doubled);
    if (!doubled)
        return g_steal_pointer(&root);
    return fail_null(error, "%s: one object gives \"%s\" two values; keep one", input_name(input),
                     doubled);
}

json_t *json_member(const json_t *object, const char *key, json_type type)
{
    json_t *member = json_object_get(object, key);
    return member && json_typeof(member) == type ? member : NULL;
}

const char *json_member_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
