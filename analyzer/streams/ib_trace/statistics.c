/* Percentiles of a finished log. */
#include "analyzer/streams/ib_trace/log.h"

enum {
    /* With fewer, not one request in twenty, or in a hundred, can lie above it. */
    FEWEST_FOR_P95 = 20,
    FEWEST_FOR_P99 = 100,
    MOST_STAGES_NAMED = 4,
};

/* Moves the values below `bound`, or those not above it, to the front, and counts them. */
static inline size_t partition(double *values, size_t count, double bound, bool takes_equal)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += takes_equal ? value <= bound : value < bound;
    }
    return front;
}

double ib_select(double *values, size_t count, size_t index)
{
    for (;;) {
        double pivot = values[g_random_int() % count];
        size_t below = partition(values, count, pivot, false);
        if (index < below) {
            count = below;
            continue;
        }
        /* Only when nothing lies below it can equal values keep the search from narrowing. */
        if (below == 0 && index < (below = partition(values, count, pivot, true)))
            return pivot;
        values += below;
        count -= below;
        index -= below;
    }
}

static struct ib_distribution distribution_of(double *values, size_t count)
{
    if (count == 0)
        return (struct ib_distribution){0, NAN, NAN, NAN, NAN, NAN};
    long double sum = 0; /* so that the order of the values does not show in the mean */
    struct ib_distribution result = {.count = count, .max = values[0]};
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        result.max = MAX(result.max, values[i]);
    }
    result.mean = round((double)sum / (double)count * 1000) / 1000;
    /* Each selection leaves what lies above it behind it. */
    size_t p50 = (size_t)((double)(count - 1) * 0.50), p95 = (size_t)((double)(count - 1) * 0.95),
           p99 = (size_t)((double)(count - 1) * 0.99);
    result.p50 = ib_select(values, count, p50);
    result.p95 = ib_select(values + p50, count - p50, p95 - p50);
    result.p99 = ib_select(values + p95, count - p95, p99 - p95);
    return result;
}

struct ib_distribution ib_distribution_at(const GArray *items, size_t offset)
{
    size_t size = g_array_get_element_size((GArray *)items);
    g_autofree double *values = g_new0(double, items->len);
    for (size_t i = 0; i < items->len; i++)
        values[i] = *(const double *)(items->data + i * size + offset);
    return distribution_of(values, items->len);
}

struct ib_distribution ib_stage_distribution(const struct ib_log *log, size_t stage)
{
    if (stage >= IB_STAGE_COUNT)
        return ib_distribution_at(ib_custom_stage(log, stage)->passages,
                                  offsetof(struct ib_passage, ms));
    g_autofree double *values = g_new0(double, log->requests->len);
    size_t count = 0;
    FOR_EACH_POINTER(const struct ib_request, request, log->requests) {
        values[count] = request->ms[stage];
        count += !isnan(request->ms[stage]);
    }
    return distribution_of(values, count);
}

static size_t count_up_to(const struct ib_log *log, size_t stage, size_t enough)
{
    if (stage >= IB_STAGE_COUNT)
        return ib_custom_stage(log, stage)->passages->len;
    size_t count = 0;
    for (size_t i = 0; i < log->requests->len && count < enough; i++)
        count += !isnan(((const struct ib_request *)log->requests->pdata[i])->ms[stage]);
    return count;
}

char *ib_warning_of_few_requests(const struct ib_log *log)
{
    g_autoptr(GString) list = g_string_new(NULL);
    size_t fewest = FEWEST_FOR_P99, stages = 0;
    for (size_t place = 0; place < ib_stage_count(log); place++) {
        size_t stage = place < IB_STAGE_COUNT ? (place + IB_STAGE_TOTAL) % IB_STAGE_COUNT : place;
        size_t count = count_up_to(log, stage, FEWEST_FOR_P99);
        if (count == 0 || count >= FEWEST_FOR_P99)
            continue;
        /* The one with the fewest is always named. */
        if (stages++ < MOST_STAGES_NAMED || count < fewest)
            g_string_append_printf(list, "%s%s has %zu", list->len ? ", " : "",
                                   ib_stage_name(log, stage), count);
        fewest = MIN(fewest, count);
    }
    if (stages == 0)
        return NULL;
    return g_strdup_printf(
        "too few requests for %s in %zu stage%s: %s%s",
        fewest < FEWEST_FOR_P95 ? "the percentiles p95 and p99, which need 20 and 100,"
                                : "the percentile p99, which needs 100,",
        stages, plural(stages), list->str, stages > MOST_STAGES_NAMED ? ", …" : "");
}
