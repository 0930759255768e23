#include "analyzer/formats/hdf5/walk/objects.h"

enum index_type {
    INDEX_SINGLE = 1,
    INDEX_IMPLICIT = 2,
    INDEX_FIXED_ARRAY = 3,
    INDEX_EXTENSIBLE_ARRAY = 4,
    INDEX_BTREE2 = 5,
};

enum {
    EDGES_ARE_UNFILTERED = 0x01,
    SINGLE_IS_FILTERED = 0x02,
    SKIPPED_SIZE = 4,
};

struct chunking {
    struct stored_data *data;
    unsigned flags;
    uint32_t structure;
    /* Arrays number the chunks of the largest shape, with these axes from slowest to fastest. */
    unsigned axes[HDF5_MAX_RANK];
    uint64_t grid[HDF5_MAX_RANK];
};

static bool is_partial(const struct hdf5_dataset *dataset, const uint64_t *start)
{
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        if (capped_sum(start[axis], dataset->axes[axis].chunk) > dataset->axes[axis].length)
            return true;
    return false;
}

static void add_chunk(struct walk *walk, const struct chunking *chunking, struct filtered range,
                      const uint64_t *start)
{
    const struct stored_data *data = chunking->data;
    struct hdf5_dataset *dataset = data->dataset;
    if (walk->stopped)
        return;
    dataset->chunk_count++;
    dataset->stored_bytes = capped_sum(dataset->stored_bytes, range.stored_size);
    uint32_t numbers = layout_store_numbers(walk->map->layout, start, dataset->rank);
    if (chunking->flags & EDGES_ARE_UNFILTERED && is_partial(dataset, start))
        range.skipped = (UINT64_C(1) << data->filters.count) - 1;
    if (range.skipped)
        g_hash_table_insert(walk->map->filter_masks, GUINT_TO_POINTER(numbers),
                            GUINT_TO_POINTER(range.skipped));
    walk_add_block(walk, (struct layout_block){
                             .offset = range.offset,
                             .length = range.stored_size,
                             .structure = chunking->structure,
                             .object = walk->object,
                             .numbers = numbers,
                             .kind = LAYOUT_RAW,
                             .detail = LAYOUT_DETAIL_CHUNK,
                         });
    if (data->type->kind == DATATYPE_PLAIN)
        return;
    range.size = dataset->is_filtered ? dataset->chunk_bytes : range.stored_size;
    global_heaps_scan_stored(walk, data->type, &data->filters, range);
}

/* An address and, if the entry is longer than that, a stored size and the filters skipped. */
static struct filtered take_entry(const struct walk *walk, const struct chunking *chunking,
                                  struct bytes entry)
{
    struct filtered range = {.offset = take_address(walk, &entry),
                             .stored_size = chunking->data->dataset->chunk_bytes};
    if (entry.left > SKIPPED_SIZE) {
        range.stored_size = take_number(&entry, entry.left - SKIPPED_SIZE);
        range.skipped = take_number(&entry, SKIPPED_SIZE);
    }
    return range;
}

static void visit_btree1_key(struct walk *walk, struct bytes key, uint64_t address, void *context)
{
    const struct chunking *chunking = context;
    struct filtered range = {.offset = address, .stored_size = take_number(&key, 4)};
    range.skipped = take_number(&key, SKIPPED_SIZE);
    uint64_t start[HDF5_MAX_RANK];
    for (unsigned axis = 0; axis < chunking->data->dataset->rank; axis++)
        start[axis] = take_number(&key, 8);
    add_chunk(walk, chunking, range, start);
}

static void visit_btree2_record(struct walk *walk, struct bytes record, uint64_t node,
                                void *context)
{
    const struct chunking *chunking = context;
    const struct hdf5_dataset *dataset = chunking->data->dataset;
    struct filtered range =
        take_entry(walk, chunking, take_bytes(&record, record.left - 8 * (size_t)dataset->rank));
    uint64_t start[HDF5_MAX_RANK];
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        start[axis] = capped_product(take_number(&record, 8), dataset->axes[axis].chunk);
    if (range.offset == NO_ADDRESS)
        walk_damage(walk, node, HDF5_CHUNK_BTREE2, "is corrupt: a record has no address");
    else
        add_chunk(walk, chunking, range, start);
}

static void locate(const struct chunking *chunking, uint64_t number, uint64_t *start)
{
    const struct hdf5_dataset *dataset = chunking->data->dataset;
    for (unsigned i = dataset->rank; i-- > 0;) {
        unsigned axis = chunking->axes[i];
        uint64_t position = i > 0 ? number % chunking->grid[axis] : number;
        start[axis] = capped_product(position, dataset->axes[axis].chunk);
        number /= chunking->grid[axis];
    }
}

static void visit_array_element(struct walk *walk, uint64_t number, struct bytes element,
                                void *context)
{
    struct filtered range = take_entry(walk, context, element);
    if (range.offset == NO_ADDRESS)
        return;
    uint64_t start[HDF5_MAX_RANK];
    locate(context, number, start);
    add_chunk(walk, context, range, start);
}

