/* Makes objects in the order that a listing meets them, each with its index beside its header. */
#include "analyzer/formats/hdf5/repack/helper/copy.h"

enum {
    /* A larger index would lie between the headers, in the way of all who do not need it. */
    MOST_CHUNKS_BESIDE_HEADER = 4096,
    /* libhdf5 may place a larger one as raw data. */
    LARGEST_EARLY_ATTRIBUTE = 4096,
};

hid_t open_copy(const struct copy *copy, const struct object *object)
{
    return open_at(copy->file, object->copy.address,
                   object->kind == H5I_DATASET ? copy->dataset_access : H5P_DEFAULT);
}

/* A type may be used before its link is made, or have none. A count keeps it until the end. */
static hid_t open_type(const struct copy *copy, struct object *object)
{
    if (object->copy.address)
        return open_copy(copy, object);
    hid_t old = object_open(object, H5P_DEFAULT), type = free_standing_type(copy->source, old);
    hid_t properties = properties_like(object, old, H5P_DATATYPE_CREATE);
    must(H5Tcommit_anon(copy->file, type, properties, H5P_DEFAULT));
    must(H5Oincr_refcount(type));
    object->copy.address = address_of(type);
    drop(properties, old);
    return type;
}

hid_t type_for(const struct copy *copy, const struct contents *contents)
{
    return contents->committed ? open_type(copy, contents->committed)
                               : free_standing_type(contents->source, contents->type);
}

static void fill_header(const struct copy *copy, struct object *object, hid_t old, hid_t id)
{
    object->copy.address = address_of(id);
    object->copy.is_filled = true;
    if (object->comment)
        must(H5Oset_comment(id, object->comment));
    if (object->largest_attribute <= LARGEST_EARLY_ATTRIBUTE)
        make_attributes(copy, object, old, id);
}

/* Writing a null value gives a contiguous dataset its place, lest it fall among the heaps. */
static void take_place(const struct dataset *dataset, hid_t id)
{
    H5D_fill_value_t fill;
    must(H5Pfill_value_defined(dataset->creation, &fill));
    if (dataset->storage != HDF5_CONTIGUOUS || dataset->object->new_chunk ||
        !dataset->object->stored_bytes || !dataset->contents.count ||
        fill == H5D_FILL_VALUE_USER_DEFINED)
        return;
    struct box first = {0};
    for (int axis = 0; axis < dataset->contents.rank; axis++)
        first.count[axis] = 1;
    g_autofree void *null = allocate(1, dataset->contents.form->size);
    write_box(dataset, id, &first, &first, null);
}

static hid_t make_dataset(struct copy *copy, struct object *object)
{
    struct dataset dataset = dataset_open(object);
    hid_t type = type_for(copy, &dataset.contents);
    hid_t properties = dataset_properties(&dataset, copy->fidelity);
    hid_t id = must(
        H5Dcreate_anon(copy->file, type, dataset.contents.space, properties, copy->dataset_access));
    drop(properties, type);
    fill_header(copy, object, dataset.id, id);
    uint64_t chunk_count =
        object->new_chunk ? unit_count(&dataset, object->new_chunk) : object->mapped->chunk_count;
    if (dataset.contents.form->has_pointers) {
        take_place(&dataset, id);
        g_ptr_array_add(copy->with_pointers, object);
    } else if (chunk_count > MOST_CHUNKS_BESIDE_HEADER) {
        g_ptr_array_add(copy->late, object);
    } else {
        copy_values(copy, &dataset, id);
    }
    dataset_close(&dataset);
    return id;
}

/* It has no link yet. */
static hid_t make_object(struct copy *copy, struct object *object)
{
    turn_to(object->path, NULL);
    if (object->kind == H5I_DATASET)
        return make_dataset(copy, object);
    hid_t old = object_open(object, H5P_DEFAULT), id;
    if (object->kind != H5I_GROUP) {
        id = open_type(copy, object);
    } else if (object == copy->source->objects->pdata[0]) {
        id = must(H5Oopen(copy->file, "/", H5P_DEFAULT));
    } else {
        hid_t properties = properties_like(object, old, H5P_GROUP_CREATE);
        id = must(H5Gcreate_anon(copy->file, properties, H5P_DEFAULT));
        drop(properties);
    }
    fill_header(copy, object, old, id);
    drop(old);
    return id;
}

