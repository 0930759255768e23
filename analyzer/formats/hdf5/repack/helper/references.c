#include "analyzer/formats/hdf5/repack/helper/references.h"

enum {
    REGION_REFERENCE_SIZE = 12,
    /* H5R_type_t, from 1.12 */
    NEW_REGION = 3,
    NEW_ATTRIBUTE = 4,
};

struct target {
    struct object *object; /* NULL for a null reference */
    hid_t selection;       /* or 0 */
    char *attribute;
};

static size_t size_of(enum form_kind kind)
{
    return kind == FORM_OBJECT_REFERENCE   ? sizeof(haddr_t)
           : kind == FORM_REGION_REFERENCE ? REGION_REFERENCE_SIZE
                                           : sizeof(struct libhdf5_reference);
}

enum form_kind reference_kind(size_t size_in_memory)
{
    enum form_kind last =
        LIBHDF5_HAS(libhdf5_destroy_reference) ? FORM_NEW_REFERENCE : FORM_REGION_REFERENCE;
    for (enum form_kind kind = FORM_OBJECT_REFERENCE; kind <= last; kind++)
        if (size_of(kind) == size_in_memory)
            return kind;
    give_up("it holds references of an unknown kind");
}

/* Copies it to where it is aligned, and says whether it is not null. */
static bool load(enum form_kind kind, const void *value, struct libhdf5_reference *reference)
{
    static const struct libhdf5_reference NOTHING;
    *reference = NOTHING;
    memcpy(reference, value, size_of(kind));
    return memcmp(reference, &NOTHING, sizeof NOTHING) != 0;
}

/* Takes `id`. */
static haddr_t address_or_none(hid_t id)
{
    if (id < 0)
        return HADDR_UNDEF;
    haddr_t address = address_of(id);
    drop(id);
    return address;
}

static haddr_t follow_new(const struct source *source, struct libhdf5_reference *reference,
                          struct target *target)
{
    char file[PATH_MAX];
    must(libhdf5_reference_file(reference, file, sizeof file));
    if (!g_str_equal(file, source->alias))
        give_up("it holds a reference into another file, %s", file);
    int kind = must(libhdf5_reference_type(reference));
    if (kind == NEW_REGION)
        target->selection = must(libhdf5_open_region(reference, H5P_DEFAULT, H5P_DEFAULT));
    if (kind == NEW_ATTRIBUTE) {
        size_t size = must(libhdf5_reference_attribute(reference, NULL, 0)) + 1;
        must(libhdf5_reference_attribute(reference, target->attribute = allocate(size, 1), size));
    }
    return address_or_none(libhdf5_open_referenced(reference, H5P_DEFAULT, H5P_DEFAULT));
}

static struct target follow(const struct source *source, enum form_kind kind, const void *value)
{
    struct target target = {0};
    struct libhdf5_reference reference;
    if (!load(kind, value, &reference))
        return target;
    turn_to_file(source->name);
    haddr_t address = reference.words[0];
    if (kind == FORM_NEW_REFERENCE) {
        address = follow_new(source, &reference, &target);
    } else if (kind == FORM_REGION_REFERENCE) {
        address = address_or_none(
            H5Rdereference2(source->id, H5P_DEFAULT, H5R_DATASET_REGION, &reference));
        if (address != HADDR_UNDEF)
            target.selection = must(H5Rget_region(source->id, H5R_DATASET_REGION, &reference));
    }
    if (!(target.object = source_find(source, address)))
        give_up("it holds a reference to an object that was deleted, or has no link");
    note_progress(0);
    return target;
}

static void forget(struct target *target)
{
    if (target->selection)
        drop(target->selection);
    g_free(target->attribute);
}

/* Start, stride, count and block, in one way for each set of elements. */
static void describe_regular(hid_t space, int rank, hsize_t *numbers)
{
    hsize_t *stride = numbers + rank, *count = stride + rank, *block = count + rank;
    must(H5Sget_regular_hyperslab(space, numbers, stride, count, block));
    for (int axis = 0; axis < rank; axis++) {
        if (stride[axis] == block[axis] && count[axis] != H5S_UNLIMITED) {
            block[axis] *= count[axis];
            count[axis] = 1;
        }
        stride[axis] = count[axis] == 1 ? 0 : stride[axis];
    }
}

