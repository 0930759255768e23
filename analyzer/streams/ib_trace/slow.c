/* Which requests were slow, and in which stage. */
#include "analyzer/streams/ib_trace/log.h"

/* From the first start to the last end, on the clock that its first stage has. */
static void widen(const struct ib_log *log, struct ib_passage *whole, const struct ib_passage *more)
{
    uint16_t ours = whole->start.machine, theirs = more->start.machine;
    const struct ib_machine *machines = (const struct ib_machine *)log->machines->data;
    if (!whole->request) {
        *whole = *more;
    } else if (!ours || !theirs || ours == theirs ||
               (MAX(ours, theirs) < log->machines->len && machines[ours].reference &&
                machines[ours].reference == machines[theirs].reference)) {
        whole->start.ns = MIN(whole->start.ns, more->start.ns);
        whole->end_ns = MAX(whole->end_ns, more->end_ns);
    }
}

static void add_spans(const struct ib_log *log, GArray *lengths)
{
    g_autofree struct ib_passage *wholes = g_new0(struct ib_passage, log->requests->len);
    struct ib_passage passage;
    FOR_EACH_POINTER(const struct ib_request, request, log->requests)
        for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++)
            if (ib_request_stage(request, stage, &passage))
                widen(log, &wholes[request->number], &passage);
    FOR_EACH(const struct ib_custom_stage, stage, log->custom_stages)
        FOR_EACH(const struct ib_passage, custom, stage->passages)
            if (custom->request)
                widen(log, &wholes[custom->request->number], custom);
    for (const struct ib_passage *whole = wholes; wholes && whole < wholes + log->requests->len;
         whole++)
        if (whole->request)
            array_add(lengths, (struct ib_ranked){
                                   whole->request,
                                   ib_rounded((double)(whole->end_ns - whole->start.ns) / 1e6)});
}

GArray *ib_request_lengths(const struct ib_log *log)
{
    GArray *lengths = array_of(struct ib_ranked);
    FOR_EACH_POINTER(const struct ib_request, request, log->requests)
        if (!isnan(request->ms[IB_STAGE_TOTAL]))
            array_add(lengths, (struct ib_ranked){request, request->ms[IB_STAGE_TOTAL]});
    if (lengths->len == 0)
        add_spans(log, lengths);
    return lengths;
}

static int compare_longest(const void *a, const void *b)
{
    return COMPARE(((const struct ib_ranked *)b)->ms, ((const struct ib_ranked *)a)->ms);
}

static GArray *list_from(const GArray *lengths, double least_ms)
{
    GArray *longest = array_of(struct ib_ranked);
    FOR_EACH(const struct ib_ranked, length, lengths)
        if (length->ms >= least_ms)
            g_array_append_vals(longest, length, 1);
    g_array_sort(longest, compare_longest);
    return longest;
}

GArray *ib_longest(const GArray *lengths, size_t count)
{
    count = MIN(count, lengths->len);
    g_autofree double *values = g_new(double, lengths->len);
    for (size_t i = 0; i < lengths->len; i++)
        values[i] = g_array_index(lengths, struct ib_ranked, i).ms;
    return g_array_set_size(
        list_from(lengths,
                  count ? ib_select(values, lengths->len, lengths->len - count) : INFINITY),
        count);
}

/* A request's passages through a stage as one. Most requests may skip a custom stage: that is 0. */
static struct ib_passage sum_of(const struct ib_log *log, const struct ib_request *request,
                                size_t stage)
{
    struct ib_passage own, sum = {0};
    size_t count;
    const struct ib_passage *passages = ib_passages_of(log, request, stage, &own, &count);
    double ms = count == 0 && stage < IB_STAGE_COUNT ? NAN : 0;
    for (size_t i = 0; i < count; i++) {
        widen(log, &sum, &passages[i]);
        ms += passages[i].ms;
    }
    sum.ms = count > 1 ? ib_rounded(ms) : ms;
    return sum;
}

