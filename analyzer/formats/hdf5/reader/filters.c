/* A filter changes no read unless the data holds pointers, so a missing one can give zeros. */
#include "analyzer/formats/hdf5/reader/reader.h"
#include "analyzer/formats/hdf5/walk/structures.h"

#include <limits.h>
#include <lzf.h>
#include <sys/param.h>

enum {
    LZF_BEST_RATIO = 100,
    ROOM_FOR_CHECKSUM = 4,
};

static size_t chunk_bytes;

static size_t replace(void **buffer, size_t *capacity, void *output, size_t size)
{
    H5free_memory(*buffer);
    *buffer = output;
    *capacity = size;
    return size;
}

static size_t give_zeros(unsigned flags, size_t value_count, const unsigned *values, size_t size,
                         size_t *capacity, void **buffer)
{
    (void)flags, (void)value_count, (void)values, (void)size;
    void *output = H5allocate_memory(chunk_bytes + ROOM_FOR_CHECKSUM, true);
    return output ? replace(buffer, capacity, output, chunk_bytes + ROOM_FOR_CHECKSUM) : 0;
}

static size_t expand_lzf(unsigned flags, size_t value_count, const unsigned *values, size_t size,
                         size_t *capacity, void **buffer)
{
    (void)flags, (void)value_count, (void)values;
    for (size_t room = chunk_bytes; room > 0; room = room / LZF_BEST_RATIO < size ? 2 * room : 0) {
        void *output = H5allocate_memory(room, false);
        size_t made =
            output && size ? lzf_decompress(*buffer, size, output, MIN(room, UINT_MAX)) : 0;
        if (made > 0)
            return replace(buffer, capacity, output, made);
        H5free_memory(output);
    }
    return 0;
}

static void measure_chunk(hid_t creation, hid_t type)
{
    hsize_t shape[H5S_MAX_RANK];
    chunk_bytes = H5Tget_size(type);
    for (int axis = H5Pget_chunk(creation, H5S_MAX_RANK, shape); axis-- > 0;)
        chunk_bytes *= shape[axis];
}

bool supply_filters(hid_t dataset)
{
    hid_t creation = H5Dget_create_plist(dataset), type = H5Dget_type(dataset);
    measure_chunk(creation, type);
    bool supplied = true;
    for (int i = 0; i < H5Pget_nfilters(creation) && supplied; i++) {
        H5Z_filter_t id = H5Pget_filter2(creation, i, NULL, NULL, NULL, 0, NULL, NULL);
        H5Z_class2_t stand_in = {.version = H5Z_CLASS_T_VERS,
                                 .id = id,
                                 .decoder_present = true,
                                 .name = "stand-in",
                                 .filter = id == HDF5_FILTER_LZF ? expand_lzf : give_zeros};
        supplied =
            H5Zfilter_avail(id) > 0 ||
            ((id == HDF5_FILTER_LZF || !type_has_pointers(type)) && H5Zregister(&stand_in) >= 0);
    }
    H5Tclose(type);
    H5Pclose(creation);
    return supplied;
}
