/*
 * Visits a file's accesses in order of offset. Strided runs wait in a heap; while the same runs
 * stay active their pattern repeats, so one period is measured and the rest are multiplied out.
 */
#include "analyzer/coverage/coverage.h"

#include "analyzer/base/progress.h"

enum {
    PROGRESS_STEP = 1 << 16,
    MOST_COMPARED = 256, /* runs that a new one is held against */
};

struct active_run {
    uint64_t offset; /* of its next load */
    uint64_t length;
    uint32_t step, left;
    struct coverage *row;
};

struct walk {
    struct sweep *sweep;
    GArray *heap; /* struct active_run, least offset first */
    unsigned next_cell;
    uint64_t bytes_before_cell;
};

#define run_at(walk, i) (&g_array_index((walk)->heap, struct active_run, i))

/* Ranges arrive in order of offset, and are not empty. */
static inline void cover(struct coverage *coverage, uint64_t offset, uint64_t length)
{
    struct extent_union *covered = &coverage->covered;
    uint64_t end = MAX(offset + length, covered->end);
    covered->ranges += (offset > covered->end) | (covered->end == 0);
    covered->bytes += end - MAX(offset, covered->end);
    covered->end = end;
}

static inline void name_read(struct coverage *coverage, const struct access *read)
{
    coverage->distinct_reads +=
        (read->offset != coverage->last_read_offset) | (read->length != coverage->last_read_length);
    coverage->last_read_offset = read->offset;
    coverage->last_read_length = read->length;
}

static inline struct coverage *enter_file(struct coverage *coverage, const void *file)
{
    if (coverage->file != file) {
        coverage->file = file;
        coverage->covered.end = 0;
        coverage->last_read_length = UINT64_MAX;
    }
    return coverage;
}

static inline void cover_all(struct sweep *sweep, struct coverage *row, uint64_t offset,
                             uint64_t length, bool is_load)
{
    cover(row, offset, length);
    cover(&sweep->file, offset, length);
    if (is_load)
        cover(&sweep->loads, offset, length);
}

static void sink(struct walk *walk, size_t at)
{
    struct active_run run = *run_at(walk, at);
    for (size_t child; (child = 2 * at + 1) < walk->heap->len; at = child) {
        if (child + 1 < walk->heap->len)
            child += run_at(walk, child + 1)->offset < run_at(walk, child)->offset;
        if (run_at(walk, child)->offset >= run.offset)
            break;
        *run_at(walk, at) = *run_at(walk, child);
    }
    *run_at(walk, at) = run;
}

/*
 * Nested loops go over the same column again and again. An active run that goes the way of a new
 * one is about to load at its offset, and so is among the heap's first.
 */
static bool extend_twin(struct walk *walk, size_t at, const struct active_run *run, unsigned *tries)
{
    if (at >= walk->heap->len || run_at(walk, at)->offset != run->offset ||
        ++*tries > MOST_COMPARED)
        return false;
    struct active_run *other = run_at(walk, at);
    if (other->row != run->row || other->step != run->step || other->length != run->length)
        return extend_twin(walk, 2 * at + 1, run, tries) ||
               extend_twin(walk, 2 * at + 2, run, tries);
    other->left = MAX(other->left, run->left);
    return true;
}

static void activate(struct walk *walk, struct active_run run)
{
    if (extend_twin(walk, 0, &run, &(unsigned){0}))
        return;
    size_t at = walk->heap->len;
    g_array_set_size(walk->heap, at + 1);
    for (; at > 0 && run.offset < run_at(walk, (at - 1) / 2)->offset; at = (at - 1) / 2)
        *run_at(walk, at) = *run_at(walk, (at - 1) / 2);
    *run_at(walk, at) = run;
}

static bool has_load_before(const struct walk *walk, uint64_t limit)
{
    return walk->heap->len && run_at(walk, 0)->offset < limit;
}

