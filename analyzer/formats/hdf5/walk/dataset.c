#include "analyzer/formats/hdf5/walk/objects.h"

enum {
    LAST_OLD_LAYOUT = 2,
    LAST_LAYOUT = 5,
    FILL_HAS_VALUE = 0x20,
};

static void map_contiguous(struct walk *walk, struct stored_data *data, uint64_t address,
                           uint64_t size)
{
    if (address == NO_ADDRESS)
        return;
    data->dataset->stored_bytes = size;
    walk_add_block(walk, (struct layout_block){
                             .offset = address,
                             .length = size,
                             .structure = layout_intern(walk->map->layout, HDF5_CONTIGUOUS_DATA),
                             .object = walk->object,
                             .kind = LAYOUT_RAW,
                         });
    size = MIN(size, data->dataset->bytes);
    global_heaps_scan_stored(walk, data->type, &(struct filters){0},
                             (struct filtered){address, size, size, 0});
}

static void scan_compact(struct walk *walk, struct stored_data *data, struct bytes elements)
{
    data->dataset->stored_bytes = elements.left;
    global_heaps_scan(walk, data->type, elements);
}

static bool walk_old_layout(struct walk *walk, struct stored_data *data, struct bytes *from)
{
    unsigned dimensions = take_number(from, 1);
    unsigned storage = take_number(from, 1);
    skip(from, 5);
    if (storage > HDF5_CHUNKED)
        return false;
    data->dataset->storage = storage;
    uint64_t address = storage == HDF5_COMPACT ? NO_ADDRESS : take_address(walk, from);
    if (storage == HDF5_CHUNKED)
        return chunks_walk_old(walk, data, from, dimensions, address);
    skip(from, 4 * dimensions); /* they are cut to 32 bits, so the dataspace gives the size */
    if (storage == HDF5_COMPACT)
        scan_compact(walk, data, take_bytes(from, take_number(from, 4)));
    else
        map_contiguous(walk, data, address, data->dataset->bytes);
    return true;
}

static bool walk_layout(struct walk *walk, struct stored_data *data, struct bytes *from)
{
    unsigned version = take_number(from, 1);
    if (version == 0 || version > LAST_LAYOUT)
        return false;
    if (version <= LAST_OLD_LAYOUT)
        return walk_old_layout(walk, data, from);

    unsigned storage = take_number(from, 1);
    if (storage > HDF5_VIRTUAL)
        return false;
    data->dataset->storage = storage;
    if (storage == HDF5_COMPACT) {
        scan_compact(walk, data, take_bytes(from, take_number(from, 2)));
    } else if (storage == HDF5_CONTIGUOUS) {
        uint64_t address = take_address(walk, from);
        map_contiguous(walk, data, address, take_length(walk, from));
    } else if (storage == HDF5_VIRTUAL) {
        global_heaps_refer(walk, take_address(walk, from));
    } else if (version == 3) {
        unsigned dimensions = take_number(from, 1);
        return chunks_walk_old(walk, data, from, dimensions, take_address(walk, from));
    } else {
        return chunks_walk_new(walk, data, from);
    }
    return true;
}

static void scan_fill_value(struct walk *walk, const struct header *header,
                            const struct datatype *type)
{
    const struct message *message = header_find(header, MESSAGE_FILL_VALUE);
    struct bytes from;
    if (type->kind == DATATYPE_PLAIN ||
        !shared_resolve(walk, message ? message : header_find(header, MESSAGE_OLD_FILL_VALUE),
                        &from))
        return;
    if (message) {
        unsigned version = take_number(&from, 1);
        skip(&from, version < 3 ? 2 : 0);
        if (!(take_number(&from, 1) & (version < 3 ? 0xff : FILL_HAS_VALUE)))
            return;
    }
    global_heaps_scan(walk, type, take_bytes(&from, take_number(&from, 4)));
}

static void walk_external_files(struct walk *walk, const struct header *header,
                                struct hdf5_dataset *dataset)
{
    const struct message *message = header_find(header, MESSAGE_EXTERNAL_FILES);
    if (!message)
        return;
    struct bytes from = message->body;
    skip(&from, 8); /* the version and two counts of slots */
    g_bytes_unref(local_heap_load(walk, take_address(walk, &from)));
    dataset->storage = HDF5_EXTERNAL;
}

static bool read_filters(struct walk *walk, const struct header *header, struct filters *filters)
{
    const struct message *message = header_find(header, MESSAGE_FILTERS);
    struct bytes from;
    return !message || (shared_resolve(walk, message, &from) && filters_parse(from, filters));
}

static struct hdf5_dataset *add_dataset(struct walk *walk, const struct stored_data *data)
{
    unsigned rank = data->space.rank;
    struct hdf5_dataset *dataset = g_malloc0(hdf5_dataset_size(rank));
    dataset->name = walk->object;
    dataset->is_filtered = data->filters.count > 0;
    dataset->rank = rank;
    dataset->element_bytes = data->type->size;
    dataset->bytes = capped_product(data->space.element_count, data->type->size);
    for (unsigned axis = 0; axis < rank; axis++)
        dataset->axes[axis].length = data->space.shape[axis];
    g_ptr_array_add(walk->map->datasets, dataset);
    return dataset;
}

const struct hdf5_dataset *dataset_walk(struct walk *walk, const struct header *header)
{
    const struct message *layout = header_find(header, MESSAGE_LAYOUT);
    g_autoptr(Datatype) type = datatype_read(walk, header_find(header, MESSAGE_DATATYPE));
    struct stored_data data = {.type = type};
    if (!data.type || !dataspace_read(walk, header_find(header, MESSAGE_DATASPACE), &data.space) ||
        !read_filters(walk, header, &data.filters)) {
        walk_damage(walk, layout->offset, HDF5_OBJECT_HEADER,
                    "lacks a usable datatype, dataspace or list of filters");
        return NULL;
    }
    data.dataset = add_dataset(walk, &data);
    struct bytes from = layout->body;
    if (!walk_layout(walk, &data, &from) || from.overrun)
        walk_damage(walk, layout->offset, HDF5_OBJECT_HEADER, "has a corrupt or unknown layout");
    walk_external_files(walk, header, data.dataset);
    scan_fill_value(walk, header, data.type);
    return data.dataset;
}
