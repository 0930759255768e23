/* Makes objects in the order that a listing meets them, each with its index beside its header. */
#include "analyzer/formats/hdf5/repack/helper/attribute.h"
#include "analyzer/formats/hdf5/repack/helper/copy.h"
#include "analyzer/formats/hdf5/repack/helper/references.h"

enum {
    /* A larger index would lie between the headers, in the way of all who do not need it. */
    MOST_CHUNKS_BESIDE_HEADER = 4096,
    /* libhdf5 may place a larger one as raw data. */
    LARGEST_EARLY_ATTRIBUTE = 4096,
    FEWEST_DENSE_ATTRIBUTES = 9,
};

static hid_t open_copy(const struct copy *copy, const struct object *object)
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

static hid_t type_for(const struct copy *copy, const struct contents *contents)
{
    return contents->committed ? open_type(copy, contents->committed)
                               : must(H5Tcopy(contents->type));
}

static void write_attribute(const struct copy *copy, struct attribute *attribute, hid_t id)
{
    const struct contents *contents = &attribute->contents;
    if (contents->count == 0)
        return;
    attribute_read(attribute);
    visit_references(contents->form, attribute->values, contents->count, redirect_reference,
                     &(struct redirection){copy->source, copy->file});
    must(H5Awrite(id, contents->type, attribute->values));
}

/* Those that point to others get their room, and no values yet. */
static void make_attributes(const struct copy *copy, struct object *object, hid_t old, hid_t id)
{
    FOR_EACH_POINTER(char, name, object->attributes) {
        turn_to(object->path, name);
        struct attribute attribute = attribute_open(object, old, name);
        hid_t type = type_for(copy, &attribute.contents);
        hid_t properties = must(H5Aget_create_plist(attribute.id));
        hid_t made =
            must(H5Acreate2(id, name, type, attribute.contents.space, properties, H5P_DEFAULT));
        if (attribute.contents.form->has_pointers)
            object->copy.has_pointer_attributes = true;
        else
            write_attribute(copy, &attribute, made);
        drop(made, properties, type);
        attribute_close(&attribute);
    }
    object->copy.has_attributes = true;
    turn_to(object->path, NULL);
    /* The blocks of a fractal heap get their places only as they are written out. */
    if (object->attributes->len >= FEWEST_DENSE_ATTRIBUTES &&
        (object->attribute_order || copy->source->map->superblock_version >= 2))
        must(H5Oflush(id));
}

static void fill_pointer_attributes(const struct copy *copy, const struct object *object)
{
    hid_t old = object_open(object, H5P_DEFAULT), id = open_copy(copy, object);
    FOR_EACH_POINTER(char, name, object->attributes) {
        turn_to(object->path, name);
        struct attribute attribute = attribute_open(object, old, name);
        if (attribute.contents.form->has_pointers) {
            hid_t made = must(H5Aopen(id, name, H5P_DEFAULT));
            write_attribute(copy, &attribute, made);
            drop(made);
        }
        attribute_close(&attribute);
    }
    drop(id, old);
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

static void make_links(struct copy *copy, const struct object *group, hid_t id)
{
    hid_t naming = must(H5Pcreate(H5P_LINK_CREATE));
    FOR_EACH(struct link, link, group->links) {
        must(H5Pset_char_encoding(naming, link->encoding));
        struct object *object = link->object;
        bool is_new = object && !object->copy.is_filled;
        hid_t target = is_new ? make_object(copy, object) : object ? open_copy(copy, object) : 0;
        turn_to(group->path, NULL);
        if (link->file)
            must(H5Lcreate_external(link->file, link->path, id, link->name, naming, H5P_DEFAULT));
        else if (link->path)
            must(H5Lcreate_soft(link->path, id, link->name, naming, H5P_DEFAULT));
        else
            must(H5Olink(target, id, link->name, naming, H5P_DEFAULT));
        if (is_new && object->kind == H5I_GROUP)
            make_links(copy, object, target);
        if (target)
            drop(target);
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
    FOR_EACH_POINTER(struct object, object, copy->source->objects)
        object->copy = (struct copy_state){0};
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
    FOR_EACH_POINTER(struct object, object, copy->source->objects) {
        if (object->copy.has_attributes)
            continue;
        hid_t old = object_open(object, H5P_DEFAULT), id = open_copy(copy, object);
        make_attributes(copy, object, old, id);
        drop(id, old);
    }
    FOR_EACH_POINTER(struct object, object, copy->source->objects)
        if (object->copy.has_pointer_attributes)
            fill_pointer_attributes(copy, object);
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
