#include "analyzer/streams/ib_trace/reading.h"

/* Twins are logged back to back. Further apart, only a common request or value makes them so. */
#define BACK_TO_BACK_NS 5000000
#define FURTHEST_TWIN_NS 1000000000
#define PRINTED_PRECISION_MS 0.001

static const int NEIGHBOURS_SEARCHED = 16;

static int compare_times(const void *a, const void *b)
{
    const struct ib_sample *first = *(void *const *)a, *second = *(void *const *)b;
    return COMPARE(first->written_ns, second->written_ns);
}

static int64_t distance_ns(const struct ib_sample *a, const struct ib_sample *b)
{
    return ABS(a->written_ns - b->written_ns);
}

static bool could_be_twins(const struct ib_sample *structured, const struct ib_sample *other)
{
    if (other->structured || other->twinned || distance_ns(structured, other) > FURTHEST_TWIN_NS)
        return false;
    if (structured->request && other->request)
        return structured->request == other->request;
    return distance_ns(structured, other) <= BACK_TO_BACK_NS ||
           fabs(structured->ms - other->ms) <= PRINTED_PRECISION_MS;
}

static void mark_nearest_twin(struct ib_sample **by_time, size_t count, size_t index)
{
    struct ib_sample *sample = by_time[index], *nearest = NULL;
    size_t end = MIN(count, index + NEIGHBOURS_SEARCHED + 1);
    for (size_t i = index - MIN(index, NEIGHBOURS_SEARCHED); i < end; i++)
        if (could_be_twins(sample, by_time[i]) &&
            (!nearest || distance_ns(sample, by_time[i]) < distance_ns(sample, nearest)))
            nearest = by_time[i];
    if (nearest)
        nearest->twinned = true;
}

void ib_samples_drop_twins(GArray *samples)
{
    struct ib_sample *all = (struct ib_sample *)samples->data;
    size_t structured = 0;
    for (size_t i = 0; i < samples->len; i++)
        structured += all[i].structured;
    if (structured == 0 || structured == samples->len)
        return;

    g_autoptr(GPtrArray) by_time = g_ptr_array_sized_new(samples->len);
    for (size_t i = 0; i < samples->len; i++)
        g_ptr_array_add(by_time, &all[i]);
    g_ptr_array_sort(by_time, compare_times);
    struct ib_sample **sorted = (struct ib_sample **)by_time->pdata;
    for (size_t i = 0; i < by_time->len; i++)
        if (sorted[i]->structured)
            mark_nearest_twin(sorted, by_time->len, i);

    size_t kept = 0;
    for (size_t i = 0; i < samples->len; i++)
        if (!all[i].twinned)
            all[kept++] = all[i];
    g_array_set_size(samples, kept);
}
