#include "analyzer/formats/hdf5/walk/objects.h"

enum datatype_class {
    CLASS_INTEGER,
    CLASS_FLOAT,
    CLASS_TIME,
    CLASS_STRING,
    CLASS_BITFIELD,
    CLASS_OPAQUE,
    CLASS_COMPOUND,
    CLASS_REFERENCE,
    CLASS_ENUM,
    CLASS_VARIABLE,
    CLASS_ARRAY,
    CLASS_COMPLEX,
};

enum {
    MAX_NESTING = 128,
    REFERENCE_TO_OBJECT = 0,
    REFERENCE_TO_REGION = 1,
    OLD_MEMBER_MAX_RANK = 4,
    SPACE_HAS_MAX_SHAPE = 0x01,
    SPACE_IS_NULL = 2,
};

static const uint8_t TOO_DEEP; /* where a cursor stays once it has met that limit */

static struct datatype *take_type(struct bytes *from, unsigned depth);

void datatype_free(struct datatype *type)
{
    if (type && type->parts)
        g_ptr_array_unref(type->parts);
    g_free(type);
}

/* Takes over `part`, and keeps it only if it has pointers. */
static void add_part(struct datatype *whole, enum datatype_kind kind, struct datatype *part)
{
    if (part->kind == DATATYPE_PLAIN || part->size == 0) {
        datatype_free(part);
        return;
    }
    if (!whole->parts)
        whole->parts = pointers_freed_by(datatype_free);
    g_ptr_array_add(whole->parts, part);
    whole->kind = kind;
}

/* Before there was an array class, a member had dimensions of its own. */
static struct datatype *take_old_member(struct bytes *from, unsigned depth)
{
    unsigned rank = take_number(from, 1);
    skip(from, 11);
    uint64_t count = 1;
    for (unsigned axis = 0; axis < OLD_MEMBER_MAX_RANK; axis++) {
        uint64_t extent = take_number(from, 4);
        count = axis < rank ? capped_product(count, extent) : count;
    }
    struct datatype *element = take_type(from, depth);
    struct datatype *member = g_new0(struct datatype, 1);
    member->size = capped_product(count, element->size);
    add_part(member, DATATYPE_ARRAY, element);
    return member;
}

static void take_members(struct bytes *from, struct datatype *type, unsigned version,
                         unsigned count, unsigned depth)
{
    for (; count > 0 && !from->overrun; count--) {
        take_string(from, version < 3 ? 8 : 1);
        uint64_t offset = take_number(from, version < 3 ? 4 : width_for(type->size));
        struct datatype *member =
            version == 1 ? take_old_member(from, depth) : take_type(from, depth);
        member->offset = offset;
        add_part(type, DATATYPE_COMPOUND, member);
    }
}

static void skip_enum(struct bytes *from, unsigned version, unsigned count, unsigned depth)
{
    struct datatype *base = take_type(from, depth);
    for (unsigned i = 0; i < count && !from->overrun; i++)
        take_string(from, version < 3 ? 8 : 1);
    skip(from, count * base->size);
    datatype_free(base);
}

static enum datatype_kind reference_kind(unsigned subclass)
{
    if (subclass == REFERENCE_TO_OBJECT)
        return DATATYPE_PLAIN;
    return subclass == REFERENCE_TO_REGION ? DATATYPE_REGION : DATATYPE_REFERENCE;
}

/* Always gives a type; whatever is wrong with it leaves the cursor overrun. */
static struct datatype *take_type(struct bytes *from, unsigned depth)
{
    static const unsigned property_sizes[] = {
        [CLASS_INTEGER] = 4, [CLASS_FLOAT] = 12, [CLASS_TIME] = 2, [CLASS_BITFIELD] = 4};
    unsigned first = take_number(from, 1), class = first & 0x0f, version = first >> 4;
    unsigned bits = take_number(from, 3);
    struct datatype *type = on_heap((struct datatype){.size = take_number(from, 4)});
    if (from->overrun || version == 0 || class > CLASS_COMPLEX) {
        skip(from, TOO_LARGE);
    } else if (++depth > MAX_NESTING) {
        *from = (struct bytes){.at = &TOO_DEEP, .overrun = true};
    } else if (class <= CLASS_BITFIELD) {
        skip(from, property_sizes[class]);
    } else if (class == CLASS_OPAQUE) {
        skip(from, bits & 0xff);
    } else if (class == CLASS_COMPOUND) {
        take_members(from, type, version, bits & 0xffff, depth);
    } else if (class == CLASS_REFERENCE) {
        type->kind = reference_kind(bits & 0x0f);
    } else if (class == CLASS_ENUM) {
        skip_enum(from, version, bits & 0xffff, depth);
    } else if (class == CLASS_VARIABLE) {
        type->kind = DATATYPE_SEQUENCE;
        add_part(type, DATATYPE_SEQUENCE, take_type(from, depth));
    } else if (class == CLASS_ARRAY) {
        uint64_t rank = take_number(from, 1);
        skip(from, version < 3 ? 3 + 8 * rank : 4 * rank);
        add_part(type, DATATYPE_ARRAY, take_type(from, depth));
    } else {
        datatype_free(take_type(from, depth));
    }
    return type;
}

struct datatype *datatype_read(struct walk *walk, const struct message *message)
{
    struct bytes from;
    if (!shared_resolve(walk, message, &from) || !walk_spend(walk, message->offset, from.left / 8))
        return NULL;
    struct datatype *type = take_type(&from, 0);
    if (from.overrun || type->size == 0) {
        walk_damage(walk, message->offset, HDF5_OBJECT_HEADER,
                    from.at == &TOO_DEEP
                        ? "has a datatype that is nested deeper than the limit of 128"
                        : "has a corrupt or unknown datatype");
        g_clear_pointer(&type, datatype_free);
    }
    return type;
}

bool dataspace_read(struct walk *walk, const struct message *message, struct dataspace *space)
{
    struct bytes from;
    if (!shared_resolve(walk, message, &from))
        return false;
    unsigned version = take_number(&from, 1);
    unsigned rank = take_number(&from, 1);
    unsigned flags = take_number(&from, 1);
    bool is_null = take_number(&from, 1) == SPACE_IS_NULL && version > 1;
    skip(&from, version == 1 ? 4 : 0);

    space->rank = MIN(rank, HDF5_MAX_RANK);
    space->element_count = !is_null;
    for (unsigned axis = 0; axis < space->rank; axis++) {
        space->shape[axis] = space->max_shape[axis] = take_length(walk, &from);
        space->element_count = capped_product(space->element_count, space->shape[axis]);
    }
    for (unsigned axis = 0; axis < space->rank && flags & SPACE_HAS_MAX_SHAPE; axis++) {
        uint64_t extent = take_length(walk, &from);
        space->max_shape[axis] = extent == all_ones(walk->length_size) ? UNLIMITED : extent;
    }
    return (version >= 1 && version <= 2 && rank <= HDF5_MAX_RANK && !from.overrun) ||
           walk_damage(walk, message->offset, HDF5_OBJECT_HEADER, "has a corrupt dataspace");
}
