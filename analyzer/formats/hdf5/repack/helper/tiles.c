#include "analyzer/formats/hdf5/repack/helper/tiles.h"

enum {
    SPARSE_BELOW_ONE_IN = 4,
    MOST_DECODINGS = 3,
    PIECE_BYTES = 8 << 20,
    MOST_IN_A_PIECE = 16384,
};

static void add_units(const struct tiling *tiling, const struct box *box, hsize_t *place, int axis)
{
    if (axis == tiling->dataset->contents.rank) {
        uint64_t number = unit_number(tiling->dataset, tiling->unit, place);
        g_array_append_val(tiling->wanted, number);
        return;
    }
    hsize_t unit = tiling->unit[axis], last = (box->start[axis] + box->count[axis] - 1) / unit;
    for (hsize_t i = box->start[axis] / unit; i <= last; i++) {
        place[axis] = i * unit;
        add_units(tiling, box, place, axis + 1);
    }
}

/* Where chunks cut across the units, very many lie in the same ones: those are added once. */
static void want_chunks(const struct tiling *tiling, const struct dataset *dataset)
{
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    FOR_EACH(struct chunk, chunk, dataset->chunks) {
        struct box box = unit_box(dataset, dataset->unit, chunk->number);
        hsize_t place[H5S_MAX_RANK];
        for (int axis = 0; axis < dataset->contents.rank; axis++)
            place[axis] = box.start[axis] + box.count[axis] - 1;
        uint64_t ends[] = {unit_number(dataset, tiling->unit, box.start),
                           unit_number(dataset, tiling->unit, place)};
        if (ends[0] == ends[1] || g_hash_table_add(seen, g_bytes_new(ends, sizeof ends)))
            add_units(tiling, &box, place, 0);
        note_progress(0);
    }
}

static bool is_whole(const struct dataset *dataset)
{
    if (dataset->storage == HDF5_CHUNKED)
        return dataset->chunks->len == unit_count(dataset, dataset->unit);
    return dataset->object->stored_bytes > 0 || dataset->storage >= HDF5_VIRTUAL;
}

struct tiling tiling_new(const struct dataset *dataset, const struct dataset *other,
                         const hsize_t *unit, uint64_t tile_bytes)
{
    struct tiling tiling = {.dataset = dataset, .unit = unit};
    if (!is_whole(dataset) && !(other && is_whole(other))) {
        GArray *wanted = tiling.wanted = array_of(uint64_t);
        want_chunks(&tiling, dataset);
        if (other)
            want_chunks(&tiling, other);
        g_array_sort(wanted, compare_by_start);
        uint64_t *numbers = (uint64_t *)wanted->data;
        for (guint i = 0; i < wanted->len; i++)
            if (i == 0 || numbers[i] != numbers[tiling.count - 1])
                numbers[tiling.count++] = numbers[i];
        g_array_set_size(wanted, tiling.count);
        tiling.is_sparse = dataset->contents.form->has_pointers ||
                           tiling.count <= unit_count(dataset, unit) / SPARSE_BELOW_ONE_IN;
    }
    memcpy(tiling.tile, unit, dataset->contents.rank * sizeof *unit);
    if (!tiling.is_sparse && !dataset->contents.form->has_pointers)
        grow_unit(dataset, tiling.tile, tile_bytes);
    if (!tiling.is_sparse)
        tiling.count = unit_count(dataset, tiling.tile);
    tiling.values = box_values(dataset, unit_box(dataset, tiling.tile, 0));
    return tiling;
}

void tiling_free(struct tiling *tiling)
{
    g_clear_pointer(&tiling->wanted, g_array_unref);
}

struct box tile_box(const struct tiling *tiling, uint64_t index)
{
    return unit_box(tiling->dataset, tiling->tile,
                    tiling->is_sparse ? g_array_index(tiling->wanted, uint64_t, index) : index);
}

bool tiling_wants(const struct tiling *tiling, uint64_t unit_number)
{
    return !tiling->wanted ||
           g_array_binary_search(tiling->wanted, &unit_number, compare_by_start, NULL);
}

/* Whether reading by these tiles would decode each chunk many times over. */
static bool tiling_cuts_across(const struct tiling *tiling, const struct dataset *dataset)
{
    double decodings = 1;
    for (int axis = 0; axis < dataset->contents.rank; axis++)
        decodings *= MAX((double)MIN(dataset->unit[axis], dataset->contents.shape[axis]) /
                             tiling->tile[axis],
                         1);
    return decodings > MOST_DECODINGS && !tiling->is_sparse &&
           !dataset->contents.form->has_pointers;
}

/* The scratch chunks are where the tiles of both directions cross, so neither wastes much. */
void stage_for(const struct tiling *tiling, struct dataset *dataset)
{
    if (!tiling_cuts_across(tiling, dataset))
        return;
    hsize_t own[H5S_MAX_RANK], crossing[H5S_MAX_RANK];
    memcpy(own, dataset->unit, sizeof own);
    grow_unit(dataset, own, TILE_BYTES);
    for (int axis = 0; axis < dataset->contents.rank; axis++)
        crossing[axis] = MIN(MIN(own[axis], tiling->tile[axis]), dataset->contents.shape[axis]);
    hid_t creation = must(H5Pcreate(H5P_DATASET_CREATE));
    hid_t space = must(H5Screate_simple(dataset->contents.rank, dataset->contents.shape, NULL));
    must(H5Pset_chunk(creation, dataset->contents.rank, crossing));
    must(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    hid_t type = free_standing_type(dataset->object->source, dataset->contents.type);
    hid_t staged = must(H5Dcreate_anon(scratch_file(), type, space, creation, H5P_DEFAULT));

    void *values =
        allocate(box_values(dataset, unit_box(dataset, own, 0)), dataset->contents.form->size);
    for (uint64_t i = 0; i < unit_count(dataset, own); i++) {
        struct box box = unit_box(dataset, own, i);
        read_box(dataset, &box, values);
        write_box(dataset, staged, &box, &box, values);
    }
    g_free(values);
    dataset->reads = staged;
    drop(type, space, creation);
}

void for_each_piece(const struct dataset *dataset, struct box box, uint64_t *most_values,
                    piece_visitor *visit, void *context)
{
    uint64_t count = box_values(dataset, box);
    if (!dataset->contents.form->has_pointers || count <= MAX(*most_values, 1)) {
        uint64_t each = visit(&box, context) / MAX(count, 1) + dataset->contents.form->size;
        *most_values = MIN(MIN(PIECE_BYTES / each, MOST_IN_A_PIECE), 4 * MAX(*most_values, 1));
        return;
    }
    int axis = 0;
    while (box.count[axis] == 1)
        axis++;
    struct box rest = box;
    box.count[axis] /= 2;
    rest.start[axis] += box.count[axis];
    rest.count[axis] -= box.count[axis];
    for_each_piece(dataset, box, most_values, visit, context);
    for_each_piece(dataset, rest, most_values, visit, context);
}
