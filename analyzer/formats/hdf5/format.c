/* HDF5's entry in the registry, and what is known of libhdf5. */

#include "analyzer/formats/hdf5/describe.h"
#include "analyzer/formats/hdf5/findings/judge.h"
#include "analyzer/formats/hdf5/walk/structures.h"
#include "analyzer/symbols/elf_file.h"

static bool recognise(const struct regular_file *file, UNUSED struct slice start)
{
    return hdf5_has_signature(file);
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    g_autoptr(Hdf5Map) map = hdf5_map_open_file(file, HDF5_DEFAULT_OPTIONS);
    if (!map)
        return NULL;
    if (map->warnings->len > 0)
        *warning = g_strconcat(
            map->stop ? map->stop : map->warnings->pdata[0],
            map->warnings->len > 1 ? "; `readscope hdf5 map` tells the rest" : "", NULL);
    return g_steal_pointer(&map->layout);
}

static bool write_map(const struct regular_file *file, const struct map_view *view, GError **error)
{
    g_autoptr(Hdf5Map) map = hdf5_map_opened(file, HDF5_DEFAULT_OPTIONS, error);
    if (!map)
        return false;
    print_warnings(map->warnings);
    hdf5_write_map(map, *view, view->format, stdout);
    return !map->is_damaged;
}

/* The page buffer is made only once the superblock has given the page size. */
static bool precedes_pages(const struct layout *layout, uint64_t offset)
{
    return g_str_has_prefix(layout_name(layout, layout_at(layout, offset).structure),
                            HDF5_SUPERBLOCK);
}

/* Metadata never straddles pages: only the guess at its length does. */
static bool keeps_to_page(const struct layout *layout, uint64_t offset)
{
    struct layout_piece piece = layout_at(layout, offset);
    return piece.kind == LAYOUT_METADATA &&
           strcmp(layout_name(layout, piece.structure), HDF5_GLOBAL_HEAP) != 0;
}

/* H5Dread and H5open, but not H5D__read or H5FD_read. */
static bool is_call(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "H5"))
        return false;
    const char *verb = symbol + strlen("H5");
    while (g_ascii_isupper(*verb))
        verb++;
    return g_ascii_islower(*verb);
}

/* It makes these through its drivers, connectors and filters. */
static bool is_plumbing(const char *call)
{
    return has_any_prefix(call,
                          (const char *const[]){"H5FD", "H5VL", "H5Z", "H5P", "H5Tconvert", NULL});
}

static const char *phase_of(const char *call)
{
    static const char *const opening[] = {"H5Fopen", "H5Freopen", "H5Fcreate",
                                          "H5Fis_",  "H5FDopen",  NULL};
    /* Writing part of a chunk reads it, and converting strings reads their heap. */
    static const char *const reading[] = {"H5Dread", "H5Dwrite", "H5Tconvert", "H5FDread", NULL};
    return has_any_prefix(call, opening) ? "open" : has_any_prefix(call, reading) ? "read" : "list";
}

static const struct format_library LIBHDF5 = {
    .file_name = "libhdf5",
    .wrapper_prefixes = (const char *const[]){"_ZN2H5", "_ZNK2H5", NULL},
    .is_call = is_call,
    .is_plumbing = is_plumbing,
    .phase_of = phase_of,
};

const struct file_format hdf5_format = {
    .name = "hdf5",
    .title = "HDF5",
    .recognise = recognise,
    .map = map,
    .extensions = "@(h5*([[:alnum:]_])|hdf?(5)|he5|hd5|nc?(4)|cdf|nwb|mat|nxs|loom|?(m)cool|fast5)",
    .write_map = write_map,
    .other_title = "netCDF-4",
    .habits = {.header_read_ahead = 512,
               .most_read_ahead = 4096,
               .sieve_size = 64 << 10,
               .sieve_name = "libhdf5's sieve buffer",
               .sieve_advice =
                   "from contiguous datasets. A file-object client such as fsspec has no sieve and "
                   "would read differently. Record with h5py.File(open(path, \"rb\", "
                   "buffering=0)), or after H5Pset_sieve_buf_size(fapl, 0)",
               .precedes_pages = precedes_pages,
               .keeps_to_page = keeps_to_page},
    .judge = &HDF5_JUDGE,
    .library = &LIBHDF5,
};
