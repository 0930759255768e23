/* Attributes that point to others first get their room, and their values only later. */
#include "analyzer/formats/hdf5/repack/helper/attribute.h"
#include "analyzer/formats/hdf5/repack/helper/copy.h"
#include "analyzer/formats/hdf5/repack/helper/references.h"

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

void make_attributes(const struct copy *copy, struct object *object, hid_t old, hid_t id)
{
    FOR_EACH_POINTER(char, name, object->attributes) {
        turn_to(object->path, name);
        struct attribute attribute = attribute_open(object, old, name);
        hid_t type = type_for(copy, &attribute.contents);
        hid_t properties = must(H5Aget_create_plist(attribute.id));
        hid_t made =
            must(H5Acreate2(id, name, type, attribute.contents.space, properties, H5P_DEFAULT));
        if (attribute.contents.form->has_pointers)
            g_ptr_array_add(object->copy.waiting_attributes, name);
        else if (copy->fidelity != COPY_REHEARSED)
            write_attribute(copy, &attribute, made);
        drop(made, properties, type);
        attribute_close(&attribute);
    }
    object->copy.has_attributes = true;
    turn_to(object->path, NULL);
}

static void fill_waiting_attributes(const struct copy *copy, const struct object *object, hid_t old,
                                    hid_t id)
{
    FOR_EACH_POINTER(char, name, object->copy.waiting_attributes) {
        turn_to(object->path, name);
        struct attribute attribute = attribute_open(object, old, name);
        hid_t made = must(H5Aopen(id, name, H5P_DEFAULT));
        write_attribute(copy, &attribute, made);
        drop(made);
        attribute_close(&attribute);
    }
}

/* A reference may point to an attribute, so all are made before any is filled. */
void finish_attributes(const struct copy *copy)
{
    for (int fills = 0; fills <= 1; fills++) {
        FOR_EACH_POINTER(struct object, object, copy->source->objects) {
            if (fills ? object->copy.waiting_attributes->len == 0 : object->copy.has_attributes)
                continue;
            hid_t old = object_open(object, H5P_DEFAULT), id = open_copy(copy, object);
            if (fills)
                fill_waiting_attributes(copy, object, old, id);
            else
                make_attributes(copy, object, old, id);
            drop(id, old);
        }
    }
}
