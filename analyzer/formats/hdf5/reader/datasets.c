/* Reads a dataset's values as h5py does, and throws them away. */
#include "analyzer/formats/hdf5/reader/reader.h"
#include "analyzer/simulate/lru.h"

/* What is asked of libhdf5 once for an open dataset, since a script may read it a million times. */
struct dataset {
    hid_t space, type, transfer;
    int rank;
    hsize_t shape[H5S_MAX_RANK];
    bool is_empty, as_stored;
    /* Only when it is read as stored. */
    uint64_t chunk[H5S_MAX_RANK];
    struct lru *cached_chunks; /* stands for libhdf5's cache; NULL if no chunk fits */
};

void object_close(struct object *object)
{
    g_autofree struct dataset *dataset = g_steal_pointer(&object->dataset);
    if (dataset) {
        H5Sclose(dataset->space);
        H5Tclose(dataset->type);
        H5Pclose(dataset->transfer);
        g_clear_pointer(&dataset->cached_chunks, lru_free);
    }
    H5Oclose(object->id);
}

static void stand_in_for_cache(struct dataset *dataset, hid_t id, hid_t creation, hid_t type)
{
    hsize_t extents[H5S_MAX_RANK];
    size_t slots, room;
    H5Pget_chunk(creation, dataset->rank, extents);
    hid_t access = H5Dget_access_plist(id);
    H5Pget_chunk_cache(access, &slots, &room, NULL);
    H5Pclose(access);
    room /= H5Tget_size(type);
    for (int axis = 0; axis < dataset->rank; axis++)
        room /= dataset->chunk[axis] = extents[axis];
    dataset->cached_chunks = MIN(room, slots) > 0 ? lru_new(MIN(room, slots)) : NULL;
}

static struct dataset *prepare(const struct object *object, bool as_stored)
{
    hid_t stored = H5Dget_type(object->id), creation = H5Dget_create_plist(object->id);
    struct dataset *dataset = g_new0(struct dataset, 1);
    dataset->space = H5Dget_space(object->id);
    dataset->type = memory_type(stored);
    dataset->transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_vlen_mem_manager(dataset->transfer, sink_allocate, NULL, NULL, NULL);
    dataset->rank = H5Sget_simple_extent_dims(dataset->space, dataset->shape, NULL);
    dataset->is_empty = H5Sget_simple_extent_npoints(dataset->space) == 0;
    dataset->as_stored = as_stored && H5Pget_nfilters(creation) > 0 && !type_has_pointers(stored) &&
                         LIBHDF5_HAS(libhdf5_read_chunk) && LIBHDF5_HAS(H5Dget_chunk_storage_size);
    if (dataset->as_stored)
        stand_in_for_cache(dataset, object->id, creation, stored);
    else
        require(dataset->is_empty || supply_filters(object->id), "find a filter for ",
                object->name);
    H5Pclose(creation);
    H5Tclose(stored);
    return dataset;
}

/*
 * Makes the reads of H5Dread without its filters, so that it is quick and the chunks may be holes.
 * A filtered chunk is fetched whole, unless the chunk cache has it.
 */
static bool read_as_stored(hid_t id, const struct dataset *dataset, const struct span *spans)
{
    struct chunk_cursor at = chunks_of(spans, dataset->chunk, dataset->rank);
    do {
        hsize_t corner[H5S_MAX_RANK], size = 0;
        uint64_t number = 0;
        for (int axis = 0; axis < dataset->rank; axis++) {
            uint64_t extent = dataset->chunk[axis], index = at.element[axis] / extent;
            corner[axis] = index * extent;
            number = number * (dataset->shape[axis] / extent + 1) + index;
        }
        if (H5Dget_chunk_storage_size(id, corner, &size) < 0 || size == 0 ||
            (dataset->cached_chunks && lru_touch(dataset->cached_chunks, number)))
            continue;
        void *sink = sink_of(size);
        if (!sink || libhdf5_read_chunk(id, H5P_DEFAULT, corner, &(uint32_t){0}, sink) < 0)
            return false;
    } while (next_chunk(&at));
    return true;
}

static void read_values(const struct object *object, const struct span *spans, bool is_all)
{
    const struct dataset *dataset = object->dataset;
    hsize_t start[H5S_MAX_RANK], count[H5S_MAX_RANK], step[H5S_MAX_RANK];
    size_t size = H5Tget_size(dataset->type);
    for (int axis = 0; axis < dataset->rank; axis++) {
        start[axis] = spans[axis].start;
        count[axis] = spans[axis].count;
        step[axis] = spans[axis].step;
        size = saturating_product(size, count[axis]);
    }
    void *sink = sink_of(size);
    require(sink != NULL, "read at once anything as large as ", object->name);
    hid_t memory = is_all ? H5S_ALL : H5Screate_simple(dataset->rank, count, NULL);
    if (!is_all)
        H5Sselect_hyperslab(dataset->space, H5S_SELECT_SET, start, step, count, NULL);
    require(H5Dread(object->id, dataset->type, memory, is_all ? H5S_ALL : dataset->space,
                    dataset->transfer, sink) >= 0,
            "read ", object->name);
    if (!is_all)
        H5Sclose(memory);
}

void dataset_read(struct object *object, const struct span *spans, hsize_t rows, bool as_stored)
{
    if (!object->dataset)
        object->dataset = prepare(object, as_stored);
    const struct dataset *dataset = object->dataset;
    struct span part[H5S_MAX_RANK] = {{0, 1, 1}};
    for (int axis = 0; axis < dataset->rank; axis++)
        part[axis] = spans ? spans[axis] : (struct span){0, dataset->shape[axis], 1};

    for (uint64_t left = dataset->is_empty ? 0 : part->count; left; part->start += part->count) {
        left -= part->count = rows ? MIN(rows, left) : left;
        if (dataset->as_stored)
            require(read_as_stored(object->id, dataset, part), "read ", object->name);
        else
            read_values(object, part, dataset->rank == 0 || (!spans && !rows));
    }
}