static void make_links(struct copy *copy, const struct object *group, hid_t id);

/* A listing goes by name, whatever the order of the links. A count keeps each until it has one. */
static void make_members(struct copy *copy, const struct object *group)
{
    g_autoptr(GArray) by_name = g_array_copy(group->links);
    g_array_sort(by_name, compare_texts);
    FOR_EACH(struct link, link, by_name) {
        struct object *object = link->object;
        if (!object || object->copy.is_filled)
            continue;
        hid_t id = make_object(copy, object);
        must(H5Oincr_refcount(id));
        object->copy.awaits_link = true;
        make_links(copy, object, id);
        drop(id);
    }
}

static void make_hard_link(struct copy *copy, const struct link *link, hid_t group, hid_t naming)
{
    struct object *object = link->object;
    bool is_new = !object->copy.is_filled;
    hid_t id = is_new ? make_object(copy, object) : open_copy(copy, object);
    if (object->copy.awaits_link)
        must(H5Odecr_refcount(id));
    object->copy.awaits_link = false;
    must(H5Olink(id, group, link->name, naming, H5P_DEFAULT));
    if (is_new)
        make_links(copy, object, id);
    drop(id);
}

static void make_links(struct copy *copy, const struct object *group, hid_t id)
{
    if (group->links->len == 0)
        return;
    if (group->link_order)
        make_members(copy, group);
    hid_t naming = must(H5Pcreate(H5P_LINK_CREATE));
    FOR_EACH(struct link, link, group->links) {
        turn_to(group->path, NULL);
        must(H5Pset_char_encoding(naming, link->encoding));
        if (link->file)
            must(H5Lcreate_external(link->file, link->path, id, link->name, naming, H5P_DEFAULT));
        else if (link->path)
            must(H5Lcreate_soft(link->path, id, link->name, naming, H5P_DEFAULT));
        else
            make_hard_link(copy, link, id, naming);
    }
    drop(naming);
}

static void copy_values_later(struct copy *copy, struct object *object)
{
    turn_to(object->path, NULL);
    struct dataset dataset = dataset_open(object);
    hid_t id = open_copy(copy, object);
    copy_values(copy, &dataset, id);
    drop(id);
    dataset_close(&dataset);
}

/* The root's links lead to all but the types that have none. */
void copy_structure(struct copy *copy)
{
    FOR_EACH_POINTER(struct object, object, copy->source->objects) {
        g_clear_pointer(&object->copy.waiting_attributes, g_ptr_array_unref);
        object->copy = (struct copy_state){.waiting_attributes = g_ptr_array_new()};
    }
    FOR_EACH_POINTER(struct object, object, copy->source->objects) {
        if (object->copy.is_filled)
            continue;
        hid_t id = make_object(copy, object);
        make_links(copy, object, id);
        drop(id);
    }
    FOR_EACH_POINTER(struct object, object, copy->late)
        copy_values_later(copy, object);
}

static int compare_by_chunking(const void *a, const void *b)
{
    const struct object *first = *(struct object *const *)a, *second = *(struct object *const *)b;
    return COMPARE(first->new_chunk || first->mapped->chunk_count,
                   second->new_chunk || second->mapped->chunk_count);
}

void copy_pointers(struct copy *copy)
{
    finish_attributes(copy);
    /* Chunks of pointers lie between their own heaps, so they come after all other heaps. */
    g_ptr_array_sort(copy->with_pointers, compare_by_chunking);
    FOR_EACH_POINTER(struct object, object, copy->with_pointers)
        copy_values_later(copy, object);
    FOR_EACH_POINTER(struct object, object, copy->source->objects) {
        if (object->kind != H5I_DATATYPE)
            continue;
        hid_t type = open_copy(copy, object);
        must(H5Odecr_refcount(type));
        drop(type);
    }
}