static double median_of(const struct ib_log *log, const GArray *lengths, size_t stage)
{
    g_autofree double *values = g_new(double, lengths->len);
    size_t count = 0;
    FOR_EACH(const struct ib_ranked, length, lengths) {
        values[count] = stage < IB_STAGE_COUNT ? length->request->ms[stage]
                                               : sum_of(log, length->request, stage).ms;
        count += !isnan(values[count]);
    }
    return count > 0 ? ib_select(values, count, (count - 1) / 2) : NAN;
}

/* What a request did on another machine lies within the stage that waited for it. */
static bool lies_within(const struct ib_passage *inner, const struct ib_passage *outer)
{
    int64_t middle_ns = inner->start.ns / 2 + inner->end_ns / 2;
    return inner->ms < outer->ms && (inner->start.machine != outer->start.machine ||
                                     (middle_ns >= outer->start.ns && middle_ns <= outer->end_ns));
}

/* The stage that grew most; and then, again and again, one inside it that has half of its growth.
 */
static void explain(const struct ib_log *log, const double *medians, struct ib_passage *sums,
                    struct ib_slow_request *slow)
{
    for (size_t stage = 0; stage < ib_stage_count(log); stage++)
        sums[stage] = sum_of(log, slow->request, stage);
    for (double least_growth = DBL_MIN;;) {
        size_t best = IB_STAGE_TOTAL, outer = slow->stage;
        for (size_t stage = 0; stage < ib_stage_count(log); stage++) {
            double growth = sums[stage].ms - medians[stage];
            if (stage != IB_STAGE_TOTAL && growth >= least_growth &&
                (outer == IB_STAGE_TOTAL || lies_within(&sums[stage], &sums[outer]))) {
                best = stage;
                least_growth = growth;
            }
        }
        if (best == IB_STAGE_TOTAL)
            return;
        /* Stages that jitter a little do not explain a wait between them. */
        if (outer == IB_STAGE_TOTAL && least_growth < (slow->ms - slow->typical_ms) / 10)
            return;
        slow->stage = best;
        slow->stage_ms = sums[best].ms;
        slow->typical_stage_ms = medians[best];
        least_growth /= 2;
    }
}

GArray *ib_slow_requests(const struct ib_log *log, const GArray *lengths)
{
    GArray *all = array_of(struct ib_slow_request);
    struct ib_distribution whole = ib_distribution_at(lengths, offsetof(struct ib_ranked, ms));
    g_autoptr(GArray) above = list_from(lengths, nextafter(whole.p95, INFINITY));
    g_autofree double *medians = g_new(double, ib_stage_count(log));
    g_autofree struct ib_passage *sums = g_new(struct ib_passage, ib_stage_count(log));
    for (size_t stage = 0; stage < ib_stage_count(log); stage++)
        medians[stage] = median_of(log, lengths, stage);
    FOR_EACH(const struct ib_ranked, length, above) {
        struct ib_slow_request slow = {length->request, length->ms, whole.p50,
                                       IB_STAGE_TOTAL,  length->ms, whole.p50};
        explain(log, medians, sums, &slow);
        g_array_append_val(all, slow);
    }
    return all;
}

struct table *ib_add_slow_requests(struct document *document, const struct ib_log *log,
                                   const GArray *slow)
{
    struct table *table = document_add_table(document, "slow_requests",
                                             "Requests above p95, and the stage that grew, in ms");
    table_add_columns(table, {"request_id", "Request", 0}, {"total_ms", "Total", 0},
                      {"typical_total_ms", "Typical", 0}, {"stage", "Stage", 0}, {"ms", "In it", 0},
                      {"typical_ms", "Typical", 0});
    FOR_EACH(const struct ib_slow_request, each, slow)
        table_add_row(table, cell_text(each->request->id), cell_float(each->ms),
                      cell_float(each->typical_ms), cell_text(ib_stage_name(log, each->stage)),
                      cell_float(each->stage_ms), cell_float(each->typical_stage_ms));
    return table;
}