static void take_load(struct walk *walk)
{
    struct active_run *run = run_at(walk, 0);
    cover_all(walk->sweep, run->row, run->offset, run->length, true);
    run->offset += run->step;
    if (--run->left == 0)
        g_array_remove_index_fast(walk->heap, 0);
    if (walk->heap->len > 1)
        sink(walk, 0);
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Lowers *limit to the first run's last load. Returns 0 if too few periods fit before that. */
static uint64_t find_period(const struct walk *walk, uint64_t *limit)
{
    uint64_t period = 1;
    for (unsigned i = 0; i < walk->heap->len; i++) {
        const struct active_run *run = run_at(walk, i);
        *limit = MIN(*limit, run->offset + (uint64_t)run->step * (run->left - 1));
        if (period != run->step &&
            __builtin_mul_overflow(period / greatest_common_divisor(period, run->step), run->step,
                                   &period))
            return 0;
    }
    return period <= (*limit - run_at(walk, 0)->offset) / 4 ? period : 0;
}

/* The rows of the active runs, some more than once, and then the file's two. */
static struct coverage *affected(struct walk *walk, unsigned index)
{
    if (index < walk->heap->len)
        return run_at(walk, index)->row;
    return index == walk->heap->len ? &walk->sweep->file : &walk->sweep->loads;
}

/*
 * After one period, a union that moved on by exactly that much will do the same again. One that
 * stood still lies under a longer range, and will until that ends. Any other is still settling.
 */
static uint64_t count_like_periods(struct walk *walk, uint64_t position, uint64_t period,
                                   uint64_t limit)
{
    for (unsigned i = 0; i < walk->heap->len + 2; i++) {
        const struct coverage *coverage = affected(walk, i);
        uint64_t end = coverage->covered.end, moved = end - coverage->period_start.end;
        if (moved == 0 && end >= position + period)
            limit = MIN(limit, end - period);
        else if (moved != period || coverage->period_start.end == 0)
            return 0;
    }
    return (limit - position) / period;
}

static void skip_periods(struct walk *walk, uint64_t limit)
{
    uint64_t period = find_period(walk, &limit);
    if (!period)
        return;
    for (unsigned i = 0; i < walk->heap->len + 2; i++)
        affected(walk, i)->period_start = affected(walk, i)->covered;
    uint64_t position = run_at(walk, 0)->offset + period;
    while (has_load_before(walk, position))
        take_load(walk);

    uint64_t times = count_like_periods(walk, position, period, limit);
    for (unsigned i = 0; i < walk->heap->len + 2; i++) {
        struct coverage *coverage = affected(walk, i);
        struct extent_union *now = &coverage->covered, before = coverage->period_start;
        now->bytes += times * (now->bytes - before.bytes);
        now->ranges += times * (now->ranges - before.ranges);
        now->end += times * (now->end - before.end);
        coverage->period_start = *now;
    }
    for (unsigned i = 0; i < walk->heap->len; i++) {
        run_at(walk, i)->offset += times * period;
        run_at(walk, i)->left -= times * period / run_at(walk, i)->step;
    }
}

/* Looking for a period costs a pass over the heap, so it waits for as many loads. */
static void take_loads_before(struct walk *walk, uint64_t limit)
{
    for (size_t taken = 0; has_load_before(walk, limit); taken++) {
        if (taken <= 2 * (size_t)walk->heap->len + 4) {
            take_load(walk);
        } else {
            skip_periods(walk, limit);
            taken = 0;
        }
    }
}

/* Only the latest range can reach past a boundary that the sweep has come to. */
static void close_cell(struct walk *walk)
{
    struct sweep *sweep = walk->sweep;
    bool is_last = walk->next_cell + 1 == sweep->cell_count;
    uint64_t boundary = is_last ? UINT64_MAX : (walk->next_cell + 1) * sweep->cell_size;
    take_loads_before(walk, boundary);
    const struct extent_union *covered = &sweep->file.covered;
    uint64_t before = covered->bytes - (covered->end > boundary ? covered->end - boundary : 0);
    sweep->cells[walk->next_cell++] = before - walk->bytes_before_cell;
    walk->bytes_before_cell = before;
}

static void take_run(struct walk *walk, const struct accesses *accesses,
                     const struct access *access, struct coverage *row)
{
    struct access_run run = g_array_index(accesses->runs, struct access_run, access->length);
    if (run.count == 1)
        cover_all(walk->sweep, row, access->offset, run.length,
                  access_kind(access) == ACCESS_LOAD_RUN);
    else
        activate(walk, (struct active_run){access->offset, run.length, run.step, run.count, row});
}

void coverage_sweep(struct accesses *accesses, struct sweep *sweep)
{
    g_autoptr(GArray) heap = g_array_new(FALSE, FALSE, sizeof(struct active_run));
    struct walk walk = {.sweep = sweep, .heap = heap};
    accesses_sort(accesses->items, accesses->count);
    enter_file(&sweep->file, accesses);
    enter_file(&sweep->loads, accesses);

    for (size_t i = 0; i < accesses->count; i++) {
        const struct access *access = &accesses->items[i];
        if (i % PROGRESS_STEP == 0)
            progress_update(sweep->progress + i);
        while (walk.next_cell + 1 < sweep->cell_count &&
               access->offset >= (walk.next_cell + 1) * sweep->cell_size)
            close_cell(&walk);
        if (has_load_before(&walk, access->offset))
            take_loads_before(&walk, access->offset);

        struct coverage *row = enter_file(&sweep->rows[access_row(access)], accesses);
        enum access_kind kind = access_kind(access);
        if (kind == ACCESS_READ || kind == ACCESS_READ_NAME) {
            name_read(row, access);
            name_read(&sweep->file, access);
        }
        if (kind >= ACCESS_READ_RUN)
            take_run(&walk, accesses, access, row);
        else if (kind != ACCESS_READ_NAME && access->length)
            cover_all(sweep, row, access->offset, access->length, kind == ACCESS_LOAD);
    }
    while (walk.next_cell < sweep->cell_count)
        close_cell(&walk);
    take_loads_before(&walk, UINT64_MAX);
}
