/*
 * Tracks lie one after another, a byte apart, so that one sort and one walk serve all. Those that
 * no longer fit in 64 bits start a new space, which has a sorter of its own.
 */
#include "analyzer/coverage/coverage.h"

#include "analyzer/scan/scan.h"

enum {
    LONGEST_RUN_TO_EXPAND = 3,
    SPARE_INLETS = 4,
    RANGE_IS_RUN = 4, /* one more role */
    RANGE_ROLE_BITS = 3,
};

/* What does not fit in a key. The key of such a run has its count, and this number for a tag. */
struct run_shape {
    uint64_t length;
    uint32_t step, tag;
    uint32_t number;
};

struct coverage {
    const struct trace *trace;
    GPtrArray *tracks, *sorters;
    uint64_t room; /* in the last space */
    GMutex lock;
    GPtrArray *shapes;
    GHashTable *shape_set;
};

struct walk {
    struct coverage *coverage;
    struct range_union **unions;
    struct range_union all;   /* since the current track began */
    struct range_union again; /* likewise, where ranges overlap */
    struct strides strides;
    unsigned space, track;
    size_t cell;
    uint64_t boundary, bytes_before_cell; /* the boundary ends the cell or the track */
    uint64_t again_before_cell;
};

static guint hash_shape(const void *data)
{
    const struct run_shape *shape = data;
    return ((shape->length << 32 | shape->step) * 0x9e3779b97f4a7c15 >> 32) + shape->tag;
}

static gboolean same_shape(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct run_shape, number)) == 0;
}

struct coverage *coverage_new(const struct trace *trace)
{
    return on_heap((struct coverage){.trace = trace,
                                     .tracks = g_ptr_array_new(),
                                     .sorters = pointers_freed_by(sorter_free),
                                     .shapes = pointers_freed_by(g_free),
                                     .shape_set = g_hash_table_new(hash_shape, same_shape)});
}

void coverage_free(struct coverage *coverage)
{
    free_all(coverage->tracks, coverage->sorters, coverage->shapes, coverage->shape_set, coverage);
}

void coverage_add_track(struct coverage *coverage, struct track *track)
{
    uint64_t size = MIN(track->file->reach, UINT64_MAX - 1) + 1;
    if (size > coverage->room) {
        g_ptr_array_add(coverage->sorters, sorter_new());
        coverage->room = UINT64_MAX;
    }
    track->space = coverage->sorters->len - 1;
    track->base = UINT64_MAX - coverage->room;
    coverage->room -= size;
    g_ptr_array_add(coverage->tracks, track);
}

struct coverage_inlet coverage_inlet_open(struct coverage *coverage)
{
    /* The spare ones keep different cores' inlets out of one cache line. */
    struct sorter_inlet *spaces =
        g_new0(struct sorter_inlet, coverage->sorters->len + SPARE_INLETS);
    for (unsigned i = 0; i < coverage->sorters->len; i++)
        spaces[i].sorter = coverage->sorters->pdata[i];
    return (struct coverage_inlet){.coverage = coverage, .spaces = spaces};
}

void coverage_inlet_close(struct coverage_inlet *inlet)
{
    for (unsigned i = 0; inlet->spaces && i < inlet->coverage->sorters->len; i++)
        sorter_inlet_close(&inlet->spaces[i]);
    g_clear_pointer(&inlet->spaces, g_free);
}

static const struct run_shape *find_shape(struct coverage *coverage, struct run_shape shape)
{
    MUTEX_HELD(&coverage->lock);
    struct run_shape *known = g_hash_table_lookup(coverage->shape_set, &shape);
    if (known)
        return known;
    shape.number = coverage->shapes->len;
    g_assert(shape.number < TAG_LIMIT);
    known = on_heap(shape);
    g_ptr_array_add(coverage->shapes, known);
    g_hash_table_add(coverage->shape_set, known);
    return known;
}

static inline struct sort_key key_of(uint64_t position, uint32_t length, uint32_t tag,
                                     unsigned roles)
{
    return (struct sort_key){position, (uint64_t)length << 32 | tag << RANGE_ROLE_BITS | roles};
}

