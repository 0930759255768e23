/* Chunks that are stored alike are compared as stored. All other values are decoded. */
#include "analyzer/formats/hdf5/repack/helper/compare.h"
#include "analyzer/formats/hdf5/repack/helper/elsewhere.h"
#include "analyzer/formats/hdf5/repack/helper/filters.h"
#include "analyzer/formats/hdf5/repack/helper/references.h"
#include "analyzer/formats/hdf5/repack/helper/tiles.h"

struct dataset_pair {
    struct dataset a, b;
    void *in_a, *in_b;
    struct box current_chunk;
    struct mismatches values, chunks;
};

static uint64_t compare_box(const struct box *box, void *context)
{
    struct dataset_pair *pair = context;
    read_box(&pair->a, box, pair->in_a);
    read_box(&pair->b, box, pair->in_b);
    compare_values(&pair->a.contents, &pair->b.contents, box, pair->in_a, pair->in_b,
                   &pair->values);
    uint64_t count = box_values(&pair->a, *box);
    return release_values(pair->a.contents.form, pair->in_a, count) +
           release_values(pair->b.contents.form, pair->in_b, count);
}

static void make_room(struct dataset_pair *pair, uint64_t values)
{
    pair->in_a = allocate(values, pair->a.contents.form->size);
    pair->in_b = allocate(values, pair->a.contents.form->size);
}

static void require_readable(const struct dataset *dataset)
{
    require_external_files(dataset);
    const char *missing = dataset->chunks->len ? missing_filter(dataset->creation, false) : NULL;
    turn_to_file(dataset->object->source->name);
    if (missing)
        give_up("its values need %s, which is not installed, and %s", missing,
                dataset->contents.form->has_pointers ? "they point to others"
                                                     : "the other file stores them otherwise");
}

static void compare_decoded(struct dataset_pair *pair)
{
    require_readable(&pair->a);
    require_readable(&pair->b);
    /* Runs of a contiguous dataset could cut across the chunks of the other. */
    bool second_leads = pair->b.storage == HDF5_CHUNKED;
    struct dataset *leader = second_leads ? &pair->b : &pair->a;
    struct dataset *follower = second_leads ? &pair->a : &pair->b;
    struct tiling tiling = tiling_new(leader, follower, leader->unit, TILE_BYTES);
    if (tiling.count) {
        stage_for(&tiling, follower);
        make_room(pair, tiling.values);
    }
    uint64_t most_values = 1;
    for (uint64_t i = 0; i < tiling.count; i++) {
        for_each_piece(leader, tile_box(&tiling, i), &most_values, compare_box, pair);
        note_progress((double)pair->a.object->stored_bytes / (double)tiling.count);
    }
    tiling_free(&tiling);
}

static void compare_current_chunk(void *pair)
{
    compare_box(&((struct dataset_pair *)pair)->current_chunk, pair);
}

/* Unlike bytes may still hold the same values, as from another version of a compressor. */
static void compare_unlike_chunk(struct dataset_pair *pair, uint64_t number)
{
    pair->current_chunk = unit_box(&pair->a, pair->a.unit, number);
    g_autofree char *missing = missing_filter(pair->a.creation, false);
    if (!missing && !pair->in_a)
        make_room(pair, box_values(&pair->a, unit_box(&pair->a, pair->a.unit, 0)));
    const struct failure *failure = missing ? NULL : attempt(compare_current_chunk, pair);
    if ((!missing && !failure) || pair->chunks.count++ > 0)
        return;
    g_autofree char *place = join_numbers(pair->current_chunk.start, pair->a.contents.rank, ", ");
    pair->chunks.example = missing
                               ? g_strdup_printf(" at [%s]; %s is not installed", place, missing)
                               : g_strdup_printf(" at [%s], and does not decode in %s: %s", place,
                                                 failure->file, failure->cause);
}

static const struct chunk *chunk_at(const struct dataset *dataset, guint index)
{
    static const struct chunk END = {.number = UINT64_MAX};
    return index < dataset->chunks->len ? &g_array_index(dataset->chunks, struct chunk, index)
                                        : &END;
}

static void compare_stored(struct dataset_pair *pair)
{
    g_autoptr(GByteArray) in_a = g_byte_array_new(), in_b = g_byte_array_new();
    for (guint i = 0, j = 0; i < pair->a.chunks->len || j < pair->b.chunks->len;) {
        const struct chunk *a = chunk_at(&pair->a, i), *b = chunk_at(&pair->b, j);
        uint64_t number = MIN(a->number, b->number);
        if (a->number != b->number || a->size != b->size ||
            read_chunk(&pair->a, a, in_a) != read_chunk(&pair->b, b, in_b) ||
            memcmp(in_a->data, in_b->data, a->size) != 0)
            compare_unlike_chunk(pair, number);
        i += a->number == number;
        j += b->number == number;
        note_progress(a->number == number ? (double)a->size : 0);
    }
}

static bool are_stored_alike(const struct dataset *a, const struct dataset *b)
{
    if (a->storage != HDF5_CHUNKED || b->storage != HDF5_CHUNKED ||
        a->contents.form->has_pointers || memcmp(a->unit, b->unit, sizeof a->unit) != 0)
        return false;
    unsigned options[2];
    must(H5Pget_chunk_opts(a->creation, &options[0]));
    must(H5Pget_chunk_opts(b->creation, &options[1]));
    return options[0] == options[1] && compare_filters(a->creation, b->creation) == FILTERS_SAME;
}

