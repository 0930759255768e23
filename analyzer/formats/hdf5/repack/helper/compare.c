#include "analyzer/formats/hdf5/repack/helper/compare.h"

#include "analyzer/formats/hdf5/repack/helper/attribute.h"

static const struct source *proven; /* the original, if this is a proof */

static const char *place(void)
{
    return *current_subject() ? current_subject() : "user block";
}

static void tell_or_refuse(enum remark_kind kind, char *text)
{
    if (proven)
        quit("%s: %s: %s; the copy is not proven the same, and is not kept", proven->name, place(),
             text);
    tell(kind, place(), "%s", text);
    g_free(text);
}

void differs(const char *format, ...)
{
    tell_or_refuse(REMARK_DIFFERENCE, FORMATTED(format));
}

void differs_as(const char *what, char *in_first, char *in_second)
{
    differs("%s %s in the first file and %s in the second", what, in_first, in_second);
    free_all(in_first, in_second);
}

void is_stored_otherwise(const char *format, ...)
{
    tell_or_refuse(REMARK_WARNING, FORMATTED(format));
}

static void tell_failure(const struct failure *failure)
{
    if (failure)
        tell_or_refuse(REMARK_NOT_COMPARED,
                       proven && failure->file == proven->name
                           ? failure->cause
                           : g_strdup_printf("in %s, %s", failure->file, failure->cause));
}

/* Each item starts with a pointer to its name. */
struct name_list {
    const char *items;
    size_t item_size;
    guint count;
    bool has_order;
};

#define name_at(list, index) (*(char *const *)((list).items + (index) * (list).item_size))

/* Gives each name of `a` 1 more than its place in `b`, or 0, and tells how the lists differ. */
static guint *match_names(const char *noun, struct name_list a, struct name_list b)
{
    g_autoptr(GHashTable) unmatched = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < b.count; i++)
        g_hash_table_insert(unmatched, name_at(b, i), GUINT_TO_POINTER(i + 1));
    if (g_hash_table_size(unmatched) < b.count)
        give_up("two of its %ss have one name", noun);
    guint *places = allocate(a.count, sizeof *places), last = 0;
    bool is_in_order = true;
    for (guint i = 0; i < a.count; i++) {
        places[i] = GPOINTER_TO_UINT(g_hash_table_lookup(unmatched, name_at(a, i)));
        if (!g_hash_table_remove(unmatched, name_at(a, i))) {
            differs("only the first file has the %s %s", noun, name_at(a, i));
            continue;
        }
        is_in_order &= places[i] > last;
        last = places[i];
    }
    for (guint i = 0; i < b.count; i++)
        if (g_hash_table_contains(unmatched, name_at(b, i)))
            differs("only the second file has the %s %s", noun, name_at(b, i));
    if (a.has_order && b.has_order && !is_in_order)
        differs("its %ss were created in another order", noun);
    if (a.has_order != b.has_order)
        is_stored_otherwise("only the %s file keeps the order of its %ss",
                            a.has_order ? "first" : "second", noun);
    return places;
}

static char *describe_link(const struct link *link)
{
    return link->object ? g_strdup_printf("a hard link to %s", link->object->path)
           : link->file ? g_strdup_printf("an external link to %s in %s", link->path, link->file)
           : link->path ? g_strdup_printf("a soft link to %s", link->path)
                        : g_strdup_printf("a link of the user-defined class %d", link->type);
}

static void compare_link(const struct link *a, const struct link *b)
{
    if (a->type != b->type || g_strcmp0(a->path, b->path) != 0 ||
        g_strcmp0(a->file, b->file) != 0 || (a->object && !pair_objects(a->object, b->object)))
        differs_as("it is", describe_link(a), describe_link(b));
    else if (!a->object && !a->path)
        tell_or_refuse(REMARK_NOT_COMPARED, describe_link(a));
    else if (a->encoding != b->encoding)
        is_stored_otherwise("only one file marks its name as UTF-8");
}

static struct name_list link_names(const struct object *group)
{
    return (struct name_list){group->links->data, sizeof(struct link), group->links->len,
                              group->link_order};
}

static void compare_links(void *context)
{
    const struct object *a = context, *b = a->partner;
    turn_to_file(b->source->name);
    g_autofree guint *places = match_names("link", link_names(a), link_names(b));
    for (guint i = 0; i < a->links->len; i++) {
        const struct link *link = &g_array_index(a->links, struct link, i);
        g_autofree char *path = g_build_path("/", a->path, link->name, NULL);
        turn_to(path, NULL);
        if (places[i])
            compare_link(link, &g_array_index(b->links, struct link, places[i] - 1));
    }
}