/* Two lists are equal only if the selections are. */
static GBytes *describe_selection(hid_t space)
{
    H5S_sel_type type = must(H5Sget_select_type(space));
    int rank = must(H5Sget_simple_extent_ndims(space));
    bool is_regular = type == H5S_SEL_HYPERSLABS && must(H5Sis_regular_hyperslab(space));
    hsize_t corners = is_regular                   ? 4
                      : type == H5S_SEL_HYPERSLABS ? 2 * must(H5Sget_select_hyper_nblocks(space))
                      : type == H5S_SEL_POINTS     ? must(H5Sget_select_elem_npoints(space))
                                                   : 0;
    hsize_t *numbers = allocate(1 + corners * rank, sizeof *numbers);
    numbers[0] = 2 * type + is_regular;
    if (is_regular)
        describe_regular(space, rank, numbers + 1);
    else if (type == H5S_SEL_HYPERSLABS)
        must(H5Sget_select_hyper_blocklist(space, 0, corners / 2, numbers + 1));
    else if (type == H5S_SEL_POINTS)
        must(H5Sget_select_elem_pointlist(space, 0, corners, numbers + 1));
    return g_bytes_new_take(numbers, (1 + corners * rank) * sizeof *numbers);
}

bool same_selection(hid_t a, hid_t b)
{
    g_autoptr(GBytes) first = describe_selection(a), second = describe_selection(b);
    return g_bytes_equal(first, second);
}

static char *name_target(const struct target *target)
{
    return g_strconcat(target->selection ? "a region of " : "",
                       target->object ? target->object->path : "nothing",
                       target->attribute ? ", attribute " : NULL, target->attribute, NULL);
}

bool same_reference(enum form_kind kind, void *a, void *b, struct value_comparison *comparison)
{
    struct target first = follow(comparison->a, kind, a), second = follow(comparison->b, kind, b);
    bool is_same =
        are_partners(first.object, second.object) &&
        g_strcmp0(first.attribute, second.attribute) == 0 &&
        (first.selection && second.selection ? same_selection(first.selection, second.selection)
                                             : first.selection == second.selection);
    if (!is_same && !comparison->detail) {
        g_autofree char *one = name_target(&first), *other = name_target(&second);
        comparison->detail =
            g_strdup_printf("a reference points to %s in the first file and %s in the second", one,
                            first.selection && g_str_equal(one, other) ? "another" : other);
    }
    forget(&first);
    forget(&second);
    return is_same;
}

void redirect_reference(enum form_kind kind, void *reference, void *context)
{
    const struct redirection *redirection = context;
    struct target target = follow(redirection->source, kind, reference);
    if (!target.object)
        return;
    struct libhdf5_reference made = {0};
    if (kind == FORM_OBJECT_REFERENCE) {
        made.words[0] = target.object->copy.address;
    } else {
        hid_t id = open_at(redirection->file, target.object->copy.address, H5P_DEFAULT);
        if (kind == FORM_REGION_REFERENCE)
            must(H5Rcreate(&made, id, ".", H5R_DATASET_REGION, target.selection));
        else if (target.selection)
            must(libhdf5_refer_to_region(id, ".", target.selection, H5P_DEFAULT, &made));
        else if (target.attribute)
            must(libhdf5_refer_to_attribute(id, ".", target.attribute, H5P_DEFAULT, &made));
        else
            must(libhdf5_refer_to_object(id, ".", H5P_DEFAULT, &made));
        drop(id);
    }
    if (kind == FORM_NEW_REFERENCE)
        release_new_reference(reference);
    memcpy(reference, &made, size_of(kind));
    forget(&target);
}

void refuse_reference(enum form_kind kind, void *reference, void *cause)
{
    struct libhdf5_reference aligned;
    if (load(kind, reference, &aligned))
        give_up("%s", (const char *)cause);
}

void release_new_reference(void *reference)
{
    struct libhdf5_reference aligned;
    if (load(FORM_NEW_REFERENCE, reference, &aligned))
        must(libhdf5_destroy_reference(&aligned));
}
