#include "analyzer/formats/hdf5/walk/objects.h"

enum {
    INFO_TRACKS_ORDER = 0x01,
    INFO_INDEXES_ORDER = 0x02,
};

struct storage_kind {
    enum message_type info_type;
    unsigned order_width;
    unsigned id_offset; /* in a record of the name index; flags follow the id if anything does */
    unsigned id_size;
    enum btree2_type name_tree;
    enum btree2_type order_tree;
    const char *heap;
    const char *index;
};

static const struct storage_kind links = {
    .info_type = MESSAGE_LINK_INFO,
    .order_width = 8,
    .id_offset = 4,
    .id_size = 7,
    .name_tree = BTREE2_LINK_NAMES,
    .order_tree = BTREE2_LINK_ORDER,
    .heap = HDF5_LINK_HEAP,
    .index = HDF5_LINK_INDEX,
};

static const struct storage_kind attributes = {
    .info_type = MESSAGE_ATTRIBUTE_INFO,
    .order_width = 2,
    .id_offset = 0,
    .id_size = 8,
    .name_tree = BTREE2_ATTRIBUTE_NAMES,
    .order_tree = BTREE2_ATTRIBUTE_ORDER,
    .heap = HDF5_ATTRIBUTE_HEAP,
    .index = HDF5_ATTRIBUTE_INDEX,
};

struct storage {
    const struct storage_kind *kind;
    enum message_type type;
    struct fractal_heap *heap;
    message_visitor visit;
    void *context;
};

static void visit_record(struct walk *walk, struct bytes record, uint64_t node, void *context)
{
    const struct storage *storage = context;
    skip(&record, storage->kind->id_offset);
    struct bytes id = take_bytes(&record, storage->kind->id_size);
    bool is_shared = take_number(&record, 1) & MESSAGE_FLAG_SHARED;
    struct message message = {.type = storage->type, .offset = node};
    if (is_shared ? shared_get(walk, storage->type, id, &message.body)
                  : storage->heap && fractal_heap_get(walk, storage->heap, id, &message.body))
        storage->visit(walk, &message, storage->context);
    else if (is_shared)
        walk_damage(walk, node, storage->kind->index, "lists a shared message that is missing");
}

static void walk_storage(struct walk *walk, struct bytes info, struct storage *storage)
{
    const struct storage_kind *kind = storage->kind;
    skip(&info, 1);
    unsigned flags = take_number(&info, 1);
    skip(&info, flags & INFO_TRACKS_ORDER ? kind->order_width : 0);
    storage->heap = fractal_heap_open(walk, take_address(walk, &info), kind->heap);
    btree2_walk(walk, take_address(walk, &info),
                &(struct btree2){kind->index, kind->name_tree, visit_record, storage});
    if (flags & INFO_INDEXES_ORDER)
        btree2_walk(walk, take_address(walk, &info),
                    &(struct btree2){kind->index, kind->order_tree, NULL, NULL});
    fractal_heap_free(storage->heap);
}

void dense_visit_all(struct walk *walk, const struct header *header, enum message_type type,
                     message_visitor visit, void *context)
{
    FOR_EACH(struct message, message, header->messages)
        if (message->type == type)
            visit(walk, message, context);

    const struct storage_kind *kind = type == MESSAGE_LINK ? &links : &attributes;
    const struct message *info = header_find(header, kind->info_type);
    if (info)
        walk_storage(walk, info->body, &(struct storage){kind, type, NULL, visit, context});
}
