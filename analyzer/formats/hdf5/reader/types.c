#include "analyzer/formats/hdf5/reader/reader.h"

static bool any_member_has_pointers(hid_t compound)
{
    bool found = false;
    for (int i = 0; i < H5Tget_nmembers(compound) && !found; i++) {
        hid_t member = H5Tget_member_type(compound, i);
        found = type_has_pointers(member);
        H5Tclose(member);
    }
    return found;
}

bool type_has_pointers(hid_t type)
{
    H5T_class_t class = H5Tget_class(type);
    if (class == H5T_COMPOUND)
        return any_member_has_pointers(type);
    if (class != H5T_ARRAY)
        return class == H5T_VLEN || class == H5T_REFERENCE || H5Tis_variable_str(type) > 0;
    hid_t element = H5Tget_super(type);
    bool found = type_has_pointers(element);
    H5Tclose(element);
    return found;
}

static hid_t standard_number(hid_t stored, hid_t standard)
{
    hid_t type = H5Tcopy(standard);
    H5Tset_order(type, H5Tget_order(stored));
    return type;
}

static hid_t integer_type(hid_t stored)
{
    const hid_t standard[] = {
        [1] = H5T_STD_I8LE, [2] = H5T_STD_I16LE, [4] = H5T_STD_I32LE, [8] = H5T_STD_I64LE};
    size_t size = H5Tget_size(stored);
    if (size > 8 || !standard[size])
        return H5Tcopy(stored);
    /* NumPy gives single bytes no order, so they come out native. */
    hid_t type = standard_number(size == 1 ? H5T_NATIVE_INT8 : stored, standard[size]);
    H5Tset_sign(type, H5Tget_sign(stored));
    return type;
}

static hid_t float_type(hid_t stored)
{
    size_t size = H5Tget_size(stored);
    if (size != 4 && size != 8)
        return H5Tcopy(stored);
    return standard_number(stored, size == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
}

/* h5py converts these to integers by code of its own. Any conversion makes the same reads. */
static hid_t bitfield_type(hid_t stored)
{
    hid_t type = H5Tcopy(stored);
    H5Tset_order(type, H5Tget_order(stored) == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE);
    return type;
}

static hid_t string_type(hid_t stored)
{
    hid_t type = H5Tcopy(stored);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    return type;
}

static hid_t base_type(hid_t stored)
{
    hid_t base = H5Tget_super(stored);
    hid_t type = memory_type(base);
    H5Tclose(base);
    return type;
}

static hid_t enum_type(hid_t stored)
{
    bool is_boolean = H5Tget_nmembers(stored) == 2 && H5Tget_member_index(stored, "FALSE") >= 0 &&
                      H5Tget_member_index(stored, "TRUE") >= 0;
    return is_boolean ? H5Tcopy(stored) : base_type(stored);
}

static hid_t array_type(hid_t stored)
{
    hsize_t shape[H5S_MAX_RANK];
    int rank = H5Tget_array_dims2(stored, shape);
    hid_t element = base_type(stored);
    hid_t type = H5Tarray_create2(element, rank, shape);
    H5Tclose(element);
    return type;
}

static hid_t compound_type(hid_t stored)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, H5Tget_size(stored));
    for (int i = 0; i < H5Tget_nmembers(stored); i++) {
        char *name = H5Tget_member_name(stored, i);
        hid_t member = H5Tget_member_type(stored, i);
        hid_t converted = memory_type(member);
        H5Tinsert(type, name, H5Tget_member_offset(stored, i), converted);
        H5Tclose(converted);
        H5Tclose(member);
        H5free_memory(name);
    }
    return type;
}

hid_t memory_type(hid_t stored)
{
    switch (type_has_pointers(stored) ? H5T_NO_CLASS : H5Tget_class(stored)) {
    case H5T_INTEGER:
        return integer_type(stored);
    case H5T_FLOAT:
        return float_type(stored);
    case H5T_BITFIELD:
        return bitfield_type(stored);
    case H5T_STRING:
        return string_type(stored);
    case H5T_ENUM:
        return enum_type(stored);
    case H5T_ARRAY:
        return array_type(stored);
    case H5T_COMPOUND:
        return compound_type(stored);
    default:
        return H5Tcopy(stored);
    }
}
