/* Builds yajl's tree from its events: its own builder has no limits, gives no line, and is slow. */
#include "analyzer/input/json.h"

#include "analyzer/base/arena.h"
#include "analyzer/base/error.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

struct tree {
    struct yajl_val_s root; /* first, so that it stands for the tree */
    struct arena arena;
};

struct builder {
    struct arena *arena;
    /* The values of the open containers, each followed by its members so far; and their keys. */
    GPtrArray *values, *keys;
    guint first_member[JSON_DEPTH_LIMIT];
    const char *key;
    size_t value_count, text_size;
};

static char *copy_text(struct arena *arena, const struct json_event *event)
{
    if (g_utf8_validate_len(event->text, event->length, NULL))
        return arena_text(arena, event->text, event->length);
    g_autofree char *valid = g_utf8_make_valid(event->text, (gssize)event->length);
    return arena_text(arena, valid, strlen(valid));
}

static void set_number(yajl_val value, char *text)
{
    bool is_negative = *text == '-';
    uint64_t magnitude;
    const char *rest = text_parse_number(text + is_negative, &magnitude);
    value->u.number.r = text;
    if (rest && !*rest && magnitude <= INT64_MAX) {
        value->u.number.i = is_negative ? -(long long)magnitude : (long long)magnitude;
        value->u.number.d = (double)value->u.number.i;
        value->u.number.flags = YAJL_NUMBER_INT_VALID | YAJL_NUMBER_DOUBLE_VALID;
    } else {
        value->u.number.d = g_ascii_strtod(text, NULL);
        value->u.number.flags = isfinite(value->u.number.d) ? YAJL_NUMBER_DOUBLE_VALID : 0;
    }
}

static void add_value(struct builder *builder, const struct json_event *event)
{
    static const yajl_type TYPES[] = {[JSON_NULL] = yajl_t_null,
                                      [JSON_NUMBER] = yajl_t_number,
                                      [JSON_STRING] = yajl_t_string,
                                      [JSON_OBJECT_START] = yajl_t_object,
                                      [JSON_ARRAY_START] = yajl_t_array};
    yajl_val value = arena_new(builder->arena, struct yajl_val_s, 1);
    g_ptr_array_add(builder->values, value);
    g_ptr_array_add(builder->keys, (char *)builder->key);
    value->type = TYPES[event->token];
    if (event->token == JSON_BOOLEAN)
        value->type = *event->text == 't' ? yajl_t_true : yajl_t_false;
    else if (event->token == JSON_NUMBER)
        set_number(value, arena_text(builder->arena, event->text, event->length));
    else if (event->token == JSON_STRING)
        value->u.string = copy_text(builder->arena, event);
    else if (event->token != JSON_NULL)
        builder->first_member[event->depth] = builder->values->len;
}

static void *copy_tail(struct arena *arena, const GPtrArray *array, guint first)
{
    size_t size = (array->len - first) * sizeof *array->pdata;
    return memcpy(arena_take(arena, size), array->pdata + first, size);
}

static void close_container(struct builder *builder, guint first)
{
    yajl_val container = builder->values->pdata[first - 1];
    if (container->type == yajl_t_object) {
        container->u.object.len = builder->values->len - first;
        container->u.object.values = copy_tail(builder->arena, builder->values, first);
        container->u.object.keys = copy_tail(builder->arena, builder->keys, first);
    } else {
        container->u.array.len = builder->values->len - first;
        container->u.array.values = copy_tail(builder->arena, builder->values, first);
    }
    g_ptr_array_set_size(builder->values, (int)first);
    g_ptr_array_set_size(builder->keys, (int)first);
}

static bool take_event(void *context, const struct json_event *event, GError **error)
{
    struct builder *builder = context;
    builder->text_size += event->length;
    if (builder->text_size > JSON_TREE_LIMIT)
        return fail(error, "larger than the limit of %d MiB", JSON_TREE_LIMIT >> 20);
    if (memchr(event->text, '\0', event->length))
        return fail(error, "a string holds a zero byte");
    if (event->token == JSON_KEY)
        builder->key = copy_text(builder->arena, event);
    else if (event->token == JSON_OBJECT_END || event->token == JSON_ARRAY_END)
        close_container(builder, builder->first_member[event->depth]);
    else if (++builder->value_count > JSON_TREE_VALUE_LIMIT)
        return fail(error, "more values than the limit of %d", JSON_TREE_VALUE_LIMIT);
    else
        add_value(builder, event);
    return true;
}

yajl_val json_read(struct input *input, GError **error)
{
    struct tree *tree = g_new0(struct tree, 1);
    g_auto(yajl_val) root = &tree->root;
    g_autoptr(GPtrArray) values = g_ptr_array_new(), keys = g_ptr_array_new();
    struct builder builder = {.arena = &tree->arena, .values = values, .keys = keys};
    if (!json_stream(input, take_event, &builder, error))
        return NULL;
    *root = *(yajl_val)values->pdata[0];
    return g_steal_pointer(&root);
}

void json_free(yajl_val root)
{
    struct tree *tree = (struct tree *)root;
    arena_clear(&tree->arena);
    g_free(tree);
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
