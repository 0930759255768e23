#include "analyzer/formats/hdf5/repack/helper/form.h"

#include "analyzer/formats/hdf5/repack/helper/references.h"

/* Takes `type`. */
static struct form *add_inner(struct form *outer, struct form **place, hid_t type)
{
    struct form *inner = *place = form_of(type);
    drop(type);
    outer->has_pointers |= inner->has_pointers;
    outer->has_references |= inner->has_references;
    return inner;
}

static void add_members(struct form *form, hid_t type)
{
    size_t plain_bytes = 0;
    struct form **place = &form->inner;
    for (int i = 0, count = must(H5Tget_nmembers(type)); i < count; i++, place = &(*place)->next) {
        struct form *member = add_inner(form, place, must(H5Tget_member_type(type, i)));
        member->offset = H5Tget_member_offset(type, i);
        if (member->offset > form->size || member->size > form->size - member->offset)
            give_up("a member lies outside its compound type");
        plain_bytes += member->kind == FORM_BYTES ? member->size : 0;
    }
    form->kind = plain_bytes == form->size && !form->has_pointers ? FORM_BYTES : FORM_COMPOUND;
}

struct form *form_of(hid_t type)
{
    struct form *form = g_new0(struct form, 1);
    form->size = H5Tget_size(type);
    if (form->size == 0)
        give_up("its type has no size");
    switch (must(H5Tget_class(type))) {
    case H5T_INTEGER:
    case H5T_FLOAT:
    case H5T_BITFIELD:
        form->first_bit = must(H5Tget_offset(type));
        form->bit_count = H5Tget_precision(type);
        if (form->bit_count < form->size * CHAR_BIT && H5Tget_order(type) == H5T_ORDER_LE &&
            form->first_bit <= form->size * CHAR_BIT - form->bit_count)
            form->kind = FORM_BITS;
        break;
    case H5T_COMPOUND:
        add_members(form, type);
        break;
    case H5T_ARRAY:
        if (add_inner(form, &form->inner, must(H5Tget_super(type)))->kind != FORM_BYTES)
            form->kind = FORM_ARRAY;
        break;
    case H5T_STRING:
        form->has_pointers = must(H5Tis_variable_str(type));
        form->kind = form->has_pointers ? FORM_STRING : FORM_BYTES;
        break;
    case H5T_VLEN:
        add_inner(form, &form->inner, must(H5Tget_super(type)));
        form->has_pointers = true;
        form->kind = FORM_SEQUENCE;
        break;
    case H5T_REFERENCE:
        form->has_pointers = form->has_references = true;
        form->kind = reference_kind(form->size);
        break;
    default:
        break;
    }
    return form;
}

void form_free(struct form *form)
{
    for (struct form *next; form; form = next) {
        next = form->next;
        form_free(form->inner);
        g_free(form);
    }
}

/* Takes both. */
static bool same_part(hid_t a, hid_t b)
{
    bool is_same = same_type(a, b);
    drop(a, b);
    return is_same;
}

static bool same_members(hid_t a, hid_t b)
{
    bool is_same = true;
    for (int i = 0; is_same && i < H5Tget_nmembers(a); i++)
        is_same = H5Tget_member_offset(a, i) == H5Tget_member_offset(b, i) &&
                  same_part(must(H5Tget_member_type(a, i)), must(H5Tget_member_type(b, i)));
    return is_same;
}

bool same_type(hid_t a, hid_t b)
{
    H5T_class_t class = must(H5Tget_class(a));
    if (!must(H5Tequal(a, b)) || class != H5Tget_class(b))
        return false;
    if (class == H5T_COMPOUND)
        return same_members(a, b);
    if (class == H5T_STRING)
        return H5Tget_cset(a) == H5Tget_cset(b) && H5Tget_strpad(a) == H5Tget_strpad(b);
    return (class != H5T_ARRAY && class != H5T_VLEN) ||
           same_part(must(H5Tget_super(a)), must(H5Tget_super(b)));
}

/* What a value holds or points to. A member of a compound need not be aligned. */
static hvl_t elements_of(const struct form *form, char *value)
{
    hvl_t elements = {0};
    if (form->kind == FORM_ARRAY) {
        elements = (hvl_t){form->size / form->inner->size, value};
    } else if (form->kind == FORM_SEQUENCE) {
        memcpy(&elements, value, sizeof elements);
    } else if (form->kind == FORM_STRING) {
        memcpy(&elements.p, value, sizeof elements.p);
        elements.len = elements.p ? strlen(elements.p) + 1 : 0;
    }
    return elements;
}

uint64_t release_values(const struct form *form, void *values, size_t count)
{
    uint64_t bytes = 0;
    for (char *value = values; form->has_pointers && count--; value += form->size) {
        hvl_t elements = elements_of(form, value);
        if (form->kind == FORM_COMPOUND) {
            for (const struct form *member = form->inner; member; member = member->next)
                bytes += release_values(member, value + member->offset, 1);
        } else if (form->inner) {
            bytes += release_values(form->inner, elements.p, elements.len);
        } else if (form->kind == FORM_NEW_REFERENCE) {
            release_new_reference(value);
        }
        if (form->kind == FORM_STRING || form->kind == FORM_SEQUENCE) {
            bytes += elements.len * (form->inner ? form->inner->size : 1);
            free(elements.p);
        }
    }
    return bytes;
}

void visit_references(const struct form *form, void *values, size_t count, reference_visitor *visit,
                      void *context)
{
    for (char *value = values; form->has_references && count--; value += form->size) {
        hvl_t elements = elements_of(form, value);
        if (form->kind == FORM_COMPOUND) {
            for (const struct form *member = form->inner; member; member = member->next)
                visit_references(member, value + member->offset, 1, visit, context);
        } else if (form->inner) {
            visit_references(form->inner, elements.p, elements.len, visit, context);
        } else {
            visit(form->kind, value, context);
        }
    }
}

static bool same_value(const struct form *form, char *a, char *b,
                       struct value_comparison *comparison)
{
    hvl_t in_a = elements_of(form, a), in_b = elements_of(form, b);
    switch (form->kind) {
    case FORM_BYTES:
        return memcmp(a, b, form->size) == 0;
    case FORM_BITS:
        for (size_t bit = form->first_bit; bit < form->first_bit + form->bit_count; bit++)
            if ((a[bit / CHAR_BIT] ^ b[bit / CHAR_BIT]) & 1 << bit % CHAR_BIT)
                return false;
        return true;
    case FORM_COMPOUND:
        for (const struct form *member = form->inner; member; member = member->next)
            if (!same_value(member, a + member->offset, b + member->offset, comparison))
                return false;
        return true;
    case FORM_STRING:
        return g_strcmp0(in_a.p, in_b.p) == 0;
    case FORM_ARRAY:
    case FORM_SEQUENCE:
        return in_a.len == in_b.len &&
               first_difference(form->inner, in_a.p, in_b.p, in_a.len, comparison) == in_a.len;
    default:
        return same_reference(form->kind, a, b, comparison);
    }
}

size_t first_difference(const struct form *form, void *a, void *b, size_t count,
                        struct value_comparison *comparison)
{
    if (count == 0 || (!form->has_pointers && memcmp(a, b, count * form->size) == 0))
        return count;
    size_t i = 0;
    while (i < count &&
           same_value(form, (char *)a + i * form->size, (char *)b + i * form->size, comparison))
        i++;
    return i;
}
