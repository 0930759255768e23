#include "analyzer/formats/hdf5/walk/containers.h"

GBytes *local_heap_load(struct walk *walk, uint64_t address)
{
    uint64_t prefix_size = align8(8 + 2 * walk->length_size + walk->offset_size);
    struct expected expected = {HDF5_LOCAL_HEAP, "HEAP", address, prefix_size, 0};
    if (address == NO_ADDRESS || !walk_enter(walk, address, HDF5_LOCAL_HEAP))
        return NULL;
    g_autoptr(GBytes) prefix = walk_fetch(walk, address, prefix_size, HDF5_LOCAL_HEAP);
    if (!prefix || !walk_verify(walk, prefix, &expected))
        return NULL;
    struct bytes from = bytes_after(prefix, 8);
    uint64_t size = take_length(walk, &from);
    skip(&from, walk->length_size); /* its free list */
    uint64_t data_address = take_address(walk, &from);

    GBytes *data = walk_fetch(walk, data_address, size, HDF5_LOCAL_HEAP);
    /* libhdf5 takes the two as one block for as long as they adjoin. */
    bool is_joined = data && data_address == address + prefix_size;
    walk_add(walk, address, prefix_size + (is_joined ? size : 0), HDF5_LOCAL_HEAP);
    if (data && !is_joined)
        walk_add(walk, data_address, size, HDF5_LOCAL_HEAP);
    return data;
}
