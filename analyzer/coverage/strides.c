/*
 * Runs wait in a heap. While the same runs stay under way their pattern repeats, so one period is
 * taken load by load and the rest are multiplied out.
 */
#include "analyzer/coverage/coverage.h"

enum {
    MOST_COMPARED = 256, /* runs that a new one is held against */
    FEWEST_PERIODS = 4,  /* that are worth measuring one of */
};

/* A union before and after one period. */
struct mark {
    struct range_union *covered;
    struct {
        uint64_t bytes, ranges, end;
    } before, after;
};

#define run_at(strides, i) (&g_array_index((strides)->heap, struct strided_run, i))
#define mark_at(strides, i) (&g_array_index((strides)->marks, struct mark, i))

void strides_init(struct strides *strides, uint64_t steps)
{
    *strides = (struct strides){
        .heap = array_of(struct strided_run), .marks = array_of(struct mark), .steps_left = steps};
}

void strides_clear(struct strides *strides)
{
    free_all(strides->heap, strides->marks);
}

static void settle_top(struct strides *strides)
{
    struct strided_run run = *run_at(strides, 0);
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < strides->heap->len; at = child) {
        if (child + 1 < strides->heap->len)
            child += run_at(strides, child + 1)->start < run_at(strides, child)->start;
        if (run_at(strides, child)->start >= run.start)
            break;
        *run_at(strides, at) = *run_at(strides, child);
    }
    *run_at(strides, at) = run;
}

/*
 * Nested loops go over the same column again and again. A run that goes the way of a new one is
 * about to load at its start, and so is among the heap's first.
 */
static bool extend_twin(struct strides *strides, size_t at, const struct strided_run *run,
                        unsigned *tries)
{
    if (at >= strides->heap->len || run_at(strides, at)->start != run->start ||
        ++*tries > MOST_COMPARED)
        return false;
    struct strided_run *other = run_at(strides, at);
    if (other->covered != run->covered || other->step != run->step || other->length != run->length)
        return extend_twin(strides, 2 * at + 1, run, tries) ||
               extend_twin(strides, 2 * at + 2, run, tries);
    other->left = MAX(other->left, run->left);
    return true;
}

void strides_add(struct strides *strides, struct strided_run run)
{
    if (extend_twin(strides, 0, &run, &(unsigned){0}))
        return;
    size_t at = strides->heap->len;
    g_array_set_size(strides->heap, at + 1);
    for (; at > 0 && run.start < run_at(strides, (at - 1) / 2)->start; at = (at - 1) / 2)
        *run_at(strides, at) = *run_at(strides, (at - 1) / 2);
    *run_at(strides, at) = run;
}

static void give_up(struct strides *strides)
{
    strides->gave_up = true;
    g_array_set_size(strides->heap, 0);
}

static void take_load(struct strides *strides)
{
    struct strided_run *run = run_at(strides, 0);
    for (struct range_union *covered = run->covered; covered; covered = covered->parent)
        union_add(covered, run->start, run->length);
    run->start += run->step;
    if (--run->left == 0)
        g_array_remove_index_fast(strides->heap, 0);
    if (strides->heap->len > 1)
        settle_top(strides);
    if (strides->steps_left-- == 0)
        give_up(strides);
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}

/* UINT64_MAX if it is longer. Sets *horizon to the last load of the run that ends first. */
static uint64_t find_period(const struct strides *strides, uint64_t *horizon)
{
    uint64_t period = 1;
    *horizon = UINT64_MAX;
    FOR_EACH(const struct strided_run, run, strides->heap) {
        *horizon = MIN(*horizon, run->start + (uint64_t)run->step * (run->left - 1));
        if (period != run->step && period != UINT64_MAX &&
            __builtin_mul_overflow(period / greatest_common_divisor(period, run->step), run->step,
                                   &period))
            period = UINT64_MAX;
    }
    return period;
}

static bool can_afford(const struct strides *strides, uint64_t span)
{
    uint64_t left = strides->steps_left;
    FOR_EACH(struct strided_run, run, strides->heap)
        if (__builtin_sub_overflow(left, span / run->step, &left))
            return false;
    return true;
}

/* Marks every union that the runs add to, some more than once. */
static void mark_unions(struct strides *strides)
{
    g_array_set_size(strides->marks, 0);
    for (unsigned i = 0; i < strides->heap->len; i++) {
        struct range_union *covered = run_at(strides, i)->covered;
        if (i > 0 && covered == run_at(strides, i - 1)->covered)
            continue;
        for (; covered; covered = covered->parent) {
            struct mark mark = {covered, .before = {covered->bytes, covered->ranges, covered->end}};
            g_array_append_val(strides->marks, mark);
        }
    }
}

/*
 * After one period, a union that moved on by exactly that much will do the same again. One that
 * stood still lies under a longer range, and will until that ends. Any other is still settling.
 */
static uint64_t count_like_periods(struct strides *strides, uint64_t position, uint64_t period,
                                   uint64_t limit)
{
    g_assert(period > 0);
    FOR_EACH(struct mark, mark, strides->marks) {
        const struct range_union *covered = mark->covered;
        mark->after = (typeof(mark->after)){covered->bytes, covered->ranges, covered->end};
        uint64_t moved = covered->end - mark->before.end;
        if (moved == 0 && covered->end >= position + period)
            limit = MIN(limit, covered->end - period);
        else if (moved != period || mark->before.end == 0)
            return 0;
    }
    return (limit - position) / period;
}

static void skip_periods(struct strides *strides, uint64_t limit)
{
    uint64_t horizon, period = find_period(strides, &horizon), position = run_at(strides, 0)->start;
    if (!can_afford(strides, MIN(period, horizon - position)))
        give_up(strides);
    limit = MIN(limit, horizon);
    if (strides->gave_up || period > (limit - position) / FEWEST_PERIODS)
        return;
    mark_unions(strides);
    for (position += period; strides_next_start(strides) < position;)
        take_load(strides);

    uint64_t times = count_like_periods(strides, position, period, limit);
    for (unsigned i = 0; times && i < strides->marks->len; i++) {
        const struct mark *mark = mark_at(strides, i);
        mark->covered->bytes = mark->after.bytes + times * (mark->after.bytes - mark->before.bytes);
        mark->covered->ranges =
            mark->after.ranges + times * (mark->after.ranges - mark->before.ranges);
        mark->covered->end = mark->after.end + times * (mark->after.end - mark->before.end);
    }
    for (unsigned i = 0; times && i < strides->heap->len; i++) {
        run_at(strides, i)->start += times * period;
        run_at(strides, i)->left -= times * period / run_at(strides, i)->step;
    }
}

/* Looking for a period costs a pass over the heap, so it waits for as many loads. */
void strides_take_before(struct strides *strides, uint64_t limit)
{
    for (size_t taken = 0; strides_next_start(strides) < limit; taken++) {
        if (taken <= 2 * (size_t)strides->heap->len + 4) {
            take_load(strides);
        } else {
            skip_periods(strides, limit);
            taken = 0;
        }
    }
}
