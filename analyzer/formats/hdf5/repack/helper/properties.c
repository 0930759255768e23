/* The properties with which the copy and its objects are created. */
#include "analyzer/formats/hdf5/repack/helper/copy.h"
#include "analyzer/formats/hdf5/repack/helper/filters.h"

enum {
    LARGEST_MESSAGE = 65535,
    HEAP_ALIGNMENT = 8,
    SPARE_HEAP_BYTES = 32,
    SMALL_CACHE_BYTES = 128 << 10,
    CACHE_BYTES_FOR_ENTRY = 512,
    /* H5F_libver_t, from 1.10.2 */
    FORMAT_OF_1_8 = 1,
    FORMAT_OF_1_10 = 2,
};

/* With room for its links from the start, a group's parts lie before its members. */
static void make_room_for_links(const struct object *group, hid_t properties, unsigned most_compact)
{
    size_t bytes = 0, count = group->links->len;
    FOR_EACH(struct link, link, group->links)
        bytes += roundup(strlen(link->name) + 1, HEAP_ALIGNMENT) +
                 (link->path ? roundup(strlen(link->path) + 1, HEAP_ALIGNMENT) : 0);
    must(H5Pset_local_heap_size_hint(properties, MIN(bytes + SPARE_HEAP_BYTES, G_MAXINT)));
    if (count && count <= most_compact && bytes < LARGEST_MESSAGE / 2)
        must(H5Pset_est_link_info(properties, count, bytes / count));
}

/* An object's own list will not do: a group's holds addresses of the old file. */
hid_t properties_like(const struct object *object, hid_t id, hid_t class)
{
    hid_t old = creation_of(id), properties = must(H5Pcreate(class));
    unsigned most_compact, fewest_dense;
    must(H5Pget_attr_phase_change(old, &most_compact, &fewest_dense));
    must(H5Pset_attr_phase_change(properties, most_compact, fewest_dense));
    must(H5Pset_attr_creation_order(properties, object->attribute_order));
    must(H5Pset_obj_track_times(properties, false));
    if (object->kind == H5I_GROUP) {
        must(H5Pget_link_phase_change(old, &most_compact, &fewest_dense));
        must(H5Pset_link_phase_change(properties, most_compact, fewest_dense));
        must(H5Pset_link_creation_order(properties, object->link_order));
        make_room_for_links(object, properties, most_compact);
    }
    drop(old);
    return properties;
}

hid_t file_properties(const struct source *source, uint64_t page_size)
{
    const struct object *root = source->objects->pdata[0];
    hid_t root_id = object_open(root, H5P_DEFAULT), old = must(H5Fget_create_plist(source->id));
    hid_t properties = properties_like(root, root_id, H5P_FILE_CREATE);
    size_t address_size, length_size;
    unsigned group_rank, leaf_rank, chunk_rank;
    must(H5Pget_sizes(old, &address_size, &length_size));
    must(H5Pset_sizes(properties, address_size, length_size));
    must(H5Pget_sym_k(old, &group_rank, &leaf_rank));
    must(H5Pset_sym_k(properties, group_rank, leaf_rank));
    must(H5Pget_istore_k(old, &chunk_rank));
    must(H5Pset_istore_k(properties, chunk_rank));
    must(H5Pset_userblock(properties, source->map->user_block_size));
    if (page_size) {
        must(H5Pset_file_space_strategy(properties, H5F_FSPACE_STRATEGY_PAGE, false, 1));
        must(H5Pset_file_space_page_size(properties, page_size));
    }
    drop(old, root_id);
    return properties;
}

/* The oldest that the source can have had, so that whatever reads one reads the other. */
static int oldest_format(const struct source *source)
{
    unsigned superblock = source->map->superblock_version;
    if (superblock >= 2)
        return superblock == 2 ? FORMAT_OF_1_8 : FORMAT_OF_1_10;
    FOR_EACH_POINTER(struct object, object, source->objects)
        if (object->largest_attribute > LARGEST_MESSAGE && !object->attribute_order)
            return FORMAT_OF_1_8;
    return H5F_LIBVER_EARLIEST;
}

