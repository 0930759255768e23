/* The numbers that findings need beyond the blocks. docs/hdf5.md lists them. */
#include "analyzer/formats/hdf5/walk/map.h"

struct file_facts {
    uint64_t is_damaged, file_size, user_block_size;
};

/* The shape and the chunk's shape follow. */
struct dataset_facts {
    uint64_t name, is_filtered, element_bytes, stored_bytes, chunk_bytes, chunk_count, rank;
};

#define NUMBERS_IN(facts) (sizeof(facts) / sizeof(uint64_t))

void hdf5_facts_keep(const struct hdf5_map *map)
{
    GArray *numbers = layout_facts(map->layout);
    struct file_facts file = {map->is_damaged, map->file_size, map->user_block_size};
    g_array_append_vals(numbers, &file, NUMBERS_IN(file));
    for (guint i = 0; i < map->datasets->len && !map->is_damaged; i++) {
        const struct hdf5_dataset *from = map->datasets->pdata[i];
        if (from->chunk_count == 0 || from->rank == 0)
            continue;
        struct dataset_facts dataset = {from->name,         from->is_filtered, from->element_bytes,
                                        from->stored_bytes, from->chunk_bytes, from->chunk_count,
                                        from->rank};
        g_array_append_vals(numbers, &dataset, NUMBERS_IN(dataset));
        g_array_append_vals(numbers, from->shape, from->rank);
        g_array_append_vals(numbers, from->chunk_shape, from->rank);
    }
}

/* Returns how many numbers it took; 0 if they make no sense. */
static size_t take_dataset(const struct layout *layout, uint64_t *numbers, size_t left,
                           GArray *chunked)
{
    const struct dataset_facts *from = (const void *)numbers;
    if (left < NUMBERS_IN(*from) || from->name >= layout_name_count(layout) ||
        from->chunk_count == 0 || from->rank == 0 || from->rank > HDF5_MAX_RANK ||
        left < NUMBERS_IN(*from) + 2 * from->rank)
        return 0;
    struct hdf5_dataset dataset = {.name = from->name,
                                   .storage = HDF5_CHUNKED,
                                   .is_filtered = from->is_filtered,
                                   .rank = from->rank,
                                   .element_bytes = from->element_bytes,
                                   .stored_bytes = from->stored_bytes,
                                   .chunk_bytes = from->chunk_bytes,
                                   .chunk_count = from->chunk_count,
                                   .shape = numbers + NUMBERS_IN(*from),
                                   .chunk_shape = numbers + NUMBERS_IN(*from) + from->rank};
    for (unsigned axis = 0; axis < dataset.rank; axis++)
        if (dataset.chunk_shape[axis] == 0)
            return 0;
    g_array_append_val(chunked, dataset);
    return NUMBERS_IN(*from) + 2 * from->rank;
}

const char *hdf5_facts_take(const struct layout *layout, struct hdf5_facts *facts)
{
    GArray *numbers = layout_facts(layout);
    const struct file_facts *file = (const void *)numbers->data;
    facts->chunked = g_array_new(FALSE, FALSE, sizeof(struct hdf5_dataset));
    if (numbers->len < NUMBERS_IN(*file))
        return "the file is no longer as it was recorded, and its stored map, of version 1, lacks "
               "the shapes of its datasets; record again with --maps";
    if (file->is_damaged)
        return "the file is damaged, or past a limit; `readscope hdf5 map` tells where";
    facts->file_size = file->file_size;
    facts->user_block_size = file->user_block_size;
    for (size_t at = NUMBERS_IN(*file), taken; at < numbers->len; at += taken) {
        taken = take_dataset(layout, &g_array_index(numbers, uint64_t, at), numbers->len - at,
                             facts->chunked);
        if (taken == 0)
            return "its stored map describes a dataset wrongly; record again with --maps";
    }
    return NULL;
}
