/* Compares types, shapes and values, and puts their differences in words. */
#include "analyzer/formats/hdf5/repack/helper/compare.h"

static const int LONGEST_QUOTE = 40;

static char *describe_type(hid_t type)
{
    static const char *const CLASSES[] = {"integer",  "float",    "time",     "string",
                                          "bitfield", "opaque",   "compound", "reference",
                                          "enum",     "sequence", "array",    "complex"};
    H5T_class_t class = must(H5Tget_class(type));
    if (class == H5T_STRING && must(H5Tis_variable_str(type)))
        return g_strdup_printf("variable-length %s string",
                               H5Tget_cset(type) == H5T_CSET_UTF8 ? "UTF-8" : "ASCII");
    bool is_number = class == H5T_INTEGER || class == H5T_FLOAT;
    return g_strdup_printf("%zu-byte %s%s%s", H5Tget_size(type),
                           is_number && H5Tget_order(type) == H5T_ORDER_BE ? "big-endian " : "",
                           class == H5T_INTEGER && !H5Tget_sign(type) ? "unsigned " : "",
                           (size_t) class < COUNT_OF(CLASSES) ? CLASSES[class] : "unknown");
}

static char *describe_commitment(const struct contents *contents)
{
    return contents->committed ? g_strconcat("committed as ", contents->committed->path, NULL)
                               : g_strdup("not committed");
}

static char *describe_shape(const struct contents *contents, const hsize_t *shape)
{
    return contents->rank ? join_numbers(shape, contents->rank, "x")
                          : g_strdup(contents->count ? "scalar" : "null");
}

bool compare_contents(const struct contents *a, const struct contents *b)
{
    bool has_same_type = same_type(a->type, b->type);
    if (!has_same_type) {
        g_autofree char *first = describe_type(a->type), *second = describe_type(b->type);
        if (g_str_equal(first, second))
            differs("its type, %s, differs in its details", first);
        else
            differs_as("its type is", g_steal_pointer(&first), g_steal_pointer(&second));
    }
    if (!are_partners(a->committed, b->committed))
        differs_as("its type is", describe_commitment(a), describe_commitment(b));
    size_t size = a->rank * sizeof(hsize_t);
    bool has_same_shape =
        a->rank == b->rank && a->count == b->count && memcmp(a->shape, b->shape, size) == 0;
    if (!has_same_shape)
        differs_as("its shape is", describe_shape(a, a->shape), describe_shape(b, b->shape));
    else if (memcmp(a->largest_shape, b->largest_shape, size) != 0)
        differs_as("it can grow to", describe_shape(a, a->largest_shape),
                   describe_shape(b, b->largest_shape));
    return has_same_type && has_same_shape;
}

static char *quote(const char *text, size_t size)
{
    size_t length = text ? strnlen(text, size) : 0;
    return text ? g_strdup_printf("\"%.*s%s\"", (int)MIN(length, (size_t)LONGEST_QUOTE), text,
                                  length > (size_t)LONGEST_QUOTE ? "..." : "")
                : g_strdup("null");
}

/* NULL unless it is a number or a string. */
static char *describe_value(const struct contents *contents, const char *value)
{
    union {
        int64_t integer;
        double real;
        const char *text;
    } own = {0};
    size_t size = contents->form->size;
    H5T_class_t class = H5Tget_class(contents->type);
    if (class == H5T_STRING && contents->form->kind != FORM_STRING)
        return quote(value, size);
    if (size > sizeof own)
        return NULL;
    memcpy(&own, value, size);
    if (class == H5T_STRING)
        return quote(own.text, SIZE_MAX);
    if (class != H5T_INTEGER && class != H5T_FLOAT)
        return NULL;
    bool is_signed = class == H5T_INTEGER && H5Tget_sign(contents->type);
    hid_t native = class == H5T_FLOAT ? H5T_NATIVE_DOUBLE
                   : is_signed        ? H5T_NATIVE_INT64
                                      : H5T_NATIVE_UINT64;
    if (H5Tconvert(contents->type, native, 1, &own, NULL, H5P_DEFAULT) < 0)
        return NULL;
    return class == H5T_FLOAT ? g_strdup_printf("%.*g", size > sizeof(float) ? 17 : 9, own.real)
                              : g_strdup_printf(is_signed ? "%" PRId64 : "%" PRIu64, own.integer);
}

static char *describe_mismatch(const struct contents *contents, const struct box *box, size_t index,
                               const char *a, const char *b, const char *detail)
{
    GString *text = g_string_new(NULL);
    if (box && contents->rank) {
        hsize_t place[H5S_MAX_RANK];
        for (int axis = contents->rank; axis-- > 0; index /= box->count[axis])
            place[axis] = box->start[axis] + index % box->count[axis];
        g_autofree char *numbers = join_numbers(place, contents->rank, ", ");
        g_string_append_printf(text, " at [%s]", numbers);
    }
    g_autofree char *first = describe_value(contents, a), *second = describe_value(contents, b);
    if (detail)
        g_string_append_printf(text, ": %s", detail);
    else if (first && second && !g_str_equal(first, second))
        g_string_append_printf(text, ": %s in the first file and %s in the second", first, second);
    return g_string_free(text, false);
}

void compare_values(const struct contents *a, const struct contents *b, const struct box *box,
                    void *in_a, void *in_b, struct mismatches *mismatches)
{
    struct value_comparison comparison = {a->source, b->source, NULL};
    size_t size = a->form->size, count = box ? product_of(box->count, a->rank) : 1;
    char *first = in_a, *second = in_b;
    for (size_t i = 0; (i += first_difference(a->form, first + i * size, second + i * size,
                                              count - i, &comparison)) < count;
         i++)
        if (mismatches->count++ == 0)
            mismatches->example = describe_mismatch(a, box, i, first + i * size, second + i * size,
                                                    comparison.detail);
    g_free(comparison.detail);
}

void tell_mismatches(struct mismatches *mismatches, const char *noun)
{
    if (mismatches->count == 1)
        differs("the %s differs%s", noun, mismatches->example);
    else if (mismatches->count)
        differs("%s %ss differ, one of them%s", human_count(mismatches->count).text, noun,
                mismatches->example);
    g_free(mismatches->example);
    *mismatches = (struct mismatches){0};
}
