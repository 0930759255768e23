#include "analyzer/formats/hdf5/repack/helper/attribute.h"

struct attribute attribute_open(const struct object *object, hid_t owner, const char *name)
{
    turn_to_file(object->source->name);
    hid_t id = must(H5Aopen(owner, name, H5P_DEFAULT));
    return (struct attribute){
        id, contents_new(object->source, must(H5Aget_type(id)), must(H5Aget_space(id))), NULL};
}

void attribute_read(struct attribute *attribute)
{
    const struct contents *contents = &attribute->contents;
    turn_to_file(contents->source->name);
    attribute->values = allocate(contents->count, contents->form->size);
    if (contents->count)
        must(H5Aread(attribute->id, contents->type, attribute->values));
}

void attribute_close(struct attribute *attribute)
{
    if (attribute->values)
        release_values(attribute->contents.form, attribute->values, attribute->contents.count);
    g_free(attribute->values);
    contents_free(&attribute->contents);
    drop(attribute->id);
}
