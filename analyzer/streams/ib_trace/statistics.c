/* Percentiles and rankings of a finished log. */
#include "analyzer/streams/ib_trace/log.h"

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

struct ib_distribution ib_distribution_at(const GArray *items, size_t offset)
{
    size_t count = items->len, size = g_array_get_element_size((GArray *)items);
    if (count == 0)
        return (struct ib_distribution){0, NAN, NAN, NAN, NAN, NAN};
    g_autofree double *sorted = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = *(const double *)(items->data + i * size + offset);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    double sum = 0, last = (double)(count - 1);
    for (size_t i = 0; i < count; i++)
        sum += sorted[i];
    return (struct ib_distribution){
        .count = count,
        .mean = round(sum / (double)count * 1000) / 1000,
        .p50 = sorted[(size_t)(last * 0.50)],
        .p95 = sorted[(size_t)(last * 0.95)],
        .p99 = sorted[(size_t)(last * 0.99)],
        .max = sorted[count - 1],
    };
}

struct ib_distribution ib_stage_distribution(const struct ib_log *log, const struct ib_stage *stage)
{
    g_autoptr(GArray) values = g_array_sized_new(false, false, sizeof(double), log->requests->len);
    for (size_t i = 0; i < log->requests->len; i++) {
        struct ib_stage_time time;
        if (ib_request_stage(log->requests->pdata[i], stage, &time))
            ((double *)values->data)[values->len++] = time.ms;
    }
    return ib_distribution_of(values);
}

struct ranked {
    uint64_t shortness; /* so that the longest sorts first */
    struct ib_request *request;
};

static void rank(const struct ib_log *log, size_t first_stage, GArray *ranking)
{
    for (size_t i = 0; i < log->requests->len; i++) {
        int64_t start = INT64_MAX, end = INT64_MIN;
        ib_request_widen(log->requests->pdata[i], first_stage, &start, &end);
        if (start <= end)
            array_add(ranking, (struct ranked){INT64_MAX - (end - start), log->requests->pdata[i]});
    }
}

GPtrArray *ib_slowest_requests(const struct ib_log *log, size_t count)
{
    g_autoptr(GArray) ranking = array_of(struct ranked);
    rank(log, IB_STAGE_TOTAL, ranking);
    if (ranking->len == 0)
        rank(log, 0, ranking);
    g_array_sort(ranking, compare_by_start);
    GPtrArray *slowest = g_ptr_array_new();
    for (size_t i = 0; i < MIN(count, ranking->len); i++)
        g_ptr_array_add(slowest, g_array_index(ranking, struct ranked, i).request);
    return slowest;
}