static void add_large(struct coverage_inlet *inlet, const struct track *track, struct accesses run,
                      uint32_t tag, unsigned roles)
{
    struct sorter_inlet *keys = &inlet->spaces[track->space];
    if (roles & RANGE_IS_READ)
        sorter_inlet_add(keys, key_of(track->base + run.offset, MIN(run.length, UINT32_MAX), tag,
                                      RANGE_IS_READ));
    if (!(roles & RANGE_COVERS))
        return;
    if (run.step <= run.length)
        run =
            (struct accesses){run.offset, (uint64_t)run.step * (run.count - 1) + run.length, 1, 1};
    if (run.count <= LONGEST_RUN_TO_EXPAND && run.length <= UINT32_MAX) {
        for (uint64_t i = 0; i < run.count; i++)
            sorter_inlet_add(keys, key_of(track->base + run.offset + i * run.step, run.length, tag,
                                          RANGE_COVERS));
        return;
    }
    struct run_shape shape = {run.length, run.step, tag, 0};
    if (!inlet->last_shape || !same_shape(inlet->last_shape, &shape))
        inlet->last_shape = find_shape(inlet->coverage, shape);
    sorter_inlet_add(
        keys, key_of(track->base + run.offset, run.count, inlet->last_shape->number, RANGE_IS_RUN));
}

void coverage_add(struct coverage_inlet *inlet, const struct track *track,
                  const struct accesses *all, size_t count, uint32_t tag, unsigned roles)
{
    struct sorter_inlet *keys = &inlet->spaces[track->space];
    const uint64_t base = track->base;
    FOR_EACH_IN(one, all, count)
        if (one->count == 1 && one->length <= UINT32_MAX)
            sorter_inlet_add(keys, key_of(base + one->offset, one->length, tag, roles));
        else
            add_large(inlet, track, *one, tag, roles);
}

/* The current one, or NULL after the last of its space. */
static struct track *track_of(const struct walk *walk)
{
    const GPtrArray *tracks = walk->coverage->tracks;
    struct track *track = walk->track < tracks->len ? tracks->pdata[walk->track] : NULL;
    return track && track->space == walk->space ? track : NULL;
}

static void find_boundary(struct walk *walk)
{
    const struct track *track = track_of(walk);
    uint64_t end = MIN(track->file->reach, UINT64_MAX - 1) + 1;
    walk->boundary =
        track->base + (walk->cell < track->cell_count ? MIN(track->cells[walk->cell], end) : end);
}

/* Only the latest range can reach past a boundary that the walk has come to. */
static void pass_boundary(struct walk *walk)
{
    struct track *track = track_of(walk);
    struct range_union *all = &walk->all;
    strides_take_before(&walk->strides, walk->boundary);
    if (walk->strides.gave_up)
        return;
    if (walk->cell < track->cell_count) {
        uint64_t before = all->bytes - (MAX(all->end, walk->boundary) - walk->boundary);
        uint64_t again =
            walk->again.bytes - (MAX(walk->again.end, walk->boundary) - walk->boundary);
        if (track->cells_again)
            track->cells_again[walk->cell] = again - walk->again_before_cell;
        walk->again_before_cell = again;
        track->cells[walk->cell++] = before - walk->bytes_before_cell;
        walk->bytes_before_cell = before;
    } else {
        track->unique_bytes = all->bytes;
        track->ranges = all->ranges;
        track->distinct_reads = all->distinct_reads;
        all->bytes = all->ranges = all->distinct_reads = walk->bytes_before_cell = walk->cell = 0;
        walk->again = (struct range_union){0};
        walk->again_before_cell = 0;
        walk->track++;
    }
    if (track_of(walk))
        find_boundary(walk);
}

