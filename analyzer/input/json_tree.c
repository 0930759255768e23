#include "analyzer/input/json.h"

#include "analyzer/base/error.h"

#include <string.h>

enum {
    READ_SIZE = 64 * 1024
};

static GString *read_whole(struct input *input, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *piece = g_malloc(READ_SIZE);
    gssize count;
    while ((count = input_read(input, piece, READ_SIZE, error)) > 0) {
        if (text->len + count > JSON_TREE_LIMIT) {
            fail(error, "%s: larger than the limit of %d MiB", input_name(input),
                 JSON_TREE_LIMIT >> 20);
            return NULL;
        }
        g_string_append_len(text, piece, count);
        if (memchr(piece, '\0', count))
            break; /* never JSON, and the parser will say where */
    }
    return count < 0 ? NULL : g_steal_pointer(&text);
}

static bool check_value(void *context, const struct json_event *event, GError **error)
{
    size_t *values = context;
    if (event->token != JSON_KEY && ++*values > JSON_TREE_VALUE_LIMIT)
        return fail(error, "more values than the limit of %d", JSON_TREE_VALUE_LIMIT);
    if (memchr(event->text, '\0', event->length))
        return fail(error, "a string holds a zero byte");
    return true;
}

yajl_val json_read(struct input *input, GError **error)
{
    g_autoptr(GString) text = read_whole(input, error);
    if (!text)
        return NULL;

    /* yajl's tree parser has no limits, gives no line, and leaks when it fails: check first. */
    g_autoptr(Input) copy = input_from_memory(input_name(input), text->str, text->len, error);
    size_t values = 0;
    if (!copy || !json_stream(copy, check_value, &values, error))
        return NULL;

    g_autofree char *valid = g_utf8_make_valid(text->str, text->len);
    yajl_val tree = yajl_tree_parse(valid, NULL, 0);
    if (!tree)
        fail(error, "%s: not valid JSON", input_name(input));
    return tree;
}

yajl_val json_read_file(const char *path, GError **error)
{
    g_autoptr(Input) input = input_open(path, error);
    return input ? json_read(input, error) : NULL;
}

yajl_val json_member(yajl_val object, const char *key, yajl_type type)
{
    const char *path[] = {key, NULL};
    return YAJL_IS_OBJECT(object) ? yajl_tree_get(object, path, type) : NULL;
}

const char *json_member_string(yajl_val object, const char *key)
{
    yajl_val member = json_member(object, key, yajl_t_string);
    return member ? member->u.string : NULL;
}