hid_t file_access(const struct source *source, uint64_t metadata_bytes)
{
    hid_t access = plain_file_access();
    H5F_libver_t oldest, newest;
    must(H5Pget_libver_bounds(access, &oldest, &newest));
    must(H5Pset_libver_bounds(access, oldest_format(source), newest));
    must(H5Pset_fclose_degree(access, H5F_CLOSE_SEMI)); /* so that closing fails, or is whole */
    must(H5Pset_meta_block_size(access, metadata_bytes));
    must(H5Pset_small_data_block_size(access, 0));
    must(H5Pset_sieve_buf_size(access, 0));
    return access;
}

/*
 * A fractal heap's blocks get their places only as they leave the cache, so a small one keeps them
 * near their objects. It must still hold any header or list of names that grows in one piece.
 */
void shrink_metadata_cache(const struct source *source, hid_t file)
{
    size_t most_entries = 0;
    bool has_heaps = false;
    FOR_EACH_POINTER(struct object, object, source->objects) {
        bool has_dense_links = is_dense(object, object->links->len, object->link_order);
        has_heaps |= has_dense_links || has_dense_attributes(object);
        most_entries = MAX(most_entries, has_dense_links ? 0 : object->links->len);
        most_entries =
            MAX(most_entries, has_dense_attributes(object) ? 0 : object->attributes->len);
    }
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    must(H5Fget_mdc_config(file, &cache));
    size_t size = SMALL_CACHE_BYTES + most_entries * CACHE_BYTES_FOR_ENTRY;
    if (!has_heaps || size > cache.max_size)
        return;
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = size;
    must(H5Fset_mdc_config(file, &cache));
}

void restore_metadata_cache(hid_t file, hid_t access)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    must(H5Pget_mdc_config(access, &cache));
    must(H5Fset_mdc_config(file, &cache));
}

static void reset_property(hid_t properties, const char *name)
{
    size_t size;
    must(H5Pget_size(properties, name, &size));
    g_autofree void *value = allocate(1, size);
    hid_t fresh = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pget(fresh, name, value));
    must(H5Pset(properties, name, value));
    drop(fresh);
}

/* libhdf5 would write a fill value or filters that were shared as a pointer into the old file. */
static void unshare_messages(const struct dataset *dataset, hid_t properties)
{
    hid_t old = dataset->creation;
    reset_property(properties, "fill_value");
    reset_property(properties, "pline");
    copy_filters(old, properties);

    H5D_alloc_time_t allocation_time;
    H5D_fill_time_t fill_time;
    H5D_fill_value_t status;
    must(H5Pget_alloc_time(old, &allocation_time));
    must(H5Pset_alloc_time(properties, allocation_time));
    must(H5Pget_fill_time(old, &fill_time));
    must(H5Pset_fill_time(properties, fill_time));
    must(H5Pfill_value_defined(old, &status));
    /* It is not released: libhdf5 keeps what it points to until the dataset is made. */
    g_autofree void *fill = status == H5D_FILL_VALUE_USER_DEFINED ? fill_value_of(dataset) : NULL;
    if (status != H5D_FILL_VALUE_DEFAULT)
        must(H5Pset_fill_value(properties, dataset->contents.type, fill));
}

hid_t dataset_properties(const struct dataset *dataset, enum fidelity fidelity)
{
    const struct object *object = dataset->object;
    hid_t properties = must(H5Pcopy(dataset->creation));
    must(H5Pset_obj_track_times(properties, false));
    if (object->source->shares_messages)
        unshare_messages(dataset, properties);
    uint64_t new_chunk_bytes = 0;
    if (object->new_chunk) {
        int rank = dataset->contents.rank;
        must(H5Pset_chunk(properties, rank, object->new_chunk));
        new_chunk_bytes = product_of(object->new_chunk, rank) * object->mapped->element_bytes;
    }
    prepare_filters(properties, new_chunk_bytes);
    /* Allocating early would make chunks that were never written, and encode each one's fill. */
    if (object->new_chunk || (dataset->storage == HDF5_CHUNKED &&
                              (object->mapped->is_filtered ||
                               object->mapped->chunk_count < unit_count(dataset, dataset->unit))))
        must(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_INCR));
    if (fidelity != COPY_REAL && !dataset->contents.form->has_pointers &&
        !object->mapped->is_filtered)
        must(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
    return properties;
}