/* Space is set aside for every chunk of the largest shape, but only those in the shape exist. */
static void walk_implicit(struct walk *walk, const struct chunking *chunking, uint64_t address)
{
    const struct hdf5_dataset *dataset = chunking->data->dataset;
    uint64_t start[HDF5_MAX_RANK] = {0};
    for (bool more = dataset->bytes > 0 && address != NO_ADDRESS; more && !walk->stopped;) {
        uint64_t number = 0;
        for (unsigned axis = 0; axis < dataset->rank; axis++)
            number = capped_sum(capped_product(number, chunking->grid[axis]),
                                start[axis] / dataset->axes[axis].chunk);
        uint64_t offset = capped_sum(address, capped_product(number, dataset->chunk_bytes));
        add_chunk(walk, chunking, (struct filtered){offset, dataset->chunk_bytes, 0, 0}, start);

        more = false;
        for (unsigned axis = dataset->rank; axis-- > 0 && !more && offset < walk->map->file_size;) {
            more = dataset->axes[axis].length - start[axis] > dataset->axes[axis].chunk;
            start[axis] = more ? start[axis] + dataset->axes[axis].chunk : 0;
        }
    }
}

static void walk_single(struct walk *walk, const struct chunking *chunking, struct bytes *from)
{
    struct filtered range = {.stored_size = chunking->data->dataset->chunk_bytes};
    if (chunking->flags & SINGLE_IS_FILTERED) {
        range.stored_size = take_length(walk, from);
        range.skipped = take_number(from, SKIPPED_SIZE);
    }
    range.offset = take_address(walk, from);
    if (range.offset != NO_ADDRESS)
        add_chunk(walk, chunking, range, (uint64_t[HDF5_MAX_RANK]){0});
}

/* The message gives one dimension more than the rank: the size of an element. */
static bool take_chunking(struct walk *walk, struct chunking *chunking, struct bytes *from,
                          unsigned dimensions, unsigned width)
{
    struct hdf5_dataset *dataset = chunking->data->dataset;
    if (dimensions != dataset->rank + 1)
        return false;
    uint64_t elements = 1;
    for (unsigned axis = 0; axis < dataset->rank; axis++) {
        uint64_t extent = dataset->axes[axis].chunk = take_number(from, width);
        if (extent == 0)
            return false;
        elements = capped_product(elements, extent);
        chunking->axes[axis] = axis;
        chunking->grid[axis] = MAX(1, divide_up(chunking->data->space.max_shape[axis], extent));
    }
    dataset->chunk_bytes = capped_product(elements, take_number(from, width));
    chunking->structure = layout_intern(walk->map->layout, HDF5_CHUNK);
    return dataset->chunk_bytes > 0;
}

static void put_unlimited_axis_first(struct chunking *chunking)
{
    const struct dataspace *space = &chunking->data->space;
    for (unsigned axis = 0; axis < space->rank; axis++) {
        if (space->max_shape[axis] == UNLIMITED) {
            memmove(chunking->axes + 1, chunking->axes, axis * sizeof *chunking->axes);
            chunking->axes[0] = axis;
            return;
        }
    }
}

bool chunks_walk_old(struct walk *walk, struct stored_data *data, struct bytes *from,
                     unsigned dimensions, uint64_t index)
{
    struct chunking chunking = {.data = data};
    if (!take_chunking(walk, &chunking, from, dimensions, 4))
        return false;
    btree1_walk(walk, index,
                &(struct btree1){HDF5_CHUNK_BTREE1, BTREE1_CHUNKS, walk->chunk_tree_k,
                                 8 + 8 * dimensions, visit_btree1_key, &chunking});
    return true;
}

bool chunks_walk_new(struct walk *walk, struct stored_data *data, struct bytes *from)
{
    struct chunking chunking = {.data = data, .flags = take_number(from, 1)};
    unsigned dimensions = take_number(from, 1);
    if (!take_chunking(walk, &chunking, from, dimensions, take_number(from, 1)))
        return false;

    /* What is skipped here is in the index's own header too. */
    struct array_visitor visitor = {visit_array_element, &chunking};
    enum btree2_type records = data->filters.count ? BTREE2_CHUNKS_FILTERED : BTREE2_CHUNKS;
    switch (take_number(from, 1)) {
    case INDEX_SINGLE:
        walk_single(walk, &chunking, from);
        return true;
    case INDEX_IMPLICIT:
        walk_implicit(walk, &chunking, take_address(walk, from));
        return true;
    case INDEX_FIXED_ARRAY:
        skip(from, 1);
        fixed_array_walk(walk, take_address(walk, from), &visitor);
        return true;
    case INDEX_EXTENSIBLE_ARRAY:
        skip(from, 5);
        put_unlimited_axis_first(&chunking);
        extensible_array_walk(walk, take_address(walk, from), &visitor);
        return true;
    case INDEX_BTREE2:
        skip(from, 6);
        btree2_walk(walk, take_address(walk, from),
                    &(struct btree2){HDF5_CHUNK_BTREE2, records, visit_btree2_record, &chunking});
        return true;
    default:
        return false;
    }
}