static bool is_never_filled(const struct dataset *dataset)
{
    H5D_fill_time_t time;
    must(H5Pget_fill_time(dataset->creation, &time));
    return time == H5D_FILL_TIME_NEVER;
}

static void compare_fill_values(struct dataset_pair *pair)
{
    const struct form *form = pair->a.contents.form;
    g_autofree void *in_a = fill_value_of(&pair->a), *in_b = fill_value_of(&pair->b);
    g_autofree void *zero = allocate(1, form->size);
    struct mismatches mismatches = {0};
    compare_values(&pair->a.contents, &pair->b.contents, NULL, in_a, in_b, &mismatches);
    tell_mismatches(&mismatches, "fill value");
    if (is_never_filled(&pair->a) != is_never_filled(&pair->b) &&
        memcmp(in_a, zero, form->size) != 0)
        differs("only the %s file gives its fill value for what was never written",
                is_never_filled(&pair->a) ? "second" : "first");
    release_values(form, in_a, 1);
    release_values(form, in_b, 1);
}

static bool same_part_space(hid_t (*get_space)(hid_t, size_t), const struct dataset_pair *pair,
                            size_t index)
{
    hid_t a = must(get_space(pair->a.creation, index));
    hid_t b = must(get_space(pair->b.creation, index));
    bool is_same = same_selection(a, b);
    drop(a, b);
    return is_same;
}

/* Returns whether it leads each of the two to another file. */
static bool compare_part(const struct dataset_pair *pair, size_t index, bool *has_warned)
{
    struct virtual_part a = virtual_part_at(&pair->a, index), b = virtual_part_at(&pair->b, index);
    const struct source *first = pair->a.object->source, *second = pair->b.object->source;
    enum whereabouts whereabouts = LEADS_TO_SAME;
    if (!g_str_equal(a.file, b.file) || !g_str_equal(a.dataset, b.dataset))
        differs("mapping %zu is from %s in %s in the first file, and from %s in %s in the second",
                index, a.dataset, a.file, b.dataset, b.file);
    else if (!same_part_space(H5Pget_virtual_vspace, pair, index) ||
             !same_part_space(H5Pget_virtual_srcspace, pair, index))
        differs("mapping %zu, from %s in %s, selects other values", index, a.dataset, a.file);
    else
        whereabouts = find_from_both(first, second, a.file);

    if (whereabouts == LEADS_ONLY_FROM_FIRST || whereabouts == LEADS_ONLY_FROM_SECOND) {
        turn_to_file((whereabouts == LEADS_ONLY_FROM_FIRST ? second : first)->name);
        give_up("its source %s is not found, as it is from the other file's folder; put them in "
                "one folder, or set HDF5_VDS_PREFIX",
                a.file);
    }
    if (whereabouts == LEADS_NOWHERE && !*has_warned)
        tell(REMARK_WARNING, current_subject(),
             "its source %s is missing, so both files give the fill value there", a.file);
    *has_warned |= whereabouts == LEADS_NOWHERE;
    free_all(a.file, a.dataset, b.file, b.dataset);
    return whereabouts == LEADS_TO_OTHERS;
}

/* The same parts of the same files are the same values. Returns whether those must be read. */
static bool compare_mappings(struct dataset_pair *pair)
{
    size_t count = virtual_part_count(&pair->a), other = virtual_part_count(&pair->b);
    if (count != other)
        differs("it has %zu virtual mapping%s in the first file and %zu in the second", count,
                plural(count), other);
    bool must_read = false, has_warned = false;
    for (size_t i = 0; count == other && i < count; i++) {
        must_read |= compare_part(pair, i, &has_warned);
        note_progress(0);
    }
    if (!must_read)
        return false;
    contents_reshape(&pair->a.contents, must(H5Dget_space(pair->a.id)));
    contents_reshape(&pair->b.contents, must(H5Dget_space(pair->b.id)));
    return compare_contents(&pair->a.contents, &pair->b.contents);
}

static void compare_all_values(struct dataset_pair *pair)
{
    struct dataset *a = &pair->a, *b = &pair->b;
    if ((a->storage == HDF5_VIRTUAL) != (b->storage == HDF5_VIRTUAL)) {
        differs("it is virtual only in the %s file",
                a->storage == HDF5_VIRTUAL ? "first" : "second");
        return;
    }
    if ((a->storage == HDF5_VIRTUAL && !compare_mappings(pair)) || a->contents.count == 0)
        return;
    dataset_list_chunks(a);
    dataset_list_chunks(b);
    (are_stored_alike(a, b) ? compare_stored : compare_decoded)(pair);
    tell_mismatches(&pair->values, "value");
    tell_mismatches(&pair->chunks, "stored chunk");
}

void compare_datasets(struct object *first, struct object *second)
{
    struct dataset_pair pair = {dataset_open(first), dataset_open(second), .in_a = NULL};
    if (compare_filters(pair.a.creation, pair.b.creation) == FILTERS_DIFFER) {
        g_autofree char *a = name_filters(pair.a.creation), *b = name_filters(pair.b.creation);
        is_stored_otherwise("it has %s in the first file and %s in the second", a, b);
    }
    if ((pair.a.storage == HDF5_EXTERNAL) != (pair.b.storage == HDF5_EXTERNAL))
        is_stored_otherwise("only one file keeps its values in external files");
    if (compare_contents(&pair.a.contents, &pair.b.contents)) {
        compare_fill_values(&pair);
        compare_all_values(&pair);
    }
    free_all(pair.in_a, pair.in_b);
    dataset_close(&pair.a);
    dataset_close(&pair.b);
}