/* Makes a union that is met for the first time in this space ready, and its ancestors. */
static void enter_space(struct walk *walk, struct range_union *covered)
{
    for (; covered; covered = covered->parent) {
        if (covered->space != walk->space + 1) {
            covered->end = 0;
            covered->last_read_start = UINT64_MAX;
            covered->last_read_length = UINT32_MAX;
        }
        covered->space = walk->space + 1;
        if (!covered->parent && covered != &walk->all)
            covered->parent = &walk->all;
    }
}

static inline struct range_union *union_of(struct walk *walk, uint32_t tag)
{
    struct range_union *covered = tag == NO_TAG ? &walk->all : walk->unions[tag];
    if (covered->space != walk->space + 1)
        enter_space(walk, covered);
    return covered;
}

static inline void add_range(struct range_union *covered, uint64_t start, uint64_t length,
                             unsigned roles)
{
    if (roles & RANGE_COVERS && length)
        union_add(covered, start, length);
    if (roles & RANGE_IS_READ) {
        covered->distinct_reads += ((start ^ covered->last_read_start) |
                                    ((uint32_t)length ^ covered->last_read_length)) != 0;
        covered->last_read_start = start;
        covered->last_read_length = length;
    }
}

static void take_run(struct walk *walk, struct sort_key key)
{
    const struct run_shape *shape =
        walk->coverage->shapes->pdata[(uint32_t)key.minor >> RANGE_ROLE_BITS];
    strides_add(&walk->strides, (struct strided_run){key.major, shape->length, shape->step,
                                                     key.minor >> 32, union_of(walk, shape->tag)});
}

/* Takes plain ranges that start before `limit`, with the last union of all in registers. */
G_GNUC_NO_INLINE static const struct sort_key *take_ranges(struct walk *walk, uint64_t limit,
                                                           const struct sort_key *key,
                                                           const struct sort_key *end)
{
    struct range_union all = walk->all;
    const bool counts_again = track_of(walk)->cells_again;
    do {
        uint64_t start = key->major, length = key->minor >> 32;
        uint32_t roles = key->minor;
        for (struct range_union *covered = union_of(walk, roles >> RANGE_ROLE_BITS);
             covered != &walk->all; covered = covered->parent)
            add_range(covered, start, length, roles);
        if (counts_again && roles & RANGE_COVERS && length && start < all.end)
            union_add(&walk->again, start, MIN(length, all.end - start));
        add_range(&all, start, length, roles);
    } while (++key < end && key->major < limit && !(key->minor & RANGE_IS_RUN));
    walk->all = all;
    return key;
}

static bool take_keys(void *context, const struct sort_key *keys, size_t count)
{
    struct walk *walk = context;
    for (const struct sort_key *key = keys; key < keys + count;) {
        while (key->major >= walk->boundary && walk->boundary < UINT64_MAX &&
               !walk->strides.gave_up)
            pass_boundary(walk);
        strides_take_before(&walk->strides, key->major);
        if (walk->strides.gave_up)
            return false;
        if (key->minor & RANGE_IS_RUN)
            take_run(walk, *key++);
        else
            key = take_ranges(walk, MIN(walk->boundary, strides_next_start(&walk->strides)), key,
                              keys + count);
    }
    return true;
}

bool coverage_finish(struct coverage *coverage, struct range_union **unions, GError **error)
{
    struct walk walk = {.coverage = coverage, .unions = unions};
    bool was_sorted = true;
    strides_init(&walk.strides, scan_step_limit(coverage->trace));
    for (; was_sorted && track_of(&walk) && !walk.strides.gave_up; walk.space++) {
        enter_space(&walk, &walk.all);
        find_boundary(&walk);
        was_sorted = sorter_drain(coverage->sorters->pdata[walk.space], take_keys, &walk, error);
        while (was_sorted && track_of(&walk) && !walk.strides.gave_up)
            pass_boundary(&walk);
    }
    strides_clear(&walk.strides);
    if (!was_sorted || !walk.strides.gave_up)
        return was_sorted;
    const struct track *track = coverage->tracks->pdata[walk.track];
    g_autofree char *cause =
        g_strdup_printf("runs of loads with unrelated strides overlap in %s", track->file->path);
    return fail_step_limit(error, coverage->trace, cause);
}
