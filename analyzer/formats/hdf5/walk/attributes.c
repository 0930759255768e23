#include "analyzer/formats/hdf5/walk/objects.h"

enum {
    TYPE_IS_SHARED = 0x01,
    SPACE_IS_SHARED = 0x02,
};

static struct bytes take_field(struct bytes *from, unsigned version, uint64_t size)
{
    return take_bytes(from, version == 1 ? align8(size) : size);
}

static void visit_attribute(struct walk *walk, const struct message *message, UNUSED void *context)
{
    struct bytes from;
    if (!shared_resolve(walk, message, &from))
        return;
    unsigned version = take_number(&from, 1);
    unsigned flags = take_number(&from, 1) & (version == 1 ? 0 : 0xff);
    uint64_t name_size = take_number(&from, 2);
    uint64_t type_size = take_number(&from, 2);
    uint64_t space_size = take_number(&from, 2);
    skip(&from, version == 3 ? 1 : 0); /* the name's encoding */
    take_field(&from, version, name_size);
    struct message type_message = {MESSAGE_DATATYPE, flags & TYPE_IS_SHARED, message->offset,
                                   take_field(&from, version, type_size)};
    struct message space_message = {MESSAGE_DATASPACE, flags & SPACE_IS_SHARED, message->offset,
                                    take_field(&from, version, space_size)};
    if (from.overrun || version < 1 || version > 3) {
        walk_damage(walk, message->offset, HDF5_OBJECT_HEADER, "has a corrupt attribute");
        return;
    }

    g_autoptr(Datatype) type = datatype_read(walk, &type_message);
    struct dataspace space;
    if (type && type->kind != DATATYPE_PLAIN && dataspace_read(walk, &space_message, &space))
        global_heaps_scan(walk, type,
                          take_bytes(&from, capped_product(space.element_count, type->size)));
}

void attributes_walk(struct walk *walk, const struct header *header)
{
    dense_visit_all(walk, header, MESSAGE_ATTRIBUTE, visit_attribute, NULL);
}
