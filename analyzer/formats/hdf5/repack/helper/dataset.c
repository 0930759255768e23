#include "analyzer/formats/hdf5/repack/helper/dataset.h"

enum {
    RUN_BYTES = 1 << 20,
    CACHE_SLOTS = 1009,
    CACHE_BYTES = 16 << 20,
};

static uint64_t units_along(const struct dataset *dataset, const hsize_t *unit, int axis)
{
    return dataset->contents.shape[axis] / unit[axis] +
           (dataset->contents.shape[axis] % unit[axis] != 0);
}

uint64_t unit_count(const struct dataset *dataset, const hsize_t *unit)
{
    uint64_t count = dataset->contents.count > 0;
    for (int axis = 0; axis < dataset->contents.rank; axis++)
        count *= units_along(dataset, unit, axis);
    return count;
}

uint64_t unit_number(const struct dataset *dataset, const hsize_t *unit, const hsize_t *place)
{
    uint64_t number = 0;
    for (int axis = 0; axis < dataset->contents.rank; axis++)
        number = number * units_along(dataset, unit, axis) + place[axis] / unit[axis];
    return number;
}

struct box unit_box(const struct dataset *dataset, const hsize_t *unit, uint64_t number)
{
    struct box box = {0};
    for (int axis = dataset->contents.rank; axis-- > 0;) {
        uint64_t along = MAX(units_along(dataset, unit, axis), 1);
        box.start[axis] = number % along * unit[axis];
        box.count[axis] = MIN(unit[axis], dataset->contents.shape[axis] - box.start[axis]);
        number /= along;
    }
    return box;
}

void grow_unit(const struct dataset *dataset, hsize_t *unit, uint64_t bytes)
{
    uint64_t room = bytes / dataset->contents.form->size / product_of(unit, dataset->contents.rank);
    for (int axis = dataset->contents.rank; axis-- > 0 && room > 1;) {
        uint64_t along = MAX(units_along(dataset, unit, axis), 1);
        unit[axis] *= MIN(along, room);
        room /= along;
    }
}

/* H5Dget_space would open a virtual dataset's sources, and give an extent that depends on them. */
static hid_t stored_space(const struct dataset *dataset)
{
    size_t mappings = 0;
    if (dataset->storage == HDF5_VIRTUAL)
        must(H5Pget_virtual_count(dataset->creation, &mappings));
    if (mappings == 0)
        return must(H5Dget_space(dataset->id));
    return must(H5Pget_virtual_vspace(dataset->creation, 0));
}

struct dataset dataset_open(struct object *object)
{
    hid_t access = must(H5Pcreate(H5P_DATASET_ACCESS));
    must(H5Pset_chunk_cache(access, CACHE_SLOTS, MAX(CACHE_BYTES, object->mapped->chunk_bytes), 0));
    if (object->looks_beside_file)
        must(H5Pset_efile_prefix(access, "${ORIGIN}"));
    struct dataset dataset = {.object = object, .id = object_open(object, access)};
    dataset.creation = must(H5Dget_create_plist(dataset.id));
    dataset.storage = must(H5Pget_external_count(dataset.creation))
                          ? HDF5_EXTERNAL
                          : must(H5Pget_layout(dataset.creation));
    drop(access);
    dataset.reads = dataset.id;
    dataset.contents =
        contents_new(object->source, must(H5Dget_type(dataset.id)), stored_space(&dataset));
    int rank = dataset.contents.rank;
    if (dataset.storage == HDF5_CHUNKED) {
        if (must(H5Pget_chunk(dataset.creation, H5S_MAX_RANK, dataset.unit)) != rank ||
            product_of(dataset.unit, rank) == 0)
            give_up("its chunks do not fit its shape");
    } else {
        for (int axis = 0; axis < rank; axis++)
            dataset.unit[axis] = 1;
        grow_unit(&dataset, dataset.unit, RUN_BYTES);
    }
    return dataset;
}

void dataset_close(struct dataset *dataset)
{
    if (dataset->reads != dataset->id)
        drop(dataset->reads);
    contents_free(&dataset->contents);
    drop(dataset->creation, dataset->id);
    g_clear_pointer(&dataset->chunks, g_array_unref);
}

/* libhdf5's own lists take quadratic time before 1.14, and can be wrong. */
void dataset_list_chunks(struct dataset *dataset)
{
    const struct object *object = dataset->object;
    const struct layout *layout = object->source->map->layout;
    const GArray *blocks = object->source->chunks->pdata[object->mapped->name];
    g_autoptr(GArray) numbers = array_of(uint64_t);
    GArray *chunks = dataset->chunks = array_of(struct chunk);
    uint64_t bytes = 0, bytes_inside = 0;
    for (guint i = 0; blocks && i < blocks->len; i++) {
        const struct layout_block *block =
            &layout_blocks(layout)[g_array_index(blocks, uint32_t, i)];
        layout_numbers(layout, block, numbers);
        const hsize_t *start = (const hsize_t *)numbers->data;
        bool is_inside = (int)numbers->len >= dataset->contents.rank;
        for (int axis = 0; is_inside && axis < dataset->contents.rank; axis++)
            is_inside = start[axis] < dataset->contents.shape[axis];
        bytes += block->length;
        bytes_inside += is_inside ? block->length : 0;
        if (is_inside)
            array_add(chunks,
                      (struct chunk){unit_number(dataset, dataset->unit, start), block->length});
    }
    g_array_sort(chunks, compare_by_start);
    bool agrees = dataset->storage != HDF5_CHUNKED || bytes == object->stored_bytes ||
                  bytes_inside == object->stored_bytes;
    for (guint i = 1; i < chunks->len; i++)
        agrees &= g_array_index(chunks, struct chunk, i - 1).number !=
                  g_array_index(chunks, struct chunk, i).number;
    turn_to_file(object->source->name);
    if (!agrees)
        give_up("libhdf5 and the file's map disagree on its chunks");
}

uint32_t read_chunk(const struct dataset *dataset, const struct chunk *chunk, GByteArray *bytes)
{
    struct box box = unit_box(dataset, dataset->unit, chunk->number);
    turn_to_file(dataset->object->source->name);
    if (chunk->size > G_MAXINT)
        give_up("a chunk is stored in more than the limit of 2 GiB");
    g_byte_array_set_size(bytes, chunk->size);
    hsize_t size = 0;
    uint32_t mask = 0;
    must(H5Dget_chunk_storage_size(dataset->id, box.start, &size));
    if (size != bytes->len)
        give_up("libhdf5 and the file's map disagree on its chunks");
    must(libhdf5_read_chunk(dataset->id, H5P_DEFAULT, box.start, &mask, bytes->data));
    return mask;
}

void *fill_value_of(const struct dataset *dataset)
{
    void *value = allocate(1, dataset->contents.form->size);
    H5D_fill_value_t status;
    must(H5Pfill_value_defined(dataset->creation, &status));
    if (status == H5D_FILL_VALUE_USER_DEFINED)
        must(H5Pget_fill_value(dataset->creation, dataset->contents.type, value));
    return value;
}
