/* Looks for the shape of chunk with the best estimate. That one is then put to a trial. */
#include "analyzer/formats/hdf5/advice/search.h"

enum {
    MOST_ACCESSES = 16384, /* of a trace's; the first stand for the rest */
    MOST_STARTS = 4,       /* taken from the selections' own shapes */
    CHUNKS_IN_A_SEARCH = 30000000,
    REACH = 3, /* rungs of a ladder in one move */
};

static void find_accesses(struct search *search)
{
    const struct trial *trial = search->trial;
    struct access next = {0};
    bool is_ours = false;
    FOR_EACH_STEP(step, trial->script)
    {
        if (step->kind == STEP_OBJECT) {
            const struct hdf5_entry *entry =
                g_hash_table_lookup(trial->map->entries, step_text(step));
            is_ours =
                search->dataset == (entry && entry->kind != HDF5_ALIAS
                                        ? entry->dataset
                                        : hdf5_find_dataset(trial->map, "", step_text(step), NULL));
        }
        next.opens_file |= step->kind == STEP_OPEN;
        next.opens_dataset |= step->kind == STEP_OPEN || (step->kind == STEP_REOPEN && is_ours);
        if (step->kind != STEP_READ || !is_ours)
            continue;
        next.spans = step->spans;
        if (g_array_append_val(search->accesses, next)->len == MOST_ACCESSES)
            return;
        next = (struct access){0};
    }
}

static double score_of(struct search *search, const uint64_t *shape)
{
    g_autoptr(GBytes) key = g_bytes_new(shape, search->dataset->rank * sizeof *shape);
    double *score = g_hash_table_lookup(search->scores, key);
    if (!score) {
        score = on_heap((double){estimate_seconds(search, shape)});
        g_hash_table_insert(search->scores, g_bytes_ref(key), score);
    }
    return *score;
}

static uint64_t rung_near(const GArray *ladder, uint64_t extent, int rungs)
{
    const uint64_t *all = (const uint64_t *)ladder->data, *here = last_starting_by(ladder, extent);
    return rungs ? all[CLAMP((here ? here - all : 0) + rungs, 0, (ptrdiff_t)ladder->len - 1)]
                 : extent;
}

/* Moves along two axes at once, so that one can grow as another shrinks. False at the bottom. */
static bool improve(struct search *search, struct rechunking *best, unsigned first, unsigned second)
{
    const struct rechunking from = *best;
    bool has_moved = false;
    for (int one = -REACH; one <= REACH; one++) {
        for (int other = -REACH; other <= REACH && search->chunks_left > 0; other++) {
            struct rechunking next = from;
            next.shape[second] = rung_near(search->ladders[second], from.shape[second], other);
            next.shape[first] = rung_near(search->ladders[first], from.shape[first], one);
            uint64_t bytes = bytes_of_chunk(search->dataset, next.shape);
            if (bytes >= search->least_bytes && bytes <= search->most_bytes &&
                score_of(search, next.shape) < score_of(search, best->shape)) {
                *best = next;
                has_moved = true;
            }
        }
    }
    return has_moved;
}

static void descend(struct search *search, struct rechunking from, struct rechunking *best)
{
    unsigned rank = search->dataset->rank;
    fit_shape(search->dataset, search->least_bytes, search->most_bytes, from.shape);
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (unsigned first = 0; first < rank; first++)
            for (unsigned second = first + (rank > 1); second < rank; second++)
                has_moved |= improve(search, &from, first, second);
    }
    if (!best->dataset || score_of(search, from.shape) < score_of(search, best->shape))
        *best = from;
}

/* Multiples of `unit` that cut the axis into nearly equal parts; and the selections' extents. */
static GArray *ladder_for(const struct search *search, unsigned axis, uint64_t unit,
                          guint selections)
{
    uint64_t length = search->dataset->axes[axis].length, units = divide_up(length, unit);
    g_autoptr(GArray) extents = array_of(uint64_t);
    array_add(extents, MIN(unit, length));
    for (uint64_t parts = 1; parts < units; parts = capped_sum(parts, MAX(1, parts / 5 * 2)))
        array_add(extents, MIN(length, capped_product(unit, divide_up(units, parts))));
    for (guint i = 0; i < selections; i++)
        array_add(extents, reach_of(g_array_index(search->accesses, struct access, i).spans[axis]));
    g_array_sort(extents, compare_by_start);
    GArray *ladder = array_of(uint64_t);
    FOR_EACH(const uint64_t, extent, extents)
        if (ladder->len == 0 || extent[-1] != *extent)
            g_array_append_val(ladder, *extent);
    return ladder;
}

struct rechunking best_rechunking(const struct trial *trial, const struct wanted *row,
                                  const struct thresholds *limits,
                                  const struct library_facts *library)
{
    const struct hdf5_dataset *dataset = row->dataset;
    g_autoptr(GArray) accesses = array_of(struct access);
    g_autoptr(GHashTable) scores =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    /* libhdf5 reads an unfiltered chunk that its cache cannot hold in as many pieces as it has
     * rows. */
    uint64_t most =
        dataset->is_filtered ? limits->max_chunk : MIN(limits->max_chunk, library->chunk_cache);
    /* Any part of a chunk may have been the one wanted, so only whole chunks can be joined. */
    most = row->is_by_chunks ? MAX(most, dataset->chunk_bytes) : most;
    struct search search = {trial, dataset,  library,          MIN(limits->min_chunk, most / 2),
                            most,  accesses, .scores = scores, .chunks_left = CHUNKS_IN_A_SEARCH};
    find_accesses(&search);
    struct rechunking best = {0}, from = {.dataset = dataset};
    if (accesses->len == 0)
        return best;
    guint selections = row->is_by_chunks ? 0 : MIN(accesses->len, MOST_STARTS);
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        search.ladders[axis] = ladder_for(
            &search, axis, row->is_by_chunks ? dataset->axes[axis].chunk : 1, selections);

    chunk_shape_of(dataset, from.shape);
    descend(&search, from, &best);
    for (guint i = 0; i < selections; i++) {
        for (unsigned axis = 0; axis < dataset->rank; axis++)
            from.shape[axis] = reach_of(g_array_index(accesses, struct access, i).spans[axis]);
        descend(&search, from, &best);
    }
    for (unsigned axis = 0; axis < dataset->rank; axis++)
        g_array_unref(search.ladders[axis]);
    return best;
}
