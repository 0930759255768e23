#include "analyzer/formats/hdf5/walk/bytes.h"
#include "analyzer/formats/hdf5/walk/map.h"

#include <criterion/criterion.h>
#include <sys/mman.h>
#include <unistd.h>

Test(checksum, gives_the_published_values_of_lookup3)
{
    cr_assert_eq(hdf5_checksum((const uint8_t *)"", 0), 0xdeadbeef);
    cr_assert_eq(hdf5_checksum((const uint8_t *)"Four score and seven years ago", 30), 0x17770551);
}

static struct hdf5_map *map_bytes(const char *data, size_t size, bool ignore_checksums)
{
    int descriptor = memfd_create("test", MFD_CLOEXEC);
    cr_assert_eq(write(descriptor, data, size), (ssize_t)size);
    struct hdf5_options options = HDF5_DEFAULT_OPTIONS;
    options.ignore_checksums = ignore_checksums;
    struct hdf5_map *map = hdf5_map_open_file(
        &(struct regular_file){.path = "test.h5", .descriptor = descriptor, .size = size}, options);
    close(descriptor);
    return map;
}

/* Under the sanitizers, this is also a search for faults of memory. */
static void damage_everywhere(const char *path)
{
    g_autofree char *data = NULL;
    size_t size;
    cr_assert(g_file_get_contents(path, &data, &size, NULL));
    g_autoptr(Hdf5Map) whole = map_bytes(data, size, false);
    cr_assert_not(whole->is_damaged);
    cr_assert_eq(hdf5_find_dataset(whole, path, "group/soft", NULL)->chunk_count, 3);

    for (size_t offset = 8; offset < size; offset += 13) {
        g_autoptr(Hdf5Map) cut = map_bytes(data, offset, false);
        cr_assert(cut->is_damaged, "cut at %zu", offset);
        cr_assert_leq(layout_block_count(cut->layout), layout_block_count(whole->layout));

        data[offset] ^= 0x7f;
        g_autoptr(Hdf5Map) changed = map_bytes(data, size, true);
        data[offset] ^= 0x7f;
        if (changed->is_damaged)
            cr_assert_not_null(
                strstr(changed->warnings->pdata[changed->warnings->len > 1], "offset"));
    }
}

Test(walker, survives_damage_to_the_oldest_structures)
{
    damage_everywhere(SOURCE_DIR "/tests/fuzz/corpus/hdf5/earliest.h5");
}

Test(walker, survives_damage_to_the_newest_structures)
{
    damage_everywhere(SOURCE_DIR "/tests/fuzz/corpus/hdf5/latest.h5");
}
