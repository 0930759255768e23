#include "analyzer/formats/hdf5/repack/helper/contents.h"

hid_t free_standing_type(const struct source *source, hid_t type)
{
    hid_t copy = must(H5Tcopy(type));
    if (!source->shares_messages)
        return copy;
    size_t size = 0;
    must(H5Tencode(copy, NULL, &size));
    g_autofree void *description = allocate(1, size);
    must(H5Tencode(copy, description, &size));
    drop(copy);
    return must(libhdf5_decode_type(description));
}

struct contents contents_new(const struct source *source, hid_t type, hid_t space)
{
    struct contents contents = {.source = source, .type = must(H5Tcopy(type))};
    if (must(H5Tcommitted(type)) && !(contents.committed = source_find(source, address_of(type))))
        give_up("its committed type is not in the file");
    drop(type);
    contents.form = form_of(contents.type);
    contents_reshape(&contents, space);
    return contents;
}

void contents_reshape(struct contents *contents, hid_t space)
{
    if (contents->space)
        drop(contents->space);
    contents->rank =
        must(H5Sget_simple_extent_dims(space, contents->shape, contents->largest_shape));
    contents->count = H5Sget_simple_extent_type(space) == H5S_NULL
                          ? 0
                          : product_of(contents->shape, contents->rank);
    /* A new one, since the old may remember that it is shared in its own file. */
    contents->space =
        contents->rank
            ? must(H5Screate_simple(contents->rank, contents->shape, contents->largest_shape))
            : must(H5Screate(contents->count ? H5S_SCALAR : H5S_NULL));
    drop(space);
}

void contents_free(struct contents *contents)
{
    drop(contents->space, contents->type);
    form_free(contents->form);
}

uint64_t product_of(const hsize_t *numbers, int rank)
{
    uint64_t result = 1;
    for (int axis = 0; axis < rank; axis++)
        if (__builtin_mul_overflow(result, numbers[axis], &result))
            give_up("it has more than the limit of 2^64 values");
    return result;
}

char *join_numbers(const hsize_t *numbers, int rank, const char *separator)
{
    GString *text = g_string_new(NULL);
    for (int axis = 0; axis < rank; axis++)
        g_string_append_printf(text, numbers[axis] == H5S_UNLIMITED ? "%sunlimited" : "%s%" PRIu64,
                               axis ? separator : "", (uint64_t)numbers[axis]);
    return g_string_free(text, false);
}
