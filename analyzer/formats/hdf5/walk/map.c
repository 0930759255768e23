#include "analyzer/base/remote/remote.h"
#include "analyzer/formats/hdf5/walk/objects.h"

#define FILE_SIGNATURE "\x89HDF\r\n\x1a\n"

static const int SMALLEST_USER_BLOCK = 512;

/* A size is below 2^63, so the doubling ends. */
static bool find_signature(const struct regular_file *file, uint64_t *offset)
{
    for (*offset = 0; *offset < file->size; *offset = MAX(2 * *offset, SMALLEST_USER_BLOCK))
        if (regular_file_holds(file, *offset, FILE_SIGNATURE))
            return true;
    return false;
}

void hdf5_map_free(struct hdf5_map *map)
{
    layout_free(map->layout);
    free_all(map->datasets, map->entries, map->filter_masks, map->warnings, map);
}

static void report_overlap(const struct layout_block *kept, const struct layout_block *dropped,
                           void *context)
{
    struct walk *walk = context;
    const struct layout *layout = walk->map->layout;
    const char *owner = layout_name(layout, kept->object);
    walk->object = dropped->object;
    walk_damage(walk, dropped->offset, layout_name(layout, dropped->structure),
                "is left out: it overlaps the %s%s%s at offset %" PRIu64,
                layout_name(layout, kept->structure), *owner ? " of " : "", owner, kept->offset);
    walk->object = LAYOUT_NO_OBJECT;
}

static void walk_file(struct walk *walk, uint64_t superblock)
{
    struct layout *layout = walk->map->layout;
    g_autoptr(Layout) free_space = layout_new();
    uint64_t root = superblock_walk(walk, superblock, free_space);
    if (root != NO_ADDRESS)
        objects_walk(walk, root);
    global_heaps_add_blocks(walk);
    layout_seal(layout, report_overlap, walk);

    /* These two go only where the others left room. */
    free_space_fill_gaps(walk, free_space);
    layout_seal(layout, report_overlap, walk);
    if (!regular_file_is_awaited(walk->file))
        global_heaps_search_gaps(walk);
    layout_seal(layout, report_overlap, walk);

    if (walk->unreported > 0)
        walk_note(walk, "and %" PRIu64 " more faults", walk->unreported);
}

static void keep_facts(const struct hdf5_map *map)
{
    GArray *numbers = map->layout->facts;
    map->layout->is_partial = map->is_damaged;
    struct hdf5_facts facts = {map->file_size, map->user_block_size};
    g_array_append_vals(numbers, &facts, sizeof facts / sizeof(uint64_t));
    for (guint i = 0; i < map->datasets->len && !map->is_damaged; i++) {
        const struct hdf5_dataset *dataset = map->datasets->pdata[i];
        if (dataset->chunk_count > 0 && dataset->rank > 0)
            g_array_append_vals(numbers, dataset,
                                hdf5_dataset_size(dataset->rank) / sizeof(uint64_t));
    }
}

static struct hdf5_map *map_once(const struct regular_file *file, struct hdf5_options options)
{
    uint64_t superblock;
    if (!find_signature(file, &superblock))
        return NULL;
    struct hdf5_map *map = on_heap((struct hdf5_map){
        .layout = layout_new(),
        .file_size = file->size,
        .datasets = pointers_freed_by(g_free),
        .entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .filter_masks = g_hash_table_new(NULL, NULL),
        .warnings = pointers_freed_by(g_free),
    });
    struct walk walk = {
        .map = map,
        .options = options,
        .file = file,
        .entered = g_hash_table_new(NULL, NULL),
        .work_left = capped_sum(BASE_WORK, capped_product(file->size, WORK_PER_FILE_BYTE)),
        .memory_left = MAX_HELD_BYTES,
        .blocks_left = MIN(file->size, MAX_BLOCKS),
        .image_entries = layout_new(),
        .shared_heaps = pointers_freed_by(fractal_heap_free),
        .committed = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)header_free),
        .global_heaps = pointers_freed_by(global_heap_free),
        .heaps_by_address = g_hash_table_new(NULL, NULL),
    };
    walk_file(&walk, superblock);
    keep_facts(map);
    g_hash_table_unref(walk.entered);
    g_bytes_unref(walk.image);
    layout_free(walk.image_entries);
    free_all(walk.shared_heaps, walk.committed, walk.global_heaps, walk.heaps_by_address);
    g_assert(!map->is_damaged || map->warnings->len > 0);
    return map;
}

static void rehearse(const struct regular_file *file, void *options)
{
    UNUSED g_autoptr(Hdf5Map) map = map_once(file, *(struct hdf5_options *)options);
}

struct hdf5_map *hdf5_map_open_file(const struct regular_file *file, struct hdf5_options options)
{
    regular_file_gather(file, rehearse, &options);
    return map_once(file, options);
}

bool hdf5_has_signature(const struct regular_file *file)
{
    uint64_t offset;
    return find_signature(file, &offset);
}

static const char *describe_other(const struct regular_file *file)
{
    static const struct {
        const char *signature, *description;
    } kinds[] = {
        {"CDF", "it is classic netCDF, not netCDF-4"},
        {"\x0e\x03\x13\x01", "it is HDF4"},
        {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
        {"MATLAB 5", "it is a MATLAB file older than version 7.3"},
        {"version ", "it looks like a Git LFS pointer"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (regular_file_holds(file, 0, kinds[i].signature))
            return kinds[i].description;
    return file->size == 0 ? "it is empty" : "it has no HDF5 signature at offset 0, 512, 1024, ...";
}

struct hdf5_map *hdf5_map_opened(const struct regular_file *file, struct hdf5_options options,
                                 GError **error)
{
    g_autoptr(Hdf5Map) map = hdf5_map_open_file(file, options);
    if (!regular_file_check(file, error))
        return NULL;
    return map ? g_steal_pointer(&map)
               : fail_null(error, "%s: not an HDF5 file: %s", file->path, describe_other(file));
}

struct hdf5_map *hdf5_map_file(const char *path, struct hdf5_options options, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_auto(RegularFile) file = regular_file_open_path_or_url(path, &cause);
    if (file.refused_as)
        return fail_null(error, "%s: not an HDF5 file: it is %s", path, file.refused_as);
    return cause ? fail_null(error, "%s", cause->message) : hdf5_map_opened(&file, options, error);
}
