/* Maps the input as an HDF5 file. Whatever it holds, the blocks are disjoint and within it. */
#include "analyzer/formats/hdf5/describe.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_blocks(const struct hdf5_map *map)
{
    uint64_t end = 0;
    for (size_t i = 0; i < layout_block_count(map->layout); i++) {
        const struct layout_block *block = &layout_blocks(map->layout)[i];
        if (block->offset < end || block->length == 0)
            abort();
        end = block->offset + block->length;
    }
    if (end > map->file_size || (map->is_damaged && map->warnings->len == 0))
        abort();
}

static void write_and_drop(const struct hdf5_map *map)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    hdf5_write_map(map, (struct map_view){.path = "fuzz", .list_gaps = true}, FORMAT_JSON, out);
    const struct hdf5_dataset *dataset = hdf5_find_dataset(map, "fuzz", "group/soft", NULL);
    if (dataset)
        hdf5_write_extents(map, dataset, out);
    fclose(out);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int descriptor = memfd_create("fuzz", MFD_CLOEXEC);
    if (write(descriptor, data, size) != (ssize_t)size)
        abort();
    /* Otherwise a mutation would get no further than the first checksum. */
    struct hdf5_options options = {.scan_limit = 1 << 20, .ignore_checksums = size % 8 != 1};
    g_autoptr(Hdf5Map) map = hdf5_map_open_file(
        &(struct regular_file){.path = "fuzz", .descriptor = descriptor, .size = size}, options);
    close(descriptor);
    if (map) {
        check_blocks(map);
        write_and_drop(map);
    }
    return 0;
}