struct attribute_pair {
    const struct object *object;
    hid_t owners[2];
    const char *name;
};

static void compare_attribute(void *context)
{
    const struct attribute_pair *pair = context;
    struct attribute a = attribute_open(pair->object, pair->owners[0], pair->name);
    struct attribute b = attribute_open(pair->object->partner, pair->owners[1], pair->name);
    if (compare_contents(&a.contents, &b.contents) && a.contents.count) {
        attribute_read(&a);
        attribute_read(&b);
        struct box whole = {0};
        memcpy(whole.count, a.contents.shape, sizeof whole.count);
        struct mismatches mismatches = {0};
        compare_values(&a.contents, &b.contents, &whole, a.values, b.values, &mismatches);
        tell_mismatches(&mismatches, "value");
    }
    attribute_close(&a);
    attribute_close(&b);
}

static struct name_list attribute_names(const struct object *object)
{
    return (struct name_list){(char *)object->attributes->pdata, sizeof(char *),
                              object->attributes->len, object->attribute_order};
}

static void compare_attributes(void *context)
{
    const struct object *a = context, *b = a->partner;
    struct attribute_pair pair = {
        a, {object_open(a, H5P_DEFAULT), object_open(b, H5P_DEFAULT)}, ""};
    g_autofree guint *places = match_names("attribute", attribute_names(a), attribute_names(b));
    for (guint i = 0; i < a->attributes->len; i++) {
        turn_to(a->path, pair.name = a->attributes->pdata[i]);
        if (places[i])
            tell_failure(attempt(compare_attribute, &pair));
    }
    drop(pair.owners[0], pair.owners[1]);
}

static void compare_as_datasets(void *object)
{
    compare_datasets(object, ((struct object *)object)->partner);
}

static struct contents contents_of_type(const struct object *type)
{
    return contents_new(type->source, object_open(type, H5P_DEFAULT), must(H5Screate(H5S_SCALAR)));
}

static void compare_as_types(void *context)
{
    const struct object *type = context;
    struct contents a = contents_of_type(type), b = contents_of_type(type->partner);
    compare_contents(&a, &b);
    contents_free(&a);
    contents_free(&b);
}

static char *describe_kind(const struct object *object)
{
    return g_strdup(object->kind == H5I_GROUP     ? "a group"
                    : object->kind == H5I_DATASET ? "a dataset"
                                                  : "a type");
}

static bool is_comparable(const struct object *a)
{
    return !a->failure && !a->partner->failure && a->kind == a->partner->kind;
}

static void compare_object(struct object *a)
{
    const struct object *b = a->partner;
    turn_to(a->path, NULL);
    tell_failure(a->failure ? a->failure : b->failure);
    if (!a->failure && !b->failure && a->kind != b->kind)
        differs_as("it is", describe_kind(a), describe_kind(b));
    if (!is_comparable(a))
        return;
    if (g_strcmp0(a->comment, b->comment) != 0)
        differs("its comment differs");
    tell_failure(attempt(compare_attributes, a));
    turn_to(a->path, NULL);
    if (a->kind != H5I_GROUP)
        tell_failure(attempt(a->kind == H5I_DATASET ? compare_as_datasets : compare_as_types, a));
}

static void compare_user_blocks(const struct source *a, const struct source *b)
{
    turn_to("", NULL);
    uint64_t size = a->map->user_block_size, other = b->map->user_block_size;
    if (size != other)
        differs_as("it has", g_strdup(human_size(size).text), g_strdup(human_size(other).text));
    static char in_a[USER_BLOCK_PIECE], in_b[USER_BLOCK_PIECE];
    for (uint64_t offset = 0; size == other && offset < size; offset += USER_BLOCK_PIECE) {
        size_t count = read_user_block(a, offset, in_a);
        read_user_block(b, offset, in_b);
        for (size_t i = 0; i < count; i++) {
            if (in_a[i] != in_b[i]) {
                differs("it differs from byte %" PRIu64, offset + i);
                return;
            }
        }
    }
}

/* Links come first, since references are compared by the partners that those make. */
void compare_sources(struct source *a, struct source *b, bool is_proof)
{
    proven = is_proof ? a : NULL;
    compare_user_blocks(a, b);
    pair_objects(a->objects->pdata[0], b->objects->pdata[0]);
    for (guint i = 0; i < a->paired->len; i++) {
        struct object *object = a->paired->pdata[i];
        turn_to(object->path, NULL);
        if (is_comparable(object) && object->kind == H5I_GROUP)
            tell_failure(attempt(compare_links, object));
    }
    for (guint i = 0; i < a->paired->len; i++)
        compare_object(a->paired->pdata[i]);
}
