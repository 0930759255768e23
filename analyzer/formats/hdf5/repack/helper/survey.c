#include "analyzer/formats/hdf5/repack/helper/source.h"

enum {
    DEEPEST_GROUP = 1000,
    ATTRIBUTE_OVERHEAD = 600, /* its header, and a dataspace of the highest rank */
};

struct survey {
    struct object *object;
    GArray *types; /* the addresses of the committed types in use, which need have no link */
    unsigned depth;
};

static struct object *add_object(struct source *source, haddr_t address, char *path)
{
    struct object *object = g_new(struct object, 1);
    *object = (struct object){.source = source,
                              .address = address,
                              .path = path,
                              .links = array_of(struct link),
                              .attributes = g_ptr_array_new()};
    g_ptr_array_add(source->objects, object);
    g_hash_table_insert(source->by_address, &object->address, object);
    return object;
}

static herr_t list_link(UNUSED hid_t group, const char *name, const struct libhdf5_link *info,
                        void *links)
{
    struct link link = {.name = g_strdup(name),
                        .type = info->type,
                        .encoding = info->encoding,
                        .address = info->address_or_size};
    g_array_append_val((GArray *)links, link);
    note_progress(0);
    return 0;
}

static void list_links(struct object *group, hid_t id)
{
    H5_index_t index = group->link_order ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
    must(libhdf5_iterate_links(id, index, H5_ITER_INC, NULL, list_link, group->links));
    FOR_EACH(struct link, link, group->links) {
        if (link->type != H5L_TYPE_SOFT && link->type != H5L_TYPE_EXTERNAL)
            continue;
        char *value = link->path = allocate(link->address + 1, 1);
        must(H5Lget_val(id, link->name, value, link->address, H5P_DEFAULT));
        if (link->type == H5L_TYPE_EXTERNAL)
            must(H5Lunpack_elink_val(value, link->address, NULL, (const char **)&link->file,
                                     (const char **)&link->path));
    }
}

static herr_t list_attribute(UNUSED hid_t owner, const char *name, const H5A_info_t *info,
                             void *context)
{
    struct object *object = context;
    g_ptr_array_add(object->attributes, g_strdup(name));
    uint64_t bytes = info->data_size + strlen(name);
    object->largest_attribute = MAX(object->largest_attribute, bytes + ATTRIBUTE_OVERHEAD);
    if (object->attributes->len <= MOST_IN_HEADER)
        object->first_attributes += MIN(bytes, UINT16_MAX);
    return 0;
}

/* Takes `type`, and returns the bytes that describe it. */
static size_t note_type(const struct survey *survey, hid_t type)
{
    if (must(H5Tcommitted(type)))
        array_add(survey->types, address_of(type));
    size_t size = 0;
    hid_t own = must(H5Tcopy(type));
    must(H5Tencode(own, NULL, &size));
    drop(own, type);
    return size;
}

static void list_attributes(const struct survey *survey, hid_t id)
{
    struct object *object = survey->object;
    must(H5Aiterate2(id, object->attribute_order ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME,
                     object->attribute_order ? H5_ITER_INC : H5_ITER_NATIVE, NULL, list_attribute,
                     object));
    size_t largest_type = 0;
    FOR_EACH_POINTER(char, name, object->attributes) {
        hid_t attribute = must(H5Aopen(id, name, H5P_DEFAULT));
        size_t size = note_type(survey, must(H5Aget_type(attribute)));
        largest_type = MAX(largest_type, size);
        drop(attribute);
        note_progress(0);
    }
    object->largest_attribute += largest_type;
}

static void describe_dataset(const struct survey *survey, hid_t id, hid_t creation)
{
    struct object *object = survey->object;
    note_type(survey, must(H5Dget_type(id)));
    GError *error = NULL;
    object->mapped = hdf5_find_dataset(object->source->map, "its map", object->path, &error);
    if (!object->mapped)
        give_up("%s", error->message);
    if (must(H5Pget_external_count(creation))) {
        char name[PATH_MAX] = "";
        must(H5Pget_external(creation, 0, sizeof name - 1, name, NULL, NULL));
        object->looks_beside_file = !g_file_test(name, G_FILE_TEST_EXISTS);
    }
    if (object->mapped->storage >= HDF5_VIRTUAL)
        return;
    /* It gives 0 for a failure too, and then nothing would be copied or compared. */
    object->stored_bytes = H5Dget_storage_size(id);
    if (!object->stored_bytes && object->mapped->stored_bytes && object->mapped->bytes)
        give_up("libhdf5 finds no data where the file's map does");
    if (object->mapped->storage != HDF5_CHUNKED && object->stored_bytes &&
        object->stored_bytes < object->mapped->bytes)
        give_up("it stores fewer bytes than its shape needs; the file is damaged");
}

static void describe(void *context)
{
    const struct survey *survey = context;
    struct object *object = survey->object;
    if (survey->depth > DEEPEST_GROUP)
        give_up("it lies past the limit of %s groups", human_count(DEEPEST_GROUP).text);
    hid_t id = object_open(object, H5P_DEFAULT), creation = creation_of(id);
    object->kind = H5Iget_type(id);
    size_t comment_size = must(H5Oget_comment(id, NULL, 0));
    if (comment_size)
        must(H5Oget_comment(id, object->comment = allocate(comment_size + 1, 1), comment_size + 1));
    must(H5Pget_attr_creation_order(creation, &object->attribute_order));
    list_attributes(survey, id);
    if (object->kind == H5I_GROUP) {
        must(H5Pget_link_creation_order(creation, &object->link_order));
        list_links(object, id);
    } else if (object->kind == H5I_DATASET) {
        describe_dataset(survey, id, creation);
    }
    drop(creation, id);
}

static void survey_from(struct object *object, GArray *types, unsigned depth)
{
    turn_to(object->path, NULL);
    object->failure = attempt(describe, &(struct survey){object, types, depth});
    if (object->failure)
        g_array_set_size(object->links, 0);
    FOR_EACH(struct link, link, object->links) {
        if (link->type != H5L_TYPE_HARD ||
            (link->object = source_find(object->source, link->address)))
            continue;
        char *path = g_strconcat(depth ? object->path : "", "/", link->name, NULL);
        link->object = add_object(object->source, link->address, path);
        survey_from(link->object, types, depth + 1);
    }
}

void survey_source(struct source *source)
{
    g_autoptr(GArray) types = array_of(haddr_t);
    survey_from(add_object(source, address_of(source->id), g_strdup("/")), types, 0);
    for (guint i = 0; i < types->len; i++) {
        uint64_t address = g_array_index(types, haddr_t, i);
        if (source_find(source, address))
            continue;
        char *name = g_strdup_printf("#%" PRIu64, source->map->user_block_size + address);
        survey_from(add_object(source, address, name), types, 0);
    }
}
