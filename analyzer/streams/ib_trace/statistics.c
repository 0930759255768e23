/* Percentiles and rankings of a finished log. */
#include "analyzer/streams/ib_trace/log.h"

#include "analyzer/base/compare.h"

#include <math.h>

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double percentile(const double *sorted, size_t count, double ratio)
{
    return sorted[(size_t)((double)(count - 1) * ratio)];
}

struct ib_distribution ib_distribution_of(GArray *values)
{
    size_t count = values->len;
    if (count == 0)
        return (struct ib_distribution){0, NAN, NAN, NAN, NAN, NAN};
    double *sorted = (double *)values->data, sum = 0;
    g_array_sort(values, compare_doubles);
    for (size_t i = 0; i < count; i++)
        sum += sorted[i];
    return (struct ib_distribution){
        .count = count,
        .mean = round(sum / (double)count * 1000) / 1000,
        .p50 = percentile(sorted, count, 0.50),
        .p95 = percentile(sorted, count, 0.95),
        .p99 = percentile(sorted, count, 0.99),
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

struct ib_distribution ib_sample_distribution(const GArray *samples)
{
    g_autoptr(GArray) values = g_array_sized_new(false, false, sizeof(double), samples->len);
    for (size_t i = 0; i < samples->len; i++)
        ((double *)values->data)[values->len++] = g_array_index(samples, struct ib_sample, i).ms;
    return ib_distribution_of(values);
}

struct ranked {
    int64_t length_ns;
    struct ib_request *request;
};

static int compare_longest_first(const void *a, const void *b)
{
    int64_t first = ((const struct ranked *)a)->length_ns;
    int64_t second = ((const struct ranked *)b)->length_ns;
    return COMPARE(second, first);
}

static void rank(const struct ib_log *log, size_t first_stage, GArray *ranking)
{
    for (size_t i = 0; i < log->requests->len; i++) {
        int64_t start = INT64_MAX, end = INT64_MIN;
        for (size_t stage = first_stage; stage < IB_STAGE_COUNT; stage++) {
            struct ib_stage_time time;
            if (ib_request_stage(log->requests->pdata[i], &ib_stages[stage], &time)) {
                start = MIN(start, time.start_ns);
                end = MAX(end, time.end_ns);
            }
        }
        if (start <= end)
            g_array_append_vals(ranking, &(struct ranked){end - start, log->requests->pdata[i]}, 1);
    }
}

GPtrArray *ib_slowest_requests(const struct ib_log *log, size_t count)
{
    g_autoptr(GArray) ranking = g_array_new(false, false, sizeof(struct ranked));
    rank(log, IB_STAGE_TOTAL, ranking);
    if (ranking->len == 0)
        rank(log, 0, ranking);
    g_array_sort(ranking, compare_longest_first);
    GPtrArray *slowest = g_ptr_array_new();
    for (size_t i = 0; i < MIN(count, ranking->len); i++)
        g_ptr_array_add(slowest, g_array_index(ranking, struct ranked, i).request);
    return slowest;
}

GPtrArray *ib_requests_with_outcome(const struct ib_log *log, enum ib_outcome outcome)
{
    GPtrArray *requests = g_ptr_array_new();
    for (size_t i = 0; i < log->requests->len; i++)
        if (ib_request_outcome(log->requests->pdata[i]) == outcome)
            g_ptr_array_add(requests, log->requests->pdata[i]);
    return requests;
}
